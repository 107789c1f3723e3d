# A stream over a slow link.
# Change a number, and run it again.
version: 0
name: stream
duration: 10s

topology:
  nodes: [sender, receiver]
  links:
    - id: radio
      between: [sender, receiver]
      both: { rate: 10mbit, delay: 20ms, loss: 1% }

workloads:
  - id: video
    kind: udp-cbr
    from: sender
    to: receiver
    rate: 2mbit
    packet-size: 1200b

measure:
  series: { bin: 250ms }

expect:
  checks:
    - { metric: video.loss_ratio, value: "< 3%" }
    - { metric: video.delay.p99, value: "< 50ms" }
