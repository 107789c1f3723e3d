# The part includes itself.
version: 0
name: include-cycle
duration: 1s
topology:
  nodes: [a, b]
  links:
    - { id: wire, between: [a, b], both: { include: part.yaml } }
workloads:
  - { id: flow, kind: udp-cbr, from: a, to: b, rate: 80kbit, packet-size: 100b }
