# All are reported at once.
version: 0
name: several-problems
duration: 1s
topology:
  nodes: [a, b]
  links:
    - { id: wire, between: [a, b], both: { dealy: 10ms, rate: 10mbps } }
workloads:
  - { id: flow, kind: udp-cbr, from: a, to: b, rate: 80kbit, packet-size: 100b }
