import { beforeEach, expect, test } from "vitest";
import { type NodeType, useCatalogue } from "../document/catalogue";
import { useDocument } from "../document/store";
import { inLabels } from "./wording";

beforeEach(() => {
  const nodes = ["osc", "assert_value"].map((type) => ({ id: type, type }));
  useDocument.setState({ experiment: { version: 9, name: "", nodes, edges: [] } });
  useCatalogue.setState({ nodes: [{ type: "http", label: "HTTP request" } as NodeType] });
});

const worded = (message: string, more = {}) =>
  inLabels({ code: "any", message, node: "osc", ...more }).message;

test("a key gets the label that it has nearest the problem", () => {
  expect(worded("`count`", { path: "nodes[1].repeat.count" })).toBe("“Sends”");
  expect(worded("`count`", { path: "nodes[1].reply.each" })).toBe("“Exact number of matches”");
  expect(worded("`value`", { path: "nodes[1].reply.args[0].op" })).toBe("“Value”");
  expect(worded("`reply.bind`")).toBe("“Send from and listen on”");
});

test("types of node and the words of choices get theirs", () => {
  expect(worded("`http` or `eq`", { node: "assert_value" })).toBe("“HTTP request” or “equals”");
  expect(worded("add it to `params`", { node: undefined })).toBe("add it to “Parameters”");
});

test("what the user wrote, and what is to be typed, stay", () => {
  const params = { name: "target", key: "timeout_ms" };
  expect(worded("`target` `timeout_ms`", { params })).toBe("`target` “Timeout”");
  expect(worded("`host:port` `constructor` ``")).toBe("`host:port` `constructor` ``");
});
