version: 9
name: door
params: [{ name: state, value: shut }]
nodes:
  - { id: start, type: start }
  - { id: open, type: assert_value, value: "{{state}}", op: eq, expected: open }
  - { id: end, type: end }
