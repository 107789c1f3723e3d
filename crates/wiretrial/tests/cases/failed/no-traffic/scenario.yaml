# A run that offers nothing to a link fails, even without checks.
version: 0
name: no-traffic
duration: 1s
topology:
  nodes: [a, b]
  links:
    - { id: wire, between: [a, b], both: { delay: 10ms } }
workloads:
  - { id: flow, kind: udp-cbr, from: a, to: b, rate: 80kbit, packet-size: 100b }
timeline:
  - { at: 0s, link: wire, down: true }
