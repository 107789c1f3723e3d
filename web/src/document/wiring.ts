/** Making and removing edges. */

import { edgeId, entering, findNode, isTerminal, leaving, loopReturns, reachable } from "./graph";
import type { Edge, Experiment } from "./types";

/** Why the edge cannot be drawn, if it cannot. */
export function objectionTo(edge: Edge, experiment: Experiment): string | undefined {
  if (edge.from === edge.to) return "A node cannot follow itself.";
  if (findNode(edge.to, experiment)?.type === "start") return "Nothing can lead to Start.";
  if (experiment.edges.some((it) => edgeId(it) === edgeId(edge))) {
    return "These two are connected already.";
  }
  const edges = [...experiment.edges, edge];
  const forward = edges.filter((it) => !isSoundReturn(it, { ...experiment, edges }));
  if (forward.includes(edge) && reachable(forward, [edge.to]).has(edge.from)) {
    return "That would go round in a circle. To repeat steps, put them in the body of a Loop.";
  }
  return undefined;
}

/** It comes from a node that only the loop's body leads to. */
function isSoundReturn(edge: Edge, { nodes, edges }: Experiment): boolean {
  if (!loopReturns(edges).has(edge)) return false;
  const exits = (leaving(edges).get(edge.to) ?? []).filter((it) => it.port !== "body");
  const starts = nodes.filter((node) => node.type === "start").map((node) => node.id);
  return !reachable(edges, [...starts, ...exits.map((it) => it.to)], edge.to).has(edge.from);
}

export function withoutEdge(experiment: Experiment, id: string): Experiment {
  const edges = experiment.edges.filter((edge) => edgeId(edge) !== id);
  return edges.length === experiment.edges.length ? experiment : { ...experiment, edges };
}

/** Start and End stay. The neighbours of a node with one edge in and one out are connected. */
export function withoutNodes(experiment: Experiment, ids: ReadonlySet<string>): Experiment {
  const nodes = experiment.nodes.filter((node) => !ids.has(node.id) || isTerminal(node));
  if (nodes.length === experiment.nodes.length) return experiment;
  const kept = new Set(nodes.map((node) => node.id));
  const [inputs, outputs] = [entering(experiment.edges), leaving(experiment.edges)];
  const beyond = (id: string): string | undefined => {
    const [next, ...others] = outputs.get(id) ?? [];
    return inputs.get(id)?.length === 1 && others.length === 0 ? next?.to : undefined;
  };
  const known = new Set(experiment.edges.map(edgeId));
  const edges = experiment.edges.flatMap((edge) => {
    if (!kept.has(edge.from)) return [];
    if (kept.has(edge.to)) return [edge];
    let to: string | undefined = edge.to;
    while (to !== undefined && !kept.has(to)) to = beyond(to);
    if (to === undefined || to === edge.from || known.has(edgeId({ ...edge, to }))) return [];
    known.add(edgeId({ ...edge, to }));
    return [{ ...edge, to }];
  });
  return { ...experiment, nodes, edges };
}
