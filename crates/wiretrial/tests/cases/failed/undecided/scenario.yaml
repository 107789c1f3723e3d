# Five good runs of five do not show that nine in ten are good.
version: 0
name: undecided
duration: 1s
topology:
  nodes: [a, b]
  links:
    - { id: wire, between: [a, b], both: { loss: 1% } }
workloads:
  - { id: flow, kind: udp-cbr, from: a, to: b, rate: 80kbit, packet-size: 100b }
expect:
  repetitions: 5
  checks:
    - { metric: flow.loss_ratio, value: "< 50%", share: ">= 90%" }
