/** Turns a value of a response into an Extract value node. */

import { parseExactly } from "../api/exact";
import { freshId } from "../document/adding";
import { current, findNode, leaving } from "../document/graph";
import { plainWords } from "../document/names";
import { addNode } from "../document/operations";
import type { Node } from "../document/types";
import { learnVars } from "../run/store";
import { type JsonRow, jsonPath, stepsTo } from "./json";

/** Templates give these a meaning of their own, so a variable is better named otherwise. */
const BUILT_IN = "vars params secret run node now uuid counter random_int random_float pick";

/** Says what it did. */
export function extract(requestId: string, row: JsonRow): string | undefined {
  const steps = stepsTo(row);
  const expr = jsonPath(steps);

  const earlier = extractsAfter(requestId);
  const same = earlier.find((node) => node.from === "json" && node.expr === expr);
  const variable = same ? String(same.variable) : freshId(nameFor(steps), takenNames());
  const after = earlier.at(-1)?.id ?? requestId;
  if (!same && !addNode("extract", { after }, { variable, from: "json", expr })) return undefined;
  learnVars({ [variable]: parseExactly(row.text) });
  return `${expr} is ${same ? "already" : "now"} extracted as {{${variable}}}.`;
}

function extractsAfter(id: string): Node[] {
  const chain = new Set<Node>();
  for (let last = id; ;) {
    const [edge] = leaving(current().edges).get(last) ?? [];
    const next = edge && findNode(edge.to);
    if (next?.type !== "extract" || chain.has(next)) return [...chain];
    chain.add(next);
    last = next.id;
  }
}

/** After the innermost key. */
function nameFor(steps: (string | number)[]): string {
  const key = steps.findLast((step) => typeof step === "string") ?? "";
  return (plainWords(key).join("_") || "value").slice(0, 40).replace(/^\d/, "value_$&");
}

function takenNames(): Set<string> {
  const { nodes, params = [] } = current();
  const setters = nodes.flatMap((node) => [node, node.reply as Node | null | undefined]);
  return new Set([
    ...BUILT_IN.split(" "),
    ...params.map((param) => param.name),
    ...setters.map((it) => String(it?.variable)),
  ]);
}
