# Echoed IPv6 fragments meet every impairment, an outage and a failover.
version: 0
name: every-hazard
duration: 1s
topology:
  ip: dual
  nodes: [a, { id: r, role: router }, b]
  links:
    - id: near
      between: [a, r]
      mtu: 1500
      both: { delay: 5ms, loss: 2%, duplicate: 2%, corrupt: 2%, reorder: 5% }
    - { id: far, between: [r, b], both: { rate: 5mbit, queue: { discipline: fq-codel } } }
    - { id: spare, between: [r, b], both: { delay: 20ms, jitter: 2ms } }
  routes:
    - { node: r, to: b, via: far }
    - { node: r, to: b, via: spare, metric: 200 }
workloads:
  - { id: large, kind: udp-poisson, from: a, to: b, ip: v6, rate: 4mbit, packet-size: 3000b, echo: true }
  - { id: small, kind: udp-cbr, from: a, to: b, rate: 1mbit, packet-size: 200b, udp-checksum: false }
timeline:
  - { at: 200ms, link: near, outage: 50ms }
  - { at: 400ms, link: far, down: true }
  - { at: 700ms, link: far, up: true }
expect:
  checks: [{ metric: link.spare.forward.delivered, value: "> 100" }]
