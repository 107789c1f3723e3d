/** A JSON text as the rows of a tree. Values keep their spelling, so no digit is ever rounded. */

export interface JsonRow {
  /** Its key or index in its parent. */
  step?: string | number;
  parent?: JsonRow;
  depth: number;
  /** Among its siblings, from 1. */
  place: number;
  kind: "object" | "array" | "string" | "number" | "word";
  /** As it was sent. */
  text: string;
  /** Where that begins in the whole. */
  start: number;
  children: JsonRow[];
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|[^\s,:{}[\]]+/g;

/** Nothing, if the text is not JSON. */
export function readJson(text: string): JsonRow | undefined {
  try {
    JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch {
    return undefined;
  }
  let root: JsonRow | undefined;
  let parent: JsonRow | undefined;
  let key: string | undefined;
  for (const { 0: token, index: start } of text.matchAll(TOKEN)) {
    if (parent && (token === "}" || token === "]")) {
      parent.text = text.slice(parent.start, start + 1);
      parent = parent.parent;
    } else if (parent?.kind === "object" && key === undefined) {
      key = JSON.parse(token) as string;
    } else {
      const index = parent?.children.length;
      const row: JsonRow = {
        step: key ?? index,
        parent,
        depth: parent ? parent.depth + 1 : 0,
        place: (index ?? 0) + 1,
        kind: kindOf(token),
        text: token,
        start,
        children: [],
      };
      parent?.children.push(row);
      root ??= row;
      key = undefined;
      if (row.kind === "object" || row.kind === "array") parent = row;
    }
  }
  return root;
}

function kindOf(token: string): JsonRow["kind"] {
  if (token === "{") return "object";
  if (token === "[") return "array";
  if (token.startsWith('"')) return "string";
  return /^[-\d]/.test(token) ? "number" : "word";
}

/** From top to bottom. It does not recurse, since a peer chooses the depth. */
export function shownRows(root: JsonRow, folded: ReadonlySet<JsonRow>): JsonRow[] {
  const rows = [];
  const ahead = [root];
  for (let row = ahead.pop(); row; row = ahead.pop()) {
    rows.push(row);
    if (!folded.has(row)) for (const child of row.children.toReversed()) ahead.push(child);
  }
  return rows;
}

export function stepsTo(row: JsonRow): (string | number)[] {
  const steps = [];
  for (let at: JsonRow | undefined = row; at?.step !== undefined; at = at.parent) {
    steps.push(at.step);
  }
  return steps.reverse();
}

/** A quote that is part of a key goes inside the other kind. If a key holds both, `'` is doubled. */
export function jsonPath(steps: (string | number)[]): string {
  let path = "$";
  for (const step of steps) {
    if (typeof step === "number") path += `[${step}]`;
    else if (/^[\w-]+$/.test(step)) path += `.${step}`;
    else if (!step.includes('"')) path += `["${step}"]`;
    else path += `['${step.replaceAll("'", "''")}']`;
  }
  return path;
}
