import { expect, test } from "vitest";
import type { Field, Shape } from "../document/catalogue";
import { switched } from "./values";

const field = (key: string, type: Shape["type"], more = {}): Field => ({
  key,
  type,
  description: "",
  required: true,
  ...more,
});
const kind = (word: string, ...fields: Field[]) => ({ word, description: "", fields });
const look = { label: "" };

test("another kind keeps shared keys, drops foreign ones and gains those that it needs", () => {
  const fields = [
    field("shape", "choice"),
    field("to", "number", { only_for: ["ramp"] }),
    field("rate", "number", { only_for: ["constant"], min: 0.1 }),
    field("duration_ms", "integer", { only_for: ["ramp", "constant"] }),
  ];
  const shape: Shape = { type: "map", fields };
  const ramp = { shape: "ramp", to: 7, duration_ms: 900 };
  const constant = switched(shape, look, ramp, "constant");
  expect(constant).toEqual({ shape: "constant", rate: 0.1, duration_ms: 900 });
  const back = switched(shape, look, { ...constant, duration_ms: 500 }, "ramp", ramp);
  expect(back).toEqual({ ...ramp, duration_ms: 500 });
});

test("an argument keeps its number in a type that can hold it", () => {
  const kinds = [
    kind("int", field("value", "integer")),
    kind("float", field("value", "number")),
    kind("str", field("value", "text")),
    kind("nil"),
  ];
  const as = (word: string, type: string, value: unknown) =>
    switched({ type: "tagged", tag: "type", kinds }, look, { type, value }, word);
  expect(as("float", "int", 3)).toEqual({ type: "float", value: 3 });
  expect(as("str", "float", 0.5)).toEqual({ type: "str", value: "0.5" });
  expect(as("int", "float", 0.5)).toEqual({ type: "int", value: 0 });
  expect(as("nil", "int", 3)).toEqual({ type: "nil" });
});
