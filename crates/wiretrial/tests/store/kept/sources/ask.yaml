version: 9
name: ask
seed: 7
nodes:
  - { id: start, type: start }
  - id: shop
    type: emulator
    emulator:
      name: Shop
      protocol: http
      bind: 127.0.0.1:8080
      routes: [{ method: GET, path: /, responses: [{ body: open }] }]
  - id: get
    type: http
    request: { method: GET, url: "http://127.0.0.1:8080/" }
  - { id: open, type: assert_body, contains: open }
  - { id: end, type: end }
