# The path to a service is slow, then cut, then mended. The experiment plays the service itself,
# and its requests reach it through a relay.
version: 9
name: outage

params:
  - { name: api, value: "http://127.0.0.1:18493" }

nodes:
  - { id: start, type: start }
  - id: service
    type: emulator
    emulator: { name: Service, protocol: http, bind: 127.0.0.1:18492, routes: [{ path: /health, responses: [{ body: ok }] }] }
  - id: path
    type: impairment
    protocol: tcp
    listen: 127.0.0.1:18493
    target: 127.0.0.1:18492
    profile: { name: slow, latency_ms: 40 }

  - { id: over_slow, type: http, request: { method: GET, url: "{{api}}/health" } }
  - { id: works, type: assert_status, status: 200 }

  # A paused relay holds the request, and the next profile lets it go on.
  - { id: cut, type: impairment_change, relay: path, profile: { name: cut, down: pause } }
  - { id: both, type: fork }
  - { id: during, type: http, request: { method: GET, url: "{{api}}/health" } }
  - { id: survives, type: assert_status, status: 200 }
  - { id: a_while, type: delay, ms: 300 }
  - { id: mend, type: impairment_change, relay: path, profile: { name: mended } }
  - { id: together, type: join }
  - { id: end, type: end }

edges:
  - { from: start, to: service }
  - { from: service, to: path }
  - { from: path, to: over_slow }
  - { from: over_slow, to: works }
  - { from: works, to: cut }
  - { from: cut, to: both }
  - { from: both, to: during, port: branch1 }
  - { from: during, to: survives }
  - { from: survives, to: together }
  - { from: both, to: a_while, port: branch2 }
  - { from: a_while, to: mend }
  - { from: mend, to: together }
  - { from: together, to: end }
