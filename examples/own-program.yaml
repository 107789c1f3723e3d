# curl fetches this file from Python's web server, across a link that is out when it first tries.
version: 0
name: own-program
backend: kernel
duration: 30s
until: fetch                # the run ends with this program; `duration` is its time limit

topology:
  nodes: [laptop, server]
  links:
    - { id: radio, between: [laptop, server], both: { rate: 5mbit, delay: 40ms } }

workloads:
  - id: web
    kind: command
    node: server
    run: [python3, -m, http.server, "8080"]
    ready: { tcp-port: 8080, within: 30s }
  - id: fetch
    kind: command
    node: laptop
    run: [curl, -fsS, --noproxy, "*", "http://server:8080/own-program.yaml"]

timeline:
  - { at: 0s, link: radio, outage: 500ms }

expect:
  checks:
    - { metric: fetch.exit_code, value: "<= 0" }
    - { metric: fetch.elapsed, value: "< 10s" }
