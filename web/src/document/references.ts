/** What ties a node to others besides edges: the nodes that it names, and the port that it holds. */

import { produce } from "immer";
import type { Node } from "./types";

/** By the key that holds the id, the type of the node that is named. */
const TARGETS = { connection: "ws_connect", emulator: "emulator", relay: "impairment" };

export function referencesOf(node: Node): { key: string; target: string; id: string }[] {
  return Object.entries(TARGETS).flatMap(([key, target]) => {
    const id = node[key];
    return typeof id === "string" ? [{ key, target, id }] : [];
  });
}

const PORT = /:(\d+)\s*$/;

/** The map and key of the address on which a node listens. */
function listener(node: Node): [Record<string, unknown>, string] {
  if (node.type === "emulator") return [node.emulator as Record<string, unknown>, "bind"];
  return [node, node.type === "impairment" ? "listen" : "bind"];
}

function portOf(node: Node): number | undefined {
  const [holder, key] = listener(node);
  const digits = PORT.exec(String(holder[key]))?.[1];
  return digits === undefined ? undefined : Number(digits);
}

function holdsPortAlone(node: Node): boolean {
  return node.type === "emulator" || node.type === "impairment";
}

/** `added`, with each emulator and relay moved to the next free port if one of `others` has its. */
export function withFreePorts(added: Node[], others: Node[]): Node[] {
  const held = new Set(others.filter(holdsPortAlone).map(portOf));
  const used = new Set([...others, ...added].map(portOf));
  return added.map((node) => {
    let port = portOf(node);
    if (port === undefined || !holdsPortAlone(node) || !held.has(port)) return node;
    while (used.has(port)) port = port < 65535 ? port + 1 : 1024;
    used.add(port);
    return produce(node, (draft) => {
      const [holder, key] = listener(draft);
      holder[key] = String(holder[key]).replace(PORT, `:${port}`);
    });
  });
}
