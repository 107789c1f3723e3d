/** Changes of the graph, for the canvas and for all else that adds or points at a node. */

import { create } from "zustand";
import { freshNode, type Spot, withNode } from "./adding";
import { current, findNode } from "./graph";
import { placed } from "./layout";
import { edit, select, useDocument } from "./store";
import type { Experiment, Point } from "./types";

export const MOST_NODES = 2000;

interface Attention {
  /** The node that the canvas is to bring into view. A new object each time. */
  revealed?: { id: string };
  /** How far all nodes have just moved to keep their positions from being negative. */
  shift?: Point;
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
  const [x, y] = [overhang(after, "x"), overhang(after, "y")];
  const isShifted = x > 0 || y > 0;
  const nodes = isShifted
    ? after.nodes.map((node) => ({ ...node, x: (node.x ?? 0) + x, y: (node.y ?? 0) + y }))
    : after.nodes;
  edit((draft) => Object.assign(draft, { nodes, edges: after.edges }), gesture);
  if (isShifted) useAttention.setState({ shift: { x, y } });
  return true;
}

/** A file has no negative positions, so all nodes make way for one that went past an edge. */
function overhang({ nodes }: Experiment, axis: "x" | "y"): number {
  return nodes.reduce((most, node) => Math.max(most, -(node[axis] ?? 0)), 0);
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
