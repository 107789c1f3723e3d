/** Parts of an experiment on the clipboard. */

import { freshId } from "./adding";
import { isTerminal } from "./graph";
import { boxAround, dropToFreeRoom, placed } from "./layout";
import { referencesOf, withFreePorts } from "./references";
import type { Experiment, Node } from "./types";

export type Fragment = Pick<Experiment, "nodes" | "edges">;

/** The nodes, but for Start and End, and the edges between them. */
export function fragmentOf(experiment: Experiment, ids: Pick<Set<string>, "has">): Fragment {
  const nodes = placed(experiment).nodes.filter((node) => ids.has(node.id) && !isTerminal(node));
  const inner = new Set(nodes.map((node) => node.id));
  const edges = experiment.edges.filter((edge) => inner.has(edge.from) && inner.has(edge.to));
  return { nodes, edges };
}

/** An experiment of its own, so that the engine can judge it when it comes back. */
export function clipboardText(experiment: Experiment, { nodes, edges }: Fragment): string {
  const terminals = experiment.nodes.filter(isTerminal);
  const { version, name } = experiment;
  return JSON.stringify({ version, name, nodes: [...terminals, ...nodes], edges }, null, 2);
}

/** Adds copies as the last nodes, in the first free room below where they were. */
export function withFragment(experiment: Experiment, fragment: Fragment): Experiment {
  if (fragment.nodes.length === 0) return experiment;
  const taken = new Set(experiment.nodes.map((node) => node.id));
  const ids = new Map<string, string>();
  for (const { id } of fragment.nodes) {
    const fresh = freshId(id, taken);
    taken.add(fresh);
    ids.set(id, fresh);
  }
  const renamed = (id: string): string => ids.get(id) ?? id;

  const drop = dropToFreeRoom(boxAround(fragment.nodes, experiment), experiment);
  const copies = fragment.nodes.map((node): Node => ({
    ...node,
    ...Object.fromEntries(referencesOf(node).map(({ key, id }) => [key, renamed(id)])),
    id: renamed(node.id),
    y: (node.y ?? 0) + drop,
  }));
  const edges = fragment.edges.map((it) => ({ ...it, from: renamed(it.from), to: renamed(it.to) }));
  return {
    ...experiment,
    nodes: [...experiment.nodes, ...withFreePorts(copies, experiment.nodes)],
    edges: [...experiment.edges, ...edges],
  };
}
