# A byte order mark, CRLF, and units as people type them.
version: 0
name: saved-on-windows
duration: 1s
topology:
  nodes: [a, b]
  links:
    - { id: wire, between: [a, b], both: { delay: 20 ms } }
workloads:
  - { id: flow, kind: udp-cbr, from: a, to: b, rate: 80 kbit/s, packet-size: 100B }
