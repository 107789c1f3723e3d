version: 0
name: program
seed: 7
duration: 200ms
topology:
  nodes: [a, b]
  links: [{ id: wire, between: [a, b], both: { delay: 10ms } }]
workloads:
  - { id: flow, kind: udp-cbr, from: a, to: b, rate: 40kbit, packet-size: 100b }
  - { id: worker, kind: command, node: a, run: [echo, '{{"metric": "backlog", "value": 12}}'] }
