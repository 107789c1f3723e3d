# Files stay in the folder of the scenario.
version: 0
name: outside-file
duration: 1s
topology:
  nodes: [a, b]
  links:
    - { id: wire, between: [a, b], model: { kind: trace, both: { file: ../trace.csv } } }
workloads:
  - { id: flow, kind: udp-cbr, from: a, to: b, rate: 80kbit, packet-size: 100b }
