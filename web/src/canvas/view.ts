/** Which part of the canvas is seen, and where on it the keyboard's focus is. */

import { getViewportForBounds, type ReactFlowStoreApi } from "@xyflow/react";
import { current, findEdge, findNode } from "../document/graph";
import { boxAround } from "../document/layout";
import type { Edge, Point } from "../document/types";

export const LEAST_ZOOM = 0.15;
export const MOST_ZOOM = 2;
const READABLE_ZOOM = 0.6;
/** Clears the toolbars that float over the canvas. */
const MARGIN = { x: 32, y: 60 };

let flow: ReactFlowStoreApi | undefined;

export function attachView(store?: ReactFlowStoreApi): void {
  flow = store;
}

function seen(): { x: number; y: number; zoom: number; width: number; height: number } {
  const { transform = [0, 0, 1], width = 0, height = 0 } = flow?.viewportStore.getState() ?? {};
  const [x = 0, y = 0, zoom = 1] = transform;
  return { x, y, zoom, width, height };
}

function look(x: number, y: number, zoom: number): void {
  void flow?.optionsStore.getState().panZoom?.setViewport({ x, y, zoom });
}

export function fitAll(): void {
  const { width, height } = seen();
  if (current().nodes.length === 0 || width === 0) return;
  const padding = { x: `${MARGIN.x}px`, y: `${MARGIN.y}px` } as const;
  const view = getViewportForBounds(
    boxAround(current().nodes, current()),
    width,
    height,
    LEAST_ZOOM,
    1,
    padding,
  );
  look(view.x, view.y, view.zoom);
}

/** All of it if it can then be read, else its beginning. */
export function showOpened(): void {
  fitAll();
  const start = current().nodes.find((node) => node.type === "start");
  if (start && seen().zoom < READABLE_ZOOM) showReadably(start.id);
}

/** About the middle of the canvas. */
export function zoomTo(wish: number): void {
  const { x, y, zoom, width, height } = seen();
  const next = Math.min(Math.max(wish, LEAST_ZOOM), MOST_ZOOM);
  const scale = next / zoom;
  look(width / 2 - (width / 2 - x) * scale, height / 2 - (height / 2 - y) * scale, next);
}

export function zoomBy(factor: number): void {
  zoomTo(seen().zoom * factor);
}

/** Keeps in their place on the screen nodes that have all moved. */
export function follow(shift: Point): void {
  const { x, y, zoom } = seen();
  look(x - shift.x * zoom, y - shift.y * zoom, zoom);
}

export function showReadably(id: string): void {
  if (seen().zoom < READABLE_ZOOM) zoomTo(READABLE_ZOOM);
  bringIntoView(id);
}

/** Pans no further than it must. */
export function bringIntoView(id: string): void {
  const node = findNode(id);
  if (!node) return;
  const view = seen();
  const card = boxAround([node], current());
  const pan = (axis: "x" | "y", size: "width" | "height"): number => {
    const least = MARGIN[axis] - card[axis] * view.zoom;
    const most = view[size] - MARGIN[axis] - (card[axis] + card[size]) * view.zoom;
    return Math.max(least, Math.min(view[axis], most));
  };
  look(pan("x", "width"), pan("y", "height"), view.zoom);
}

/** From a point of the window. */
export function canvasPoint(point: Point): Point {
  const { x, y, zoom } = seen();
  const { left = 0, top = 0 } = canvasElement()?.getBoundingClientRect() ?? {};
  return { x: (point.x - left - x) / zoom, y: (point.y - top - y) / zoom };
}

export function canvasElement(): HTMLElement | undefined {
  return flow?.optionsStore.getState().domNode ?? undefined;
}

export function focusCanvas(): void {
  canvasElement()?.focus({ preventScroll: true });
}

/** Once it has been drawn. */
export function focusNode(id: string): void {
  requestAnimationFrame(() => {
    const card = `.react-flow__node[data-id="${CSS.escape(id)}"]`;
    canvasElement()?.querySelector<HTMLElement>(card)?.focus({ preventScroll: true });
  });
}

/** The edge that the element is a part of. */
export function edgeAround(element: Element): Edge | undefined {
  const id = element.closest<SVGElement>(".react-flow__edge")?.dataset.id;
  return id === undefined ? undefined : findEdge(id);
}

/** The id of the node that the element is a part of. */
export function nodeAround(element: EventTarget | null): string | undefined {
  if (!(element instanceof Element)) return undefined;
  return element.closest<HTMLElement>(".react-flow__node")?.dataset.id;
}
