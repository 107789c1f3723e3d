/** What the canvas's keys, buttons and gestures do to the experiment. */

import { invoke, problemOf } from "../api/invoke";
import type { Spot } from "../document/adding";
import { current, findEdge } from "../document/graph";
import { arranged, placeOf } from "../document/layout";
import { addNode, refuse, reshape, revealNode } from "../document/operations";
import { clipboardText, type Fragment, fragmentOf, withFragment } from "../document/pasting";
import { select, useDocument } from "../document/store";
import type { Experiment, Node, Output, Point } from "../document/types";
import { objectionTo, withoutEdge, withoutNodes } from "../document/wiring";
import { openMenu, setPending, useCanvas } from "./store";
import { bringIntoView, fitAll, focusCanvas, focusNode } from "./view";

export function selectedNodes(): Node[] {
  const { experiment, selection } = useDocument.getState();
  return experiment.nodes.filter((node) => selection.nodes.has(node.id));
}

export function selectAll(): void {
  select(current().nodes.map((node) => node.id));
}

/** On the edge that is begun or selected, else after the selection, else before End. */
function spotForNewNode(): Spot {
  const { experiment, selection } = useDocument.getState();
  const output = useCanvas.getState().pending;
  if (output) return { output };
  const within = findEdge(selection.edge);
  if (within) return { within };
  const last = selectedNodes().at(-1) ?? experiment.nodes.find((node) => node.type === "end");
  return last ? { after: last.id } : { at: { x: 0, y: 0 } };
}

export function offerNodes(spot = spotForNewNode(), near?: Point): void {
  setPending();
  if (!useDocument.getState().isLocked) openMenu({ kind: "add", spot, near });
}

export function add(type: string, spot: Spot): void {
  const id = addNode(type, spot);
  if (id !== undefined) goTo(id);
}

export function goTo(id: string): void {
  revealNode(id);
  focusNode(id);
}

export function connect({ from, port }: Output, to: string): void {
  setPending();
  const edge = { from, to, port };
  const objection = objectionTo(edge, current());
  if (objection) refuse(objection);
  else reshape((it) => ({ ...it, edges: [...it.edges, edge] }));
}

export function removeSelection(): void {
  const { nodes, edge } = useDocument.getState().selection;
  if (edge === undefined && selectedNodes().length === 0) return;
  if (edge === undefined && selectedFragment().nodes.length === 0) {
    return refuse("Start and End cannot be deleted.");
  }
  if (reshape((it) => (edge === undefined ? withoutNodes(it, nodes) : withoutEdge(it, edge)))) {
    select([]);
    setPending();
    focusCanvas();
  }
}

export function moveTo(places: ReadonlyMap<string, Point>, gesture?: string): void {
  reshape((experiment) => {
    const nodes = experiment.nodes.map((node) => {
      const place = places.get(node.id);
      if (!place) return node;
      const [x, y] = [Math.round(place.x), Math.round(place.y)];
      return x === node.x && y === node.y ? node : { ...node, x, y };
    });
    const isMoved = nodes.some((node, index) => node !== experiment.nodes[index]);
    return isMoved ? { ...experiment, nodes } : experiment;
  }, gesture);
}

export function nudge(right: number, down: number): void {
  const moved = (node: Node): [string, Point] => {
    const { x, y } = placeOf(node, current());
    return [node.id, { x: x + right, y: y + down }];
  };
  const nodes = selectedNodes();
  moveTo(new Map(nodes.map(moved)), "nudge");
  if (nodes[0]) bringIntoView(nodes[0].id);
}

export function arrange(): void {
  moveTo(arranged(current()));
  fitAll();
}

function selectedFragment(): Fragment {
  const { experiment, selection } = useDocument.getState();
  return fragmentOf(experiment, selection.nodes);
}

/** For the clipboard, if anything that can be copied is selected. */
export function copySelection(): string | undefined {
  const fragment = selectedFragment();
  if (fragment.nodes.length > 0) return clipboardText(current(), fragment);
  if (selectedNodes().length > 0) refuse("Start and End cannot be copied.");
  return undefined;
}

export function duplicate(): void {
  if (copySelection() !== undefined) insert(selectedFragment());
}

/** Anything may be on a clipboard, so the engine reads it. */
export async function paste(text: string): Promise<void> {
  if (!text.includes("nodes")) return refuse("The clipboard holds no nodes.");
  try {
    const source = (await invoke("experiment_parse", { text })) as Experiment;
    insert(fragmentOf(source, { has: () => true }));
  } catch (error) {
    refuse(`Nothing was pasted: ${problemOf(error).message}`);
  }
}

function insert(fragment: Fragment): void {
  if (!reshape((it) => withFragment(it, fragment))) return;
  const ids = current()
    .nodes.slice(-fragment.nodes.length)
    .map((node) => node.id);
  if (ids[0] !== undefined) goTo(ids[0]);
  select(ids);
}
