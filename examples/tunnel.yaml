# A stream to a train that passes through a tunnel. The link follows a trace.
version: 0
name: tunnel
duration: 40s

topology:
  nodes: [server, train]
  links:
    - id: radio
      between: [server, train]
      forward: { queue: { discipline: fifo, limit: 200p } }
      model:
        kind: trace
        forward: { file: data/tunnel.csv }

workloads:
  - { id: stream, kind: udp-cbr, from: server, to: train, rate: 2mbit, packet-size: 1316b }

expect:
  checks:
    - { name: clean in the open, metric: stream.loss_ratio, to: 10s, value: "< 1%" }
    - { name: caught up after the tunnel, metric: stream.delay.p99, from: 30s, value: "< 50ms" }
    - { metric: stream.throughput.mean, value: "> 1.5mbit" }
