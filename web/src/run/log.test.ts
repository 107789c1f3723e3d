import { expect, test } from "vitest";
import { EMPTY_LOG, MOST_STEPS, appended, settled } from "./log";

const step = (node_id, state, more = {}) => ({ node_id, state, ...more });
const tick = (s) => step("ask", "load", { message_key: "exp.step.loading", message_params: { s } });

test("a load's seconds give way to its measurements, and begin anew in the next round", () => {
  const going = appended(appended(EMPTY_LOG, [tick(1)]), [tick(2), tick(3)]);
  expect(going.loads.get("ask")).toEqual([{ s: 1 }, { s: 2 }, { s: 3 }]);
  const done = appended(going, [step("ask", "passed", { load: { sent: 9 } })]);
  expect(done.loads.get("ask")).toEqual({ sent: 9 });
  expect(appended(done, [tick(1)]).loads.get("ask")).toEqual([{ s: 1 }]);
});

test("past the most steps, the oldest go and what they said stays", () => {
  const first = appended(EMPTY_LOG, [step("grab", "passed", { vars: { token: "a" }, frame: 0 })]);
  const log = appended(first, Array(MOST_STEPS + 1).fill(step("note", "retry")));
  expect([log.steps.length, log.omitted, log.vars]).toEqual([MOST_STEPS, 2, { token: "a" }]);
  expect(log.frames.get("grab")).toBe(0);
  expect(Object.fromEntries(settled(log.states))).toEqual({ grab: "passed", note: "stopped" });
});
