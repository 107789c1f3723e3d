# One download over a link that follows a trace, from a random place in it. It is made for a sweep
# of congestion controls, traces and buffers: see docs/sweeps.md.
version: 0
name: buffers
backend: sim
duration: 5s

params:
  cc: cubic
  trace: data/commute.csv
  buffer: 60kb

topology:
  nodes: [server, phone]
  links:
    - id: radio
      between: [server, phone]
      forward: { queue: { discipline: fifo, limit: "{buffer}" } }
      reverse: { delay: 20ms }
      model:
        kind: trace
        repeat: true
        forward: { file: "{trace}", offset: random }

workloads:
  - { id: download, kind: tcp-bulk, from: server, to: phone, cc: "{cc}" }
