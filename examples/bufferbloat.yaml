# A game shares a slow uplink with an upload that sends more than fits.
# With `-p discipline=fifo` the game waits behind the upload, and the checks fail.
version: 0
name: bufferbloat
duration: 20s

params:
  discipline: fq-codel

topology:
  dumbbell:
    left: [console, laptop]
    right: [arena, backup]
    access:
      both: { delay: 1ms }
    bottleneck:
      forward: { rate: 10mbit, delay: 10ms, queue: { discipline: "{discipline}" } }
      reverse: { rate: 50mbit, delay: 10ms }

workloads:
  - { id: game, kind: udp-cbr, from: console, to: arena, rate: 96kbit, packet-size: 200b, echo: true }
  - { id: upload, kind: udp-poisson, from: laptop, to: backup, rate: 12mbit, packet-size: 1400b, start: 5s, stop: 15s }

expect:
  checks:
    - { name: the game stays quick, metric: game.round_trip.p99, value: "< 30ms" }
    - { metric: game.echo.loss_ratio, value: "< 0.1%" }
    - { name: the upload still fills the link, metric: upload.throughput.mean, value: "> 9mbit" }
