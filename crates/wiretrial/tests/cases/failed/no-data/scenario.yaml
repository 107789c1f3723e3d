# Without an arrival there is no delay, and that is not a pass.
version: 0
name: no-data
duration: 1s
topology:
  nodes: [a, b]
  links:
    - { id: wire, between: [a, b], both: { loss: 100% } }
workloads:
  - { id: flow, kind: udp-cbr, from: a, to: b, rate: 80kbit, packet-size: 100b }
expect:
  checks:
    - { metric: flow.delay.max, value: "< 1s" }
