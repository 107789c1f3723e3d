/**
 * Hands React Flow the places of the nodes and the edges between them, and nothing else: a card
 * reads its own node, so typing in a form touches one card and never the graph.
 */

import {
  type Edge as FlowEdge,
  type Node as FlowNode,
  Position,
  type ReactFlowStoreApi,
} from "@xyflow/react";
import { outputsOf } from "../document/catalogue";
import { edgeId, findNode, loopReturns } from "../document/graph";
import { CARD_HEAD, CARD_WIDTH, cardHeight, OUTPUT_ROW, placeOf } from "../document/layout";
import { useAttention } from "../document/operations";
import { useDocument } from "../document/store";
import type { Edge, Experiment, Node, Point } from "../document/types";
import { nameOf } from "./looks";
import { setPending, useCanvas, useDragged } from "./store";
import { attachView, follow, showOpened, showReadably } from "./view";

/** The size of an output, as its style sheet has it. */
const DOT = 12;

/** From the top of its card. */
export function outputTop(index: number, outputs: number): number {
  return outputs > 1 ? CARD_HEAD + (index + 0.5) * OUTPUT_ROW : CARD_HEAD / 2;
}

/** With its size and handles given, edges can be drawn to a card that is out of sight. */
function flowNode(node: Node, position: Point, selected: boolean): FlowNode {
  const size = { width: CARD_WIDTH, height: cardHeight(node.type) };
  const ports = outputsOf(node.type);
  // A faulty file may hold an edge out of End, which must be seen to be deleted.
  const outputs = (ports.length > 0 ? ports : [null]).map((id, index, { length }) => ({
    id,
    type: "source" as const,
    position: Position.Right,
    x: CARD_WIDTH - DOT / 2,
    y: outputTop(index, length) - DOT / 2,
    width: DOT,
    height: DOT,
  }));
  const input = {
    type: "target" as const,
    position: Position.Left,
    x: 0,
    y: CARD_HEAD / 2,
    height: 0,
  };
  return {
    id: node.id,
    type: "card",
    data: { type: node.type },
    ariaLabel: nameOf(node),
    domAttributes: { "aria-current": selected },
    handles: [input, ...outputs],
    measured: size,
    ...size,
    position,
    selected,
  };
}

function flowEdge(edge: Edge, experiment: Experiment, selection?: string): FlowEdge | undefined {
  const [from, to] = [findNode(edge.from, experiment), findNode(edge.to, experiment)];
  if (!from || !to) return undefined;
  const outputs = outputsOf(from.type);
  const id = edgeId(edge);
  return {
    id,
    type: loopReturns(experiment.edges).has(edge) ? "return" : "wire",
    source: edge.from,
    // A file may name an output that its node lacks, and that edge must be seen to be deleted.
    sourceHandle: outputs.includes(edge.port) ? edge.port : undefined,
    className: outputs.includes(edge.port) ? undefined : "wire-stray",
    target: edge.to,
    ariaLabel: `${nameOf(from)}${outputs.length > 1 ? `, ${edge.port},` : ""} to ${nameOf(to)}`,
    selected: id === selection,
  };
}

function showNodes(flow: ReactFlowStoreApi): void {
  const { experiment, selection } = useDocument.getState();
  const dragged = useDragged.getState().places;
  const shown = flow.nodesStore.getState();
  const nodes = experiment.nodes.map((node) => {
    const place = dragged?.get(node.id) ?? placeOf(node, experiment);
    const selected = selection.nodes.has(node.id);
    const old = shown.nodeLookup.get(node.id)?.internals.userNode;
    if (old?.data.type !== node.type) return flowNode(node, place, selected);
    if (old.selected !== selected) return flowNode(node, place, selected);
    const isStill = old.position.x === place.x && old.position.y === place.y;
    return isStill ? old : { ...old, position: place };
  });
  const isSame =
    nodes.length === shown.nodes.length && nodes.every((it, at) => it === shown.nodes[at]);
  if (!isSame) flow.optionsStore.getState().setNodes(nodes);
}

function showEdges(flow: ReactFlowStoreApi): void {
  const { experiment, selection } = useDocument.getState();
  const { edgeLookup } = flow.edgesStore.getState();
  const edges = experiment.edges.flatMap((edge) => {
    const fresh = flowEdge(edge, experiment, selection.edge);
    if (!fresh) return [];
    const old = edgeLookup.get(fresh.id);
    const keys = ["type", "selected", "ariaLabel", "sourceHandle"] as const;
    return old && keys.every((key) => old[key] === fresh[key]) ? old : fresh;
  });
  flow.optionsStore.getState().setEdges(edges);
}

/** Until what it returns is called. */
export function mirror(flow: ReactFlowStoreApi): () => void {
  // Measuring would overwrite the given handles, and find none on a card that is seen from afar.
  flow.optionsStore.setState({ updateNodeInternals: () => undefined });
  attachView(flow);
  showNodes(flow);
  showEdges(flow);
  showOpened();
  const stops = [
    useDocument.subscribe((now, before) => {
      showNodes(flow);
      const isRewired = now.experiment.edges !== before.experiment.edges;
      if (isRewired || now.selection.edge !== before.selection.edge) showEdges(flow);
      const { pending } = useCanvas.getState();
      if (pending && (now.isLocked || !findNode(pending.from))) setPending();
      if (now.opening !== before.opening) showOpened();
    }),
    useDragged.subscribe(() => showNodes(flow)),
    useAttention.subscribe(({ revealed, shift }, before) => {
      if (shift && shift !== before.shift) follow(shift);
      if (revealed && revealed !== before.revealed) showReadably(revealed.id);
    }),
    // What is in the middle stays there when a pane opens or is resized.
    flow.viewportStore.subscribe((now, before) => {
      const [x, y] = [(before.width - now.width) / 2, (before.height - now.height) / 2];
      const zoom = now.transform[2];
      if (x !== 0 || y !== 0) follow({ x: x / zoom, y: y / zoom });
    }),
    () => attachView(),
  ];
  return () => stops.forEach((stop) => stop());
}
