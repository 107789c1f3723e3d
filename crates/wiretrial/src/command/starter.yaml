# yaml-language-server: $schema=wiretrial.schema.json
version: 0
name: first-trial
duration: 20s               # generated UDP runs in virtual time; TCP and programs in real time
# seed: 1                   # without one, each run draws a seed and prints it

params:                     # change one for a run with `-p loss=5%`
  loss: 0.5%

topology:
  nodes: [client, server]
  links:
    - id: access
      between: [client, server]
      # profile: 4g         # `wiretrial profiles` lists ready-made links
      both:                 # or `forward` (client to server) and `reverse`
        delay: 30ms
        jitter: { amount: 4ms, keep-order: true }
        rate: 5mbit
        loss: "{loss}"

workloads:
  - id: media
    kind: udp-cbr           # also udp-poisson, udp-onoff, udp-bursty and trace-replay; on Linux,
                            # tcp-bulk, request-response, command, forward and expose
    from: client
    to: server
    rate: 2mbit
    packet-size: 1200b

timeline:                   # what happens to the links on the way
  - { at: 8s, link: access, outage: 200ms }

measure:
  series: { bin: 250ms }    # how fine the plots and recovery times are

expect:                     # exit 0 only if all of these hold
  # repetitions: 100        # judge a set of runs, which can also bound `mean`, `ci95-high`, ...
  checks:
    - { metric: media.loss_ratio, value: "< 3%" }
    - { metric: media.delay.p99, value: "< 50ms" }
    - { name: it is back soon after the outage, metric: media.recovery.max, value: "< 1s" }
