# One download over a cellular downlink, from a random place in its trace.
version: 0
name: congestion-study
backend: sim
seed: 1
duration: "{duration}"

params:
  duration: 20s
  cc: cubic
  trace: traces/walking.down
  buffer: 60kb

topology:
  nodes: [server, phone]
  links:
    - id: radio
      between: [server, phone]
      forward: { delay: 25ms, queue: { limit: "{buffer}" } }
      reverse: { delay: 25ms }
      model:
        kind: trace
        repeat: true
        forward: { file: "{trace}", format: mahimahi, offset: random }

workloads:
  - { id: download, kind: tcp-bulk, from: server, to: phone, cc: "{cc}" }

expect:
  repetitions: 30
