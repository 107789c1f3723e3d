import { COMPARISONS, DOWN_FAULT, hasRightSide, HEADERS, METHODS, OSC_MATCH } from "./common";
import { OSC_TYPE, PAYLOAD_MATCH, QOS, REQUEST_MATCH } from "./common";
import { EMULATOR } from "./emulator";
import type { Look, Looks } from "./look";
import { RELAY_PROFILE } from "./relay";
import { SETTINGS } from "./settings";

const TIMEOUT: Look = { label: "Timeout", span: 6 };
const STATUS: Look = { label: "Status", span: 6 };
const BIND: Look = { label: "Listen on" };
const TARGET: Look = { label: "Target" };
const GROUP: Look = { label: "Multicast group", rare: true };
const CA: Look = { label: "Trusted certificates", rare: true, control: "lines" };
const CONNECTION: Look = { label: "Connection", control: "reference" };
const HOST: Looks = { host: { label: "Host", span: 8 }, port: { label: "Port", span: 4 } };

const WAITING: Looks = {
  timeout_ms: TIMEOUT,
  variable: { label: "Store in variable", span: 6 },
  count: { label: "Exact number of matches", rare: true },
  distinct: { label: "Must differ at", rare: true },
};

const BROKER: Looks = {
  username: { label: "User name", span: 6, rare: true },
  password: { label: "Password", span: 6, rare: true, placeholder: "{{secret.NAME}}" },
  version: { label: "MQTT version", span: 6, rare: true, words: { 4: "3.1.1", 5: "5" } },
  tls: { label: "Use TLS", span: 6, rare: true },
  ca: CA,
};

const COMPARISON: Looks = {
  value: { label: "Value" },
  op: { label: "Comparison", span: 6, words: COMPARISONS },
  expected: { label: "Expected", span: 6, when: hasRightSide },
};

function reply(match: Looks, bind: Look = { label: "Send from and listen on" }): Look {
  const each = { label: "One reply from each target", rare: true };
  return { label: "Wait for a reply", fields: { ...match, bind, ...WAITING, each, group: GROUP } };
}

const REQUEST: Looks = {
  url: { label: "URL" },
  method: { label: "Method", span: 6, offers: METHODS },
  timeout_ms: TIMEOUT,
  headers: HEADERS,
  body: { label: "Body", control: "lines" },
  auth: {
    label: "Authentication",
    fields: {
      scheme: {
        label: "Authentication",
        words: { none: "None", basic: "Basic", digest: "Digest", bearer: "Bearer token" },
      },
      username: { label: "User name" },
      password: { label: "Password" },
      token: { label: "Token" },
    },
  },
  ca: CA,
};

const OSC_ARGUMENTS: Look = {
  label: "Arguments",
  item: "Argument",
  ordered: true,
  fields: { type: OSC_TYPE, value: { label: "Value", span: 7 } },
};

const NODES: Record<string, Looks> = {
  http: { request: { label: "Request", fields: REQUEST } },
  tcp: {
    ...HOST,
    payload: { label: "Payload", control: "stream" },
    timeout_ms: TIMEOUT,
    reply: reply(PAYLOAD_MATCH, { ...BIND, rare: true, when: ({ bind }) => Boolean(bind) }),
  },
  udp: { target: TARGET, text: { label: "Text", control: "stream" }, reply: reply(PAYLOAD_MATCH) },
  osc: {
    target: TARGET,
    address: { label: "Address" },
    args: OSC_ARGUMENTS,
    reply: reply(OSC_MATCH),
  },
  mqtt: {
    ...HOST,
    topic: { label: "Topic" },
    payload: { label: "Payload", control: "lines" },
    qos: QOS,
    retain: { label: "Retain", span: 6 },
    ...BROKER,
  },
  ws_connect: {
    url: { label: "URL" },
    headers: HEADERS,
    timeout_ms: TIMEOUT,
    protocols: { label: "Subprotocols", item: "Subprotocol", ordered: true, rare: true },
    ca: CA,
  },
  ws_send: {
    connection: CONNECTION,
    text: { label: "Message", control: "lines" },
    binary: { label: "Binary", help: "The message is then written in hex, such as `0a ff`." },
  },
  ws_close: { connection: CONNECTION, code: { label: "Close code" }, reason: { label: "Reason" } },

  wait_osc: { bind: BIND, ...OSC_MATCH, ...WAITING, group: GROUP },
  wait_udp: { bind: BIND, ...PAYLOAD_MATCH, ...WAITING, group: GROUP },
  wait_mqtt: {
    ...HOST,
    topic: { label: "Topic filter" },
    ...PAYLOAD_MATCH,
    ...WAITING,
    qos: { ...QOS, span: 12, rare: true },
    ...BROKER,
  },
  wait_ws: { connection: CONNECTION, ...PAYLOAD_MATCH, ...WAITING },
  wait_http: { bind: BIND, ...REQUEST_MATCH, ...WAITING },

  emulator: { emulator: { label: "Emulator", fields: EMULATOR } },
  emulator_state: {
    emulator: { label: "Emulator", control: "reference" },
    down: { label: "Hold it down", help: "It stays down, whatever its schedule says." },
    fault: { ...DOWN_FAULT, when: ({ down }) => down === true },
    delay_ms: { label: "Extra delay" },
  },
  impairment: {
    listen: BIND,
    target: { label: "Forward to" },
    protocol: { label: "Protocol", words: { udp: "UDP", tcp: "TCP" } },
    profile: RELAY_PROFILE,
  },
  impairment_change: {
    relay: { label: "Impairment", control: "reference" },
    profile: RELAY_PROFILE,
  },

  extract: {
    from: {
      label: "Take",
      words: {
        status: "The status",
        header: "A header",
        body: "The whole body",
        json: "A JSON value",
        regex: "What a regular expression finds",
      },
    },
    expr: { label: "Found by", when: ({ from }) => from !== "status" && from !== "body" },
    variable: { label: "Store in variable" },
  },
  log: { message: { label: "Message", control: "lines" } },

  assert_status: { status: STATUS },
  assert_body: { contains: { label: "Body contains", control: "lines" } },
  assert_header: { name: { label: "Header" }, contains: { label: "Contains" } },
  assert_latency: { max_ms: { label: "At most" } },
  assert_value: COMPARISON,

  delay: { ms: { label: "Duration", span: 6, unit: "ms" } },
  branch_status: { status: STATUS },
  branch_value: COMPARISON,
  loop: {
    max: { label: "At most", span: 6, unit: "rounds" },
    until: {
      label: "End when a comparison holds",
      help: "Asked after each round. If it never holds, the loop leaves by `limit`, or fails.",
      fields: COMPARISON,
    },
  },
};

export function looksOf(type: string): Looks {
  return { ...NODES[type], ...SETTINGS };
}
