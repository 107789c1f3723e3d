/** The edits that the forms make to nodes. */

import { current, findNode } from "../document/graph";
import { referencesOf } from "../document/references";
import { edit, select } from "../document/store";
import type { Entries } from "./values";

/** From a node to one of its values. */
export type Path = readonly (string | number)[];

/** As the engine writes it after `nodes[3]`, such as `.request.headers[1][0]`. */
export function pathText(path: Path): string {
  return path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`)).join("");
}

/** Changes that value alone; `undefined` takes its key away. Typing in one field is one undo step. */
export function write(nodeId: string, path: Path, value: unknown, isTyped: boolean): void {
  const index = current().nodes.findIndex((node) => node.id === nodeId);
  if (index < 0) return;
  const gesture = isTyped ? `${nodeId} ${pathText(path)}` : undefined;
  edit((draft) => {
    let holder = draft.nodes[index] as Entries;
    for (const step of path.slice(0, -1)) holder = (holder[step] ??= {}) as Entries;
    const key = String(path.at(-1));
    if (value === undefined) Reflect.deleteProperty(holder, key);
    else holder[key] = value;
  }, gesture);
}

/** Its edges, and the nodes that name it, follow. */
export function renameNode(from: string, to: string): void {
  edit((draft) => {
    for (const node of draft.nodes) {
      if (node.id === from) node.id = to;
      for (const { key, id } of referencesOf(node)) if (id === from) node[key] = to;
    }
    for (const edge of draft.edges) {
      if (edge.from === from) edge.from = to;
      if (edge.to === from) edge.to = to;
    }
  });
  if (findNode(to)) select([to]);
}
