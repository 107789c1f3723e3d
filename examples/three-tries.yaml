# A sensor sends a reading, and tries three times to get it acknowledged. How much loss can it bear?
#   wiretrial limit three-tries.yaml --vary loss=0%..50%
version: 0
name: three-tries
seed: 1
duration: 1s
params: { loss: 2% }

topology:
  nodes: [sensor, hub]
  links:
    - { id: radio, between: [sensor, hub], both: { delay: 20ms, loss: "{loss}" } }

workloads:
  - id: collector
    kind: emulator
    node: hub
    emulator:
      protocol: udp
      bind: 0.0.0.0:5683
      rules: [{ reply: { kind: text, text: ACK } }]
  - id: report
    kind: experiment
    node: sensor
    experiment:
      nodes:
        - { id: start, type: start }
        - id: send
          type: udp
          target: hub:5683
          text: 21.5 C
          reply: { bind: "0.0.0.0:0", mode: contains, pattern: ACK, timeout_ms: 200 }
          retry: { attempts: 3, delay_ms: 0 }
        - { id: end, type: end }
until: report

expect:
  repetitions: 100
  checks:
    - { name: readings arrive, metric: report.passed, ci95-low: ">= 95%" }
