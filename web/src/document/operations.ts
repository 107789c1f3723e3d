/** Changes of the graph, for the canvas and for all else that adds or points at a node. */

import { create } from "zustand";
import { freshNode, type Spot, withNode } from "./adding";
import { current, findNode } from "./graph";
import { placed } from "./layout";
import { edit, select, useDocument } from "./store";
import type { Experiment } from "./types";

export const MOST_NODES = 2000;

interface Attention {
  /** The node that the canvas is to bring into view. A new object each time. */
  revealed?: { id: string };
  /** Why the last change was not made. */
  refusal?: { reason: string };
}

export const useAttention = create<Attention>(() => ({}));

export function refuse(reason: string): void {
  useAttention.setState({ refusal: { reason } });
}

/** Selects the node and brings it into view. */
export function revealNode(id: string): void {
  if (!findNode(id)) return;
  select([id]);
  useAttention.setState({ revealed: { id } });
}

/** One undo step that changes nodes and edges. Says whether it was made. */
export function reshape(change: (experiment: Experiment) => Experiment, gesture?: string): boolean {
  if (useDocument.getState().isLocked) {
    refuse("The experiment cannot be edited while it runs.");
    return false;
  }
  const before = placed(current());
  const after = change(before);
  if (after === before) return false;
  if (after.nodes.length > MOST_NODES) {
    refuse(`An experiment holds at most ${MOST_NODES.toLocaleString("en")} nodes.`);
    return false;
  }
  const { nodes, edges } = onCanvas(after);
  edit((draft) => Object.assign(draft, { nodes, edges }), gesture);
  return true;
}

/** A file has no negative positions, so all nodes make way for one that went past an edge. */
function onCanvas(experiment: Experiment): Experiment {
  const least = (axis: "x" | "y"): number =>
    experiment.nodes.reduce((low, node) => Math.min(low, node[axis] ?? 0), 0);
  const [left, top] = [least("x"), least("y")];
  if (left === 0 && top === 0) return experiment;
  const nodes = experiment.nodes.map((it) => ({
    ...it,
    x: (it.x ?? 0) - left,
    y: (it.y ?? 0) - top,
  }));
  return { ...experiment, nodes };
}

/**
 * Adds a fresh node with `fields` over its own, and gives its id unless it was refused. Edits that
 * name the same `gesture` are undone with it.
 */
export function addNode(
  type: string,
  spot: Spot,
  fields: Record<string, unknown> = {},
  gesture?: string,
): string | undefined {
  const node = { ...freshNode(current(), type), ...fields };
  return reshape((it) => withNode(it, node, spot), gesture) ? node.id : undefined;
}
