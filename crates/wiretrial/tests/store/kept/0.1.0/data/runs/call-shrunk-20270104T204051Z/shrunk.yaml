# This fails when 10 frames of wire/forward are lost.
version: 0
name: call-shrunk
duration: 1s
topology:
  nodes: [a, b]
  links: [{ id: wire, between: [a, b], forward: { drop: [3, 4, 5, 6, 9, 10, 13, 14, 15, 18] } }]
workloads:
  - { id: flow, kind: udp-cbr, from: a, to: b, rate: 16kbit, packet-size: 100b }
expect:
  checks: [{ metric: flow.loss_ratio, value: "< 50%" }]
