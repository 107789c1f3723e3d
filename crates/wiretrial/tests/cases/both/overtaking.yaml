# Packets 100 µs apart overtake under 1 ms of jitter, unless it keeps their order.
version: 0
name: overtaking
duration: 1s
topology:
  nodes: [a, b]
  links:
    - id: wire
      between: [a, b]
      forward: { delay: 50ms, jitter: 1ms }
      reverse: { delay: 50ms, jitter: { amount: 1ms, keep-order: true } }
workloads:
  - { id: loose, kind: udp-cbr, from: a, to: b, rate: 8mbit, packet-size: 100b }
  - { id: kept, kind: udp-cbr, from: b, to: a, rate: 8mbit, packet-size: 100b }
expect:
  checks:
    - { metric: loose.reordered, value: "> 1000" }
    - { metric: kept.reordered, value: "<= 0" }
