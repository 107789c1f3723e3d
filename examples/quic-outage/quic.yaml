# One QUIC connection that fetches a file, under burst loss and an outage of 2 s.
version: 0
name: quic-outage
backend: kernel
duration: 5s                # a connection that is still open then has failed
until: fetch

params:
  initial_rtt: 100ms        # the client's guess before its first sample; ngtcp2's own is 333ms
  share: 95%

topology:
  nodes: [phone, { id: tower, role: router }, server]
  links:
    - id: radio
      between: [phone, tower]
      both:
        rate: 20mbit
        delay: 10ms
        # 1% of frames are lost, in bursts of two on average.
        loss: { model: gilbert-elliott, p: 0.5%, r: 50%, loss-bad: 100%, loss-good: 0% }
    - id: backhaul
      between: [tower, server]
      both: { delay: 5ms }
      # Each run begins at a random place in the trace, so the outage meets it at another moment.
      model:
        kind: trace
        repeat: false
        both: { file: outage.csv, period: 2201ms, offset: random }

workloads:
  - id: web
    kind: command
    node: server
    run: [/usr/sbin/gtlsserver, --quiet, --htdocs, site, "{server.addr}", "4433", key.pem, cert.pem]
    ready: { udp-port: 4433, within: 20s }
  - id: fetch
    kind: command
    node: phone
    run: [sh, fetch.sh, "--initial-rtt={initial_rtt}"]

measure:
  capture: [radio]

expect:
  checks:
    - name: connections complete within 3 s
      metric: fetch.elapsed
      value: "< 3s"
      share: ">= {share}"
