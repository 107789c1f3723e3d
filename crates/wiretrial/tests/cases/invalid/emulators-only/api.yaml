name: api
protocol: http
bind: 127.0.0.1:18080
