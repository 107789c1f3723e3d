# A generator that fell behind and caught up would overflow this queue.
version: 0
name: short-queue
duration: 1s
topology:
  nodes: [a, b]
  links: [{ id: wire, between: [a, b], forward: { rate: 50mbit, queue: { limit: 20p } } }]
workloads: [{ id: flow, kind: udp-cbr, from: a, to: b, rate: 30mbit, packet-size: 1000b }]
expect:
  checks: [{ metric: flow.received, value: ">= 3750" }]
