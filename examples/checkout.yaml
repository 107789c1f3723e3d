# An order is placed and paid at a shop whose payments stumble. The experiment plays the shop
# itself, so nothing else has to run. Without `edges`, the nodes run in the order written.
version: 9
name: checkout

params:
  - { name: shop, value: "http://127.0.0.1:18480" }
  - { name: item, value: green tea }            # the shop has no gold

nodes:
  - { id: start, type: start }

  - id: shop
    type: emulator
    emulator:
      name: Shop
      protocol: http
      bind: 127.0.0.1:18480
      routes:
        - method: POST
          path: /orders
          when: [{ on: json, name: $.item, op: eq, value: gold }]
          responses: [{ status: 409, body: '{"error": "sold out"}' }]
        - method: POST
          path: /orders
          responses: [{ status: 201, body: '{"id": {{random_int(1000, 9999)}}}', delay_ms: 15 }]
        - method: POST
          path: /orders/:id/payment
          responses:                            # one after the other, staying on the last
            - { status: 503, delay_ms: 30 }
            - { fault: reset, delay_ms: 10 }
            - { body: '{"order": {{request.params.id}}, "state": "paid"}', delay_ms: 40 }

  - id: order
    type: http
    request:
      method: POST
      url: "{{shop}}/orders"
      headers: [[Content-Type, application/json]]
      body: '{"item": "{{item}}"}'
  - { id: created, type: assert_status, status: 201 }
  - { id: number, type: extract, variable: order, from: json, expr: $.id }

  - id: pay
    type: http
    request: { method: POST, url: "{{shop}}/orders/{{order}}/payment" }
    retry: { attempts: 4, delay_ms: 20, backoff: exponential, on_status: [503] }
  - { id: paid, type: assert_body, contains: '"order": {{order}}, "state": "paid"' }
  - { id: quick, type: assert_latency, max_ms: 2000 }

  - { id: end, type: end }
