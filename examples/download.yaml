# Two downloads share a lossy link, each with its own congestion control, on Linux's real TCP.
version: 0
name: download
backend: kernel
duration: 10s               # a limit: with only TCP, the run ends when the transfers do

params:
  rival: reno               # try `-p rival=bbr`, if `wiretrial doctor` finds it

topology:
  nodes: [server, laptop]
  links:
    - { id: radio, between: [server, laptop], both: { rate: 20mbit, delay: 10ms, loss: 1% } }

workloads:
  - { id: usual, kind: tcp-bulk, from: server, to: laptop, bytes: 1mb, cc: cubic }
  - { id: rival, kind: tcp-bulk, from: server, to: laptop, bytes: 1mb, cc: "{rival}" }

measure:
  series: { bin: 100ms }

expect:
  checks:
    - { metric: usual.completion, value: "< 8s" }
    - { metric: rival.completion, value: "< 8s" }
    - { name: the link did lose frames, metric: link.radio.forward.dropped_loss, value: "> 0" }
