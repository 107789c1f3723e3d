# Loss that comes in bursts makes every call different, so this judges a thousand of them.
version: 0
name: bursty-loss
duration: 60s

topology:
  nodes: [headset, bridge]
  links:
    - id: wifi
      between: [headset, bridge]
      both:
        delay: 15ms
        # Bad 1.6% of the time, for 3.3 frames on average: about 1.1% loss.
        loss: { model: gilbert-elliott, p: 0.5%, r: 30%, loss-bad: 70%, loss-good: 0% }

workloads:
  - { id: voice, kind: udp-cbr, from: headset, to: bridge, rate: 64kbit, packet-size: 160b }

expect:
  repetitions: 1000
  checks:
    - { name: little is lost on average, metric: voice.loss_ratio, ci95-high: "< 1.5%" }
    - name: nine calls in ten have no gap over 200 ms
      metric: voice.loss_runs.longest
      value: "<= 10"
      share: ">= 90%"
