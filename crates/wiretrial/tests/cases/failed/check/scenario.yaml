# The failure points at its bound.
version: 0
name: check
duration: 1s
topology:
  nodes: [a, b]
  links:
    - { id: wire, between: [a, b], both: { delay: 10ms } }
workloads:
  - { id: flow, kind: udp-cbr, from: a, to: b, rate: 80kbit, packet-size: 100b }
expect:
  checks:
    - { metric: flow.delay.max, value: "< 4ms" }
