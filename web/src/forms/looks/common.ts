/** Fields that several types of node have. */

import type { Entries } from "../values";
import type { Look, Looks } from "./look";

export const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

export const COMPARISONS = {
  eq: "equals",
  ne: "is not",
  lt: "is below",
  le: "is at most",
  gt: "is above",
  ge: "is at least",
  contains: "contains",
  matches: "matches regex",
  empty: "is empty",
  not_empty: "is not empty",
};

export function hasRightSide({ op }: Entries): boolean {
  return op !== "empty" && op !== "not_empty";
}

export const OSC_TYPE: Look = {
  label: "Type",
  span: 5,
  words: {
    int: "Integer",
    float: "Float",
    long: "Long",
    double: "Double",
    str: "Text",
    bool: "Boolean",
    blob: "Blob",
    nil: "Nil",
  },
};

export const HEADERS: Look = { label: "Headers", item: "Header" };

export const QOS: Look = {
  label: "QoS",
  span: 6,
  words: { 0: "0 · at most once", 1: "1 · at least once", 2: "2 · exactly once" },
};

export const DOWN_FAULT: Look = {
  label: "While down, HTTP requests get",
  words: { unavailable: "503 Unavailable", reset: "A reset connection", timeout: "No answer" },
};

export const PAYLOAD_MATCH: Looks = {
  mode: {
    label: "Match",
    words: {
      any: "Any message",
      contains: "Contains text",
      regex: "Regular expression",
      hex: "Contains bytes, in hex",
    },
  },
  pattern: { label: "Pattern", help: "", when: ({ mode }) => (mode ?? "any") !== "any" },
};

export const OSC_MATCH: Looks = {
  address: { label: "Address pattern" },
  args: {
    label: "Argument conditions",
    item: "Condition",
    fields: {
      index: { label: "Index", span: 2 },
      op: { label: "Comparison", span: 6, words: COMPARISONS },
      value: { label: "Value", span: 4, when: hasRightSide },
    },
  },
};

export const REQUEST_MATCH: Looks = {
  method: { label: "Method", span: 4, offers: ["ANY", ...METHODS] },
  path: { label: "Path", span: 8, start: "/" },
  when: {
    label: "Conditions",
    item: "Condition",
    summary: ({ on, name }) => String((on !== "body" && name) || on),
    fields: {
      on: {
        label: "Part",
        span: 6,
        words: { header: "Header", query: "Query", body: "Body", json: "JSON value" },
      },
      name: { label: "Name or path", span: 6, when: ({ on }) => on !== "body" },
      op: { label: "Comparison", span: 6, words: COMPARISONS },
      value: { label: "Value", span: 6, when: hasRightSide },
    },
  },
};
