/** What React Flow reports of the mouse, turned into changes. */

import type { ReactFlowProps } from "@xyflow/react";
import { CARD_HEAD } from "../document/layout";
import { select, useDocument } from "../document/store";
import type { Point } from "../document/types";
import { connect, moveTo, offerNodes } from "./actions";
import { setPending, useCanvas, useDragged } from "./store";
import { bringIntoView, canvasPoint, edgeAround, nodeAround } from "./view";

/** Of a card whose input is to be at this point of the window. */
function cornerAt(point: Point): Point {
  const { x, y } = canvasPoint(point);
  return { x, y: y - CARD_HEAD / 2 };
}

function isEmptyCanvas(element: EventTarget | null): boolean {
  return element instanceof Element && element.matches(".react-flow__pane");
}

export const GESTURES = {
  onNodesChange(changes) {
    const selected = new Set(useDocument.getState().selection.nodes);
    const places = new Map<string, Point>();
    let [isReselected, isDropped] = [false, false];
    for (const change of changes) {
      if (change.type === "select") {
        selected[change.selected ? "add" : "delete"](change.id);
        isReselected = true;
      } else if (change.type === "position" && change.position) {
        places.set(change.id, change.position);
        isDropped = !change.dragging;
      }
    }
    if (isReselected) select(selected);
    if (places.size === 0) return;
    if (isDropped) moveTo(places);
    useDragged.setState({ places: isDropped ? undefined : places });
  },

  onEdgeClick: (_, edge) => select([], edge.id),

  onNodeClick(_, node) {
    const { pending } = useCanvas.getState();
    if (pending) connect(pending, node.id);
  },

  onPaneClick() {
    select([]);
    setPending();
  },

  onDoubleClick({ target, clientX: x, clientY: y }) {
    if (isEmptyCanvas(target)) offerNodes({ at: cornerAt({ x, y }) }, { x, y });
  },

  /** An edge may be dropped on any part of a card. */
  onConnectEnd(event, { fromHandle, toNode }) {
    const pointer = "changedTouches" in event ? event.changedTouches[0] : event;
    if (!fromHandle?.id || !pointer) return;
    const output = { from: fromHandle.nodeId, port: fromHandle.id };
    const near = { x: pointer.clientX, y: pointer.clientY };
    const under = document.elementFromPoint(near.x, near.y);
    const to = nodeAround(under) ?? toNode?.id;
    if (to !== undefined) connect(output, to);
    else if (isEmptyCanvas(under)) offerNodes({ output, at: cornerAt(near) }, near);
  },

  onFocus({ target }) {
    const id = nodeAround(target) ?? edgeAround(target)?.from;
    if (id !== undefined && target.matches(":focus-visible")) bringIntoView(id);
  },
} satisfies ReactFlowProps;
