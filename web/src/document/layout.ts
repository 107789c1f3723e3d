/** Where nodes lie on the canvas. */

import { outputsOf } from "./catalogue";
import { entering, leaving, loopReturns, nodesById, remembered } from "./graph";
import type { Edge, Experiment, Node, Point } from "./types";

/** Files in the wild put their columns 230 px apart, and cards must not touch there. */
export const CARD_WIDTH = 188;
export const CARD_HEAD = 60;
export const OUTPUT_ROW = 24;
export const COLUMN = CARD_WIDTH + 52;
const ROW_GAP = 50;
const MARGIN = 40;

/** A lone output needs no row for its name. */
export function cardHeight(type: string): number {
  const outputs = outputsOf(type).length;
  return CARD_HEAD + (outputs > 1 ? outputs * OUTPUT_ROW + 6 : 0);
}

/** Columns from left to right: each node is right of all that comes before it. */
export function arranged({ nodes, edges }: Experiment): Map<string, Point> {
  const forward = withoutCycles(nodes, edges);
  const places = new Map<string, Point>();
  const byId = nodesById(nodes);
  const rank = ({ from, port }: Edge): number =>
    outputsOf(byId.get(from)?.type ?? "").indexOf(port);
  columnsOf(nodes, forward, edges).forEach((column, index) => {
    const wishes = column.map((node) => {
      const inputs = entering(forward).get(node.id) ?? [];
      const y = Math.min(...inputs.map((edge) => places.get(edge.from)?.y ?? MARGIN));
      return { node, y: inputs.length ? y : MARGIN, order: inputs[0] ? rank(inputs[0]) : 0 };
    });
    let free = MARGIN;
    for (const { node, y } of wishes.sort((a, b) => a.y - b.y || a.order - b.order)) {
      const top = Math.max(y, free);
      places.set(node.id, { x: MARGIN + index * COLUMN, y: top });
      free = top + cardHeight(node.type) + ROW_GAP;
    }
  });
  return places;
}

/** An unfinished file may hold any cycle; the edge that closes it is left out. */
function withoutCycles(nodes: Node[], edges: Edge[]): Edge[] {
  const closing = new Set(loopReturns(edges));
  const isOpen = new Map<string, boolean>();
  const visit = (id: string): void => {
    isOpen.set(id, true);
    for (const edge of leaving(edges).get(id) ?? []) {
      if (isOpen.get(edge.to)) closing.add(edge);
      else if (!isOpen.has(edge.to) && !closing.has(edge)) visit(edge.to);
    }
    isOpen.set(id, false);
  };
  for (const { id } of startFirst(nodes)) if (!isOpen.has(id)) visit(id);
  return edges.filter((edge) => !closing.has(edge));
}

function startFirst(nodes: Node[]): Node[] {
  return nodes.toSorted((a, b) => Number(b.type === "start") - Number(a.type === "start"));
}

function columnsOf(nodes: Node[], forward: Edge[], all: Edge[]): Node[][] {
  // What follows a loop comes after its body, so that the eye meets them in the order they run.
  const afterBodies = [...loopReturns(all)].flatMap((back) =>
    (leaving(forward).get(back.to) ?? [])
      .filter((exit) => exit.port !== "body")
      .map((exit) => ({ ...back, to: exit.to })),
  );
  const order = withoutCycles(nodes, [...forward, ...afterBodies]);
  const awaited = new Map(nodes.map(({ id }) => [id, entering(order).get(id)?.length ?? 0]));
  const byId = nodesById(nodes);
  const columns: Node[][] = [];
  let column = startFirst(nodes).filter(({ id }) => awaited.get(id) === 0);
  while (column.length > 0) {
    columns.push(column);
    column = column
      .flatMap(({ id }) => leaving(order).get(id) ?? [])
      .flatMap(({ to }) => {
        awaited.set(to, (awaited.get(to) ?? 0) - 1);
        return awaited.get(to) === 0 ? (byId.get(to) ?? []) : [];
      });
  }
  return columns;
}

function hasPlace(node: Node): node is Node & Point {
  return node.x !== undefined && node.y !== undefined;
}

/** By the edges, since an edit of a field moves nothing. */
const arrangements = remembered<Edge[], { places?: Map<string, Point> }>(() => ({}));

/** A node that its file does not place is shown where Arrange would put it. */
export function placeOf(node: Node, experiment: Experiment): Point {
  if (hasPlace(node)) return { x: node.x, y: node.y };
  const known = arrangements(experiment.edges);
  if (!known.places?.has(node.id)) known.places = arranged(experiment);
  return known.places.get(node.id) ?? { x: MARGIN, y: MARGIN };
}

/** The experiment with every node placed where it is shown. */
export function placed(experiment: Experiment): Experiment {
  if (experiment.nodes.every(hasPlace)) return experiment;
  const nodes = experiment.nodes.map((node) => ({ ...node, ...placeOf(node, experiment) }));
  return { ...experiment, nodes };
}

export interface Box extends Point {
  width: number;
  height: number;
}

/** The smallest that holds the cards of these nodes. */
export function boxAround(nodes: Node[], experiment: Experiment): Box {
  const cards = nodes.map((node) => ({ ...placeOf(node, experiment), type: node.type }));
  const x = Math.min(...cards.map((card) => card.x));
  const y = Math.min(...cards.map((card) => card.y));
  const right = Math.max(...cards.map((card) => card.x + CARD_WIDTH));
  const bottom = Math.max(...cards.map((card) => card.y + cardHeight(card.type)));
  return { x, y, width: right - x, height: bottom - y };
}

/** How far down the box must go to touch no card. */
export function dropToFreeRoom(box: Box, experiment: Experiment): number {
  const inTheWay = experiment.nodes
    .map((node) => boxAround([node], experiment))
    .filter((card) => card.x < box.x + box.width && box.x < card.x + card.width)
    .sort((a, b) => a.y - b.y);
  let { y } = box;
  for (const card of inTheWay) {
    if (y < card.y + card.height && card.y < y + box.height) y = card.y + card.height + ROW_GAP;
  }
  return y - box.y;
}
