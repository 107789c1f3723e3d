# The shop of ../train.yaml. `wiretrial emulate` serves it on this machine too.
name: Orders API
protocol: http
bind: 0.0.0.0:8080
routes:
  - method: GET
    path: /basket
    responses: [{ body: '{"items": ["green tea"], "total": 4.5}', delay_ms: 10 }]
  - method: POST
    path: /orders
    responses: [{ status: 201, body: '{"id": {{random_int(1000, 9999)}}}', delay_ms: 25 }]
  - method: POST
    path: /orders/:id/payment
    responses: [{ body: '{"state": "paid"}', delay_ms: 60 }]
  - method: GET
    path: /orders/:id/receipt
    responses: [{ body: '{"order": {{request.params.id}}}', delay_ms: 10 }]
