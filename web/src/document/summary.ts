/** What a node does, in a line. */

import type { Node } from "./types";

/** The value at a dotted path, as text. */
type Read = (path: string) => string;

const OPERATORS: Record<string, string> = {
  eq: "=",
  ne: "≠",
  lt: "<",
  le: "≤",
  gt: ">",
  ge: "≥",
  empty: "is empty",
  not_empty: "is not empty",
};

function reader(node: Node): Read {
  return (path) => {
    let value: unknown = node;
    for (const key of path.split(".")) value = (value as Record<string, unknown> | null)?.[key];
    return String(value ?? "");
  };
}

function duration(ms: string): string {
  return Number(ms) >= 1000 ? `${Number(ms) / 1000} s` : `${ms} ms`;
}

function comparison(at: Read, prefix = ""): string {
  const op = at(`${prefix}op`);
  const expected = op.endsWith("empty") ? "" : at(`${prefix}expected`);
  return `${at(`${prefix}value`)} ${OPERATORS[op] ?? op} ${expected}`;
}

function pattern(at: Read): string {
  return ["", "any"].includes(at("mode")) ? "anything" : at("pattern");
}

function impairment(at: Read): string {
  if (at("profile.offline") === "true") return "offline";
  return at("profile.name") || "custom";
}

function emulatorState(at: Read): string {
  if (at("down") === "true") return "down";
  return Number(at("delay_ms")) > 0 ? `slower by ${duration(at("delay_ms"))}` : "up";
}

/** Every address would begin the same, and push what tells it apart off the card. */
function address(url: string): string {
  return url.replace(/^(http|ws)s?:\/\//, "");
}

const SUMMARIES: Record<string, (at: Read) => string> = {
  http: (at) => `${at("request.method")} ${address(at("request.url"))}`,
  tcp: (at) => `${at("payload")} → ${at("host")}:${at("port")}`,
  udp: (at) => `${at("text")} → ${at("target")}`,
  osc: (at) => `${at("address")} → ${at("target")}`,
  mqtt: (at) => `${at("topic")} = ${at("payload")}`,
  ws_connect: (at) => address(at("url")),
  ws_send: (at) => at("text"),
  ws_close: (at) => `Code ${at("code")}`,
  wait_osc: (at) => `${at("address")} on ${at("bind")}`,
  wait_udp: (at) => `${pattern(at)} on ${at("bind")}`,
  wait_mqtt: (at) => `${pattern(at)} on ${at("topic")}`,
  wait_ws: (at) => `${pattern(at)} within ${duration(at("timeout_ms"))}`,
  wait_http: (at) => `${at("path")} on ${at("bind")}`,
  emulator: (at) => `${at("emulator.name")} on ${at("emulator.bind")}`,
  emulator_state: (at) => `${at("emulator")} ${emulatorState(at)}`,
  impairment: (at) => `${impairment(at)} → ${at("target")}`,
  impairment_change: (at) => `${at("relay")} becomes ${impairment(at)}`,
  extract: (at) =>
    `${at("variable")} = ${["status", "body"].includes(at("from")) ? `the ${at("from")}` : at("expr")}`,
  log: (at) => at("message"),
  assert_status: (at) => `Status is ${at("status")}`,
  assert_body: (at) => `Contains ${at("contains")}`,
  assert_header: (at) => `${at("name")}: ${at("contains")}`,
  assert_latency: (at) => `At most ${duration(at("max_ms"))}`,
  assert_value: (at) => comparison(at),
  start: () => "The run begins here",
  end: () => "The run ends here",
  delay: (at) => `Pause ${duration(at("ms"))}`,
  branch_status: (at) => `Is the status ${at("status")}?`,
  branch_value: (at) => comparison(at),
  fork: () => "Two branches at once",
  join: () => "Waits for every branch",
  loop: (at) => (at("until.op") ? `Until ${comparison(at, "until.")}` : `${at("max")} times`),
};

const LONGEST = 160;

export function summaryOf(node: Node): string {
  const text = SUMMARIES[node.type]?.(reader(node)) ?? "";
  return text.slice(0, LONGEST).replace(/\s+/g, " ").trim();
}

/** The settings that are switched on. */
export function marksOf(node: Node): string[] {
  const at = reader(node);
  const repeats =
    at("repeat.until") === "duration"
      ? duration(at("repeat.duration_ms"))
      : `×${at("repeat.count")}`;
  return [
    node.retry ? `Retry ×${at("retry.attempts")}` : [],
    node.repeat ? `Repeat ${repeats}` : [],
    node.reply ? `Reply ${duration(at("reply.timeout_ms"))}` : [],
    node.count == null ? [] : node.count === 0 ? "None may come" : `Exactly ${at("count")}`,
    node.load ? "Load" : [],
  ].flat();
}
