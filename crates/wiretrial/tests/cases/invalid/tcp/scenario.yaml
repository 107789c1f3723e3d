version: 0
name: tcp
backend: sim
duration: 1s
topology:
  nodes: [a, b]
  links:
    - { id: wire, between: [a, b], both: { delay: 10ms } }
workloads:
  - { id: flow, kind: tcp-bulk, from: a, to: b, cc: bbr }
