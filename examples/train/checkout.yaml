# What the phone of ../train.yaml does. It knows nothing of the network under it.
version: 9
name: checkout

params:
  - { name: api, value: "http://127.0.0.1:8080" }

nodes:
  - { id: start, type: start }
  - id: basket
    type: http
    request: { method: GET, url: "{{api}}/basket", timeout_ms: 4000 }
  - id: order
    type: http
    request: { method: POST, url: "{{api}}/orders", body: '{"item": "green tea"}', timeout_ms: 2000 }
  - { id: created, type: assert_status, status: 201 }
  - { id: number, type: extract, variable: order, from: json, expr: $.id }
  - id: pay
    type: http
    request: { method: POST, url: "{{api}}/orders/{{order}}/payment", timeout_ms: 2000 }
    retry: { attempts: 2, delay_ms: 100 }
  - { id: paid, type: assert_body, contains: paid }
  - id: receipt
    type: http
    request: { method: GET, url: "{{api}}/orders/{{order}}/receipt", timeout_ms: 2000 }
  - { id: right, type: assert_body, contains: '"order": {{order}}' }
  - { id: end, type: end }
