# Delay alone never drops, however much is in flight.
version: 0
name: long-delay
duration: 1s
topology:
  nodes: [a, b]
  links: [{ id: wire, between: [a, b], both: { delay: 1s } }]
workloads: [{ id: flow, kind: udp-cbr, from: a, to: b, rate: 4mbit, packet-size: 100b }]
expect:
  checks:
    - { metric: flow.received, value: ">= 5000" }
    - { metric: flow.delay.max, value: "<= 1s" }
