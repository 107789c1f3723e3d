version: 0
name: mixed
seed: 7
backend: sim
duration: 1s
topology:
  nodes: [a, b]
  links: [{ id: wire, between: [a, b], both: { delay: 10ms, rate: 1mbit } }]
workloads:
  - { id: download, kind: tcp-bulk, from: b, to: a, bytes: 20kb }
  - { id: ask, kind: experiment, node: a, file: ask.yaml }
timeline: [{ at: 50ms, link: wire, outage: 20ms }]
