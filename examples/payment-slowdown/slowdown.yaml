# At 2,000 requests/s, with the payment API slow for 20 s, does p99 stay under 800 ms?
version: 0
name: slowdown
duration: 5min
until: rush
params:
  rate: 2000
  calm_ms: 5000      # before the slow spell, and after it
  slow_ms: 20000
topology:
  nodes: [shoppers, shop]
  links:
    - { id: internet, between: [shoppers, shop], both: { delay: 10ms } }
workloads:
  - id: service
    kind: command
    node: shop
    run: [nginx, -e, stderr, -p, ., -c, shop.conf]
    ready: { tcp-port: 8080, within: 30s }

  - id: payments
    kind: experiment
    node: shop
    experiment:
      nodes:
        - { id: start, type: start }
        - id: api
          type: emulator
          emulator:
            name: Payment API
            protocol: http
            bind: 127.0.0.1:9000
            routes:
              - method: POST
                path: /charges
                responses: [{ body: '{"state": "paid"}', delay_ms: 30, jitter_ms: 20 }]
        - { id: calm, type: delay, ms: "{calm_ms}" }
        - { id: slow_down, type: emulator_state, emulator: api, delay_ms: 1500 }
        - { id: slow, type: delay, ms: "{slow_ms}" }
        - { id: recover, type: emulator_state, emulator: api, delay_ms: 0 }
        - { id: calm_again, type: delay, ms: 60000 }      # keeps the API up until the rush ends the run
        - { id: end, type: end }

  - id: rush
    kind: experiment
    node: shoppers
    experiment:
      nodes:
        - { id: start, type: start }
        - id: checkout
          type: http
          request: { method: POST, url: "http://shop:8080/checkout", body: '{"order": {{counter}}}' }
          load:
            profile: { shape: constant, rate: "{rate}", duration_ms: "{2 * calm_ms + slow_ms}" }
        - { id: end, type: end }
expect:
  checks:
    - { metric: rush.checkout.latency.p99, value: "< 800ms" }
    - { metric: rush.checkout.error_rate, value: "< 0.1%" }
    # A service may stop calling an API that is slow, but not before that.
    - { metric: payments.api.hits.1, value: ">= {rate * calm_ms / 1000}" }
