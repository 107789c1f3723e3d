# A frame of 1,208 + 42 bytes takes 10 ms at 1 Mbit/s, and 20 ms more to travel.
version: 0
name: arithmetic
duration: 1s
topology:
  nodes: [a, b]
  links:
    - { id: wire, between: [a, b], forward: { rate: 1mbit, delay: 20ms, drop: [3, 4] } }
workloads:
  - { id: flow, kind: udp-cbr, from: a, to: b, rate: 96640bit, packet-size: 1208b }
expect:
  checks:
    - { metric: flow.lost, value: "<= 2" }
