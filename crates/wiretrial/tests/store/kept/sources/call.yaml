version: 0
name: call
seed: 7
duration: 1s
params: { loss: 10% }
topology:
  nodes: [a, b]
  links: [{ id: wire, between: [a, b], both: { delay: 10ms, loss: "{loss}" } }]
workloads: [{ id: flow, kind: udp-cbr, from: a, to: b, rate: 16kbit, packet-size: 100b }]
expect:
  checks: [{ metric: flow.loss_ratio, value: "< 50%" }]
