# Does checkout survive a train ride 95 times in 100? A phone orders and pays over a radio link
# that loses one frame in fifty. The shop is an emulator; on `kernel` it can be your own server.
version: 0
name: checkout-on-a-train
backend: sim
duration: 30s
until: checkout                       # end when this workload ends

topology:
  nodes: [phone, shop]
  links:
    - { id: radio, between: [phone, shop], both: { delay: 40ms, rate: 5mbit, loss: 2% } }

workloads:
  - { id: api, kind: emulator, node: shop, file: train/orders-api.yaml }
  - id: checkout
    kind: experiment
    node: phone
    file: train/checkout.yaml
    params: { api: "http://shop:8080" }

expect:
  repetitions: 200
  checks:
    - { metric: checkout.passed, ci95-low: ">= 95%" }
    - { metric: checkout.pay.latency.max, value: "< 400ms", share: ">= 80%" }
