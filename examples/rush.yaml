# A rush on a service that takes 20 to 30 ms and is busy for one request in fifty. The experiment
# plays the service itself; point `api` at your own.
version: 9
name: rush

params:
  - { name: api, value: "http://127.0.0.1:18494" }

nodes:
  - { id: start, type: start }
  - id: service
    type: emulator
    emulator:
      name: Service
      protocol: http
      bind: 127.0.0.1:18494
      routes:
        - path: /items/:id
          order: random
          responses:
            - { weight: 49, body: '{"id": {{request.params.id}}}', delay_ms: 20, jitter_ms: 10 }
            - { weight: 1, status: 503 }

  - id: browse
    type: http
    request: { method: GET, url: "{{api}}/items/{{random_int(1, 500)}}" }
    load:
      profile: { shape: spike, base: 50, peak: 200, at_ms: 1000, spike_ms: 1000, duration_ms: 3000 }
      thresholds:
        - { metric: p95_ms, op: lt, value: 1000 }
        - { metric: error_rate, op: lt, value: 10 }      # percent

  - { id: end, type: end }
