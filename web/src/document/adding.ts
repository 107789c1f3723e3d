/** Where a new node goes, and how it is wired. */

import { nodeType, outputsOf } from "./catalogue";
import { edgeId, entering, findNode, leaving, loopReturns, reachable } from "./graph";
import { boxAround, CARD_WIDTH, COLUMN, dropToFreeRoom, placeOf } from "./layout";
import { referencesOf, withFreePorts } from "./references";
import type { Edge, Experiment, Node, Output, Point } from "./types";

export type Spot =
  /** On the node's first unwired output, else in its first edge. For End, before it. */
  | { after: string }
  /** On every edge that enters the node. */
  | { before: string }
  | { within: Edge }
  /** Beside whatever the output leads to already. */
  | { output: Output; at?: Point }
  /** Not wired. */
  | { at: Point };

/** `wish`, or that with the lowest number that makes it new. */
export function freshId(wish: string, taken: ReadonlySet<string>): string {
  if (!taken.has(wish)) return wish;
  const stem = wish.replace(/_\d+$/, "");
  for (let number = 2; ; number++) if (!taken.has(`${stem}_${number}`)) return `${stem}_${number}`;
}

/** As the catalogue makes it. It names the latest node that it can name, and takes a free port. */
export function freshNode(experiment: Experiment, type: string): Node {
  const id = freshId(type, new Set(experiment.nodes.map((node) => node.id)));
  const node: Node = { id, type, ...nodeType(type)?.fresh };
  for (const { key, target } of referencesOf(node)) {
    node[key] = experiment.nodes.findLast((other) => other.type === target)?.id ?? "";
  }
  return withFreePorts([node], experiment.nodes)[0] ?? node;
}

export function withNode(experiment: Experiment, node: Node, spot: Spot): Experiment {
  const { edges } = experiment;
  if ("within" in spot) return spliced(experiment, node, [spot.within]);
  if ("output" in spot) return branched(experiment, node, spot.output, spot.at);
  if ("at" in spot) return put(experiment, node, spot.at);

  const anchor = findNode("after" in spot ? spot.after : spot.before, experiment);
  if (!anchor) return experiment;
  if ("before" in spot || anchor.type === "end") {
    const inputs = entering(edges).get(anchor.id) ?? [];
    const entries = inputs.filter((edge) => !loopReturns(edges).has(edge));
    return spliced(experiment, node, entries, anchor);
  }
  const outgoing = leaving(edges).get(anchor.id) ?? [];
  const port = outputsOf(anchor.type).find((it) => !outgoing.some((edge) => edge.port === it));
  if (port !== undefined) return branched(experiment, node, { from: anchor.id, port });
  return spliced(experiment, node, outgoing.slice(0, 1));
}

function put(experiment: Experiment, node: Node, wish: Point): Experiment {
  const card = { ...node, x: Math.round(wish.x), y: Math.round(wish.y) };
  card.y += dropToFreeRoom(boxAround([card], experiment), experiment);
  // Reports list the nodes in the order of the file, so End stays last.
  const { nodes } = experiment;
  const place = nodes.length - Number(nodes.at(-1)?.type === "end");
  return { ...experiment, nodes: nodes.toSpliced(place, 0, card) };
}

function rightOf(experiment: Experiment, id: string): Point {
  const node = findNode(id, experiment);
  const { x, y } = node ? placeOf(node, experiment) : { x: 0, y: 0 };
  return { x: x + COLUMN, y };
}

function branched(experiment: Experiment, node: Node, output: Output, at?: Point): Experiment {
  const { from, port } = output;
  const added: Edge[] = [{ from, to: node.id, port }];
  const isWired = experiment.edges.some((edge) => edge.from === from && edge.port === port);
  const [only, ...others] = outputsOf(node.type);
  if (port === "body" && !isWired && only && others.length === 0) {
    added.push({ from: node.id, to: from, port: only });
  }
  const wish = at ?? rightOf(experiment, from);
  // A body lies between its loop and what follows that.
  const followers =
    port === "body" && !at ? reachable(experiment.edges, [from]) : new Set<string>();
  const grown = put(withRoom(experiment, followers, wish.x), node, wish);
  return { ...grown, edges: [...experiment.edges, ...added] };
}

/** Puts the node in edges that all lead to `next`. They keep their order, which a run follows. */
function spliced(
  experiment: Experiment,
  node: Node,
  cut: Edge[],
  next = cut[0] && findNode(cut[0].to, experiment),
): Experiment {
  if (!next) return experiment;
  const wishes = cut.map((edge) => rightOf(experiment, edge.from));
  const wish = wishes.reduce((a, b) => (b.x > a.x ? b : a), wishes[0] ?? placeOf(next, experiment));
  const roomy = withRoom(experiment, reachable(experiment.edges, [next.id]), wish.x);

  const port = node.type === "loop" ? "done" : (outputsOf(node.type)[0] ?? "next");
  const ids = new Set(cut.map(edgeId));
  const edges = experiment.edges.map((it) => (ids.has(edgeId(it)) ? { ...it, to: node.id } : it));
  // A Join merges its branches in the order of its edges, so the new one takes the old one's turn.
  const turn = experiment.edges.findIndex((edge) => ids.has(edgeId(edge))) + 1;
  edges.splice(turn, 0, { from: node.id, to: next.id, port });
  return { ...put(roomy, node, wish), edges };
}

/** Moves those of `followers` that are not left of a new card at `x` out of its way. */
function withRoom(experiment: Experiment, followers: Set<string>, x: number): Experiment {
  const lefts = new Map<Node, number>();
  for (const node of experiment.nodes) {
    const left = placeOf(node, experiment).x;
    if (followers.has(node.id) && left > x - CARD_WIDTH) lefts.set(node, left);
  }
  const shift = x + COLUMN - Math.min(...lefts.values());
  if (shift <= 0) return experiment;
  const nodes = experiment.nodes.map((node) => {
    const left = lefts.get(node);
    return left === undefined ? node : { ...node, x: left + shift };
  });
  return { ...experiment, nodes };
}
