import { expect, test } from "vitest";
import { type JsonRow, jsonPath, readJson, shownRows, stepsTo } from "./json";

const rowsOf = (text: string) => shownRows(readJson(text) as JsonRow, new Set());

test("each value has its path, in the order sent, with all its digits", () => {
  const text = String.raw`{"b": [9007199254740993, {"a.b": 1.50}], "2": null, "": "]\"",
    "say \"hi\"": {}, "\u00e9": true}`;
  expect(rowsOf(`\uFEFF${text}`).map((row) => [jsonPath(stepsTo(row)), row.text])).toEqual([
    ["$", text],
    ["$.b", '[9007199254740993, {"a.b": 1.50}]'],
    ["$.b[0]", "9007199254740993"],
    ["$.b[1]", '{"a.b": 1.50}'],
    ['$.b[1]["a.b"]', "1.50"],
    ["$.2", "null"],
    ['$[""]', String.raw`"]\""`],
    [`$['say "hi"']`, "{}"],
    ['$["é"]', "true"],
  ]);
});

test("a folded row hides all that is under it", () => {
  const root = readJson("[[[1]], 2]") as JsonRow;
  const rows = shownRows(root, new Set(root.children));
  expect(rows.map((row) => row.text)).toEqual(["[[[1]], 2]", "[[1]]", "2"]);
});

test("any depth is read, and what is not JSON is not", () => {
  expect(rowsOf("[".repeat(50_000) + "]".repeat(50_000))).toHaveLength(50_000);
  expect(["", "{a: 1}", "[1,", "<p>"].map(readJson)).toEqual(Array(4).fill(undefined));
});

test("a key with both kinds of quote has a path", () => {
  expect(jsonPath([`5'11"`])).toBe(`$['5''11"']`);
});
