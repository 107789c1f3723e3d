/** Questions about an experiment's graph. */

import { useDocument } from "./store";
import type { Edge, Experiment, Node } from "./types";

/** Remembers the answer for as long as the argument, which edits never change in place, lives. */
export function remembered<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const answers = new WeakMap<K, V>();
  return (key) => {
    if (!answers.has(key)) answers.set(key, compute(key));
    return answers.get(key) as V;
  };
}

export const nodesById = remembered(
  (nodes: Node[]): ReadonlyMap<string, Node> => new Map(nodes.map((node) => [node.id, node])),
);

export function findNode(id: string, experiment: Experiment = current()): Node | undefined {
  return nodesById(experiment.nodes).get(id);
}

export function current(): Experiment {
  return useDocument.getState().experiment;
}

/** Renders again only when this node changes. */
export function useNode(id: string): Node | undefined {
  return useDocument((state) => findNode(id, state.experiment));
}

export function edgeId({ from, port, to }: Edge): string {
  return JSON.stringify([from, port, to]);
}

export function findEdge(id?: string): Edge | undefined {
  return current().edges.find((edge) => edgeId(edge) === id);
}

type EdgesByNode = ReadonlyMap<string, Edge[]>;

function grouped(edges: Edge[], end: "from" | "to"): EdgesByNode {
  const groups = new Map<string, Edge[]>();
  for (const edge of edges) {
    const group = groups.get(edge[end]);
    if (group) group.push(edge);
    else groups.set(edge[end], [edge]);
  }
  return groups;
}

export const leaving = remembered((edges: Edge[]) => grouped(edges, "from"));
export const entering = remembered((edges: Edge[]) => grouped(edges, "to"));

/** `starts`, and all that follows them. Nothing is followed out of `barrier`. */
export function reachable(edges: Edge[], starts: string[], barrier?: string): Set<string> {
  const found = new Set(starts);
  for (const id of found) {
    if (id !== barrier) for (const edge of leaving(edges).get(id) ?? []) found.add(edge.to);
  }
  return found;
}

/** What a loop's `body` leads to, short of the loop itself. */
function bodyOf(edges: Edge[], loop: string): Set<string> {
  const firsts = (leaving(edges).get(loop) ?? []).filter((edge) => edge.port === "body");
  const ids = firsts.map((edge) => edge.to);
  const body = reachable(edges, ids, loop);
  body.delete(loop);
  return body;
}

/** The edges by which bodies lead back to their loops. */
export const loopReturns = remembered((edges: Edge[]): ReadonlySet<Edge> => {
  const loops = new Set(edges.filter((edge) => edge.port === "body").map((edge) => edge.from));
  return new Set(
    [...loops].flatMap((loop) => {
      const body = bodyOf(edges, loop);
      return (entering(edges).get(loop) ?? []).filter((edge) => body.has(edge.from));
    }),
  );
});

export function isTerminal(node: Pick<Node, "type">): boolean {
  return node.type === "start" || node.type === "end";
}
