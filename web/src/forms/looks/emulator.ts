import { asList, asMap, type Entries } from "../values";
import { DOWN_FAULT, HEADERS, OSC_MATCH, OSC_TYPE, PAYLOAD_MATCH } from "./common";
import { QOS, REQUEST_MATCH } from "./common";
import type { Look, Looks } from "./look";

const DELAY: Looks = {
  delay_ms: { label: "Delay", span: 6, rare: true },
  jitter_ms: { label: "Jitter", span: 6, rare: true },
};

const RESPONSE: Looks = {
  status: { label: "Status", span: 4 },
  fault: {
    label: "Fault",
    span: 8,
    words: { none: "None", timeout: "No answer", reset: "Reset", malformed: "Half the body" },
  },
  body: { label: "Body", control: "lines" },
  headers: { ...HEADERS, rare: true },
  ...DELAY,
  weight: { label: "Weight", rare: true },
};

function outcome({ fault, status }: Entries): string {
  return String(fault && fault !== "none" ? fault : (status ?? "OK"));
}

const ROUTES: Look = {
  label: "Routes",
  item: "Route",
  help: "The first route that matches a request answers it.",
  ordered: true,
  summary: ({ method, path }) => [method, path].filter(Boolean).join(" "),
  fields: {
    ...REQUEST_MATCH,
    responses: {
      label: "Responses",
      item: "Response",
      ordered: true,
      summary: outcome,
      fields: RESPONSE,
    },
    order: {
      label: "Order of responses",
      when: ({ responses }) => asList(responses).length > 1,
      words: {
        sequence: "In turn, staying on the last",
        cycle: "In turn, round and round",
        random: "At random, by weight",
      },
    },
  },
};

const RULE_REPLY: Looks = {
  address: { label: "Address" },
  args: {
    label: "Arguments",
    item: "Argument",
    ordered: true,
    fields: { type: OSC_TYPE, value: { label: "Value", span: 7, when: (it) => it.type !== "nil" } },
  },
  kind: { label: "Written as", words: { text: "Text", hex: "Bytes, in hex" } },
  text: { label: "Text", control: "lines" },
  hex: { label: "Bytes", placeholder: "0a ff" },
  topic: { label: "Topic" },
  payload: { label: "Payload", control: "lines" },
  qos: QOS,
  retain: { label: "Retain", span: 6 },
};

function ruleSummary(rule: Entries): string {
  const { address, topic, text, hex } = asMap(rule.reply);
  const taken = rule.address ?? rule.topic ?? (rule.mode === "any" ? undefined : rule.pattern);
  return [taken || "any message", address ?? topic ?? text ?? hex].filter(Boolean).join(" → ");
}

const RULES: Look = {
  label: "Rules",
  item: "Rule",
  help: "The first rule that matches a message answers it.",
  ordered: true,
  summary: ruleSummary,
  fields: {
    ...OSC_MATCH,
    topic: { label: "Topic filter", start: "#" },
    ...PAYLOAD_MATCH,
    reply: { label: "Reply", fields: RULE_REPLY },
    close: { label: "Then hang up" },
    to: { label: "Reply to", rare: true, placeholder: "The sender" },
    ...DELAY,
  },
};

export const EMULATOR: Looks = {
  name: { label: "Name", span: 6 },
  protocol: {
    label: "Protocol",
    span: 6,
    words: {
      http: "HTTP",
      osc: "OSC",
      udp: "UDP",
      tcp: "TCP",
      websocket: "WebSocket",
      mqtt: "MQTT broker",
    },
  },
  bind: { label: "Listen on" },
  delimiter: {
    label: "Messages end with",
    words: { lf: "LF", crlf: "CR LF", cr: "CR", none: "Nothing" },
  },
  greeting: { label: "Greeting" },
  routes: ROUTES,
  rules: RULES,
  retained: {
    label: "Retained messages",
    item: "Message",
    summary: ({ topic }) => String(topic ?? ""),
    fields: RULE_REPLY,
  },
  username: { label: "User name", span: 6, rare: true },
  password: { label: "Password", span: 6, rare: true },
  fallback: { label: "Answer other requests", fields: RESPONSE },
  outage: {
    label: "Go down on a schedule",
    fields: {
      up_ms: { label: "Up for", span: 6 },
      down_ms: { label: "Down for", span: 6 },
      fault: DOWN_FAULT,
    },
  },
};
