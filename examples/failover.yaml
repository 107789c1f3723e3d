# The fibre is cut, and traffic moves to a slower spare link until it is mended.
version: 0
name: failover
duration: 30s

topology:
  nodes: [branch, office]
  links:
    - { id: fibre, between: [branch, office], both: { rate: 100mbit, delay: 4ms } }
    - { id: spare, between: [branch, office], both: { rate: 8mbit, delay: 45ms } }
  routes:
    - { node: branch, to: office, via: fibre, metric: 10 }
    - { node: branch, to: office, via: spare, metric: 20 }

workloads:
  - { id: sensors, kind: udp-cbr, from: branch, to: office, rate: 1mbit, packet-size: 250b }

timeline:
  - { at: 10s, link: fibre, down: true }
  - { at: 20s, link: fibre, up: true }

expect:
  checks:
    - { name: only what was in the fibre is lost, metric: sensors.lost, value: "<= 3" }
    - { name: the spare link takes over, metric: link.spare.forward.delivered, value: ">= 4990" }
    - { name: the fibre is used again, metric: sensors.delay.max, from: 21s, value: "< 5ms" }
