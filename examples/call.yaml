# A video call over a mobile link that drops out for a moment.
version: 0
name: call
duration: 30s

params:
  loss: 0.5%                # try `-p loss=5%`

topology:
  nodes: [phone, server]
  links:
    - id: radio
      between: [phone, server]
      both:
        rate: 3mbit
        delay: 35ms
        jitter: { amount: 5ms, keep-order: true }
        loss: "{loss}"

workloads:
  - { id: video, kind: udp-cbr, from: phone, to: server, rate: 2mbit, packet-size: 1200b }

timeline:
  - { at: 8s, link: radio, outage: 300ms }
  - { at: 18s, link: radio, set: { forward: { rate: 1900kbit } } }
  - { at: 20s, link: radio, set: { forward: { rate: 3mbit } } }

measure:
  series: { bin: 500ms }

expect:
  checks:
    - { metric: video.loss_ratio, value: "< 3%" }
    - { metric: video.delay.p50, value: "< 50ms" }
    - { metric: video.delay.max, value: "< 300ms" }
    - { metric: video.recovery.max, value: "< 2s" }
