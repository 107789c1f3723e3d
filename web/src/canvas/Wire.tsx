import {
  BaseEdge,
  type EdgeProps,
  getBezierPath,
  getSmoothStepPath,
  useInternalNode,
} from "@xyflow/react";
import type { MouseEvent, ReactElement } from "react";
import { findEdge } from "../document/graph";
import { CARD_WIDTH, COLUMN } from "../document/layout";
import { offerNodes } from "./actions";
import "./Wire.css";

const GAP = COLUMN - CARD_WIDTH;
const CORNER = 10;
const ARROW = 8;

/** An edge that skips columns keeps to its own row, where no card is, and turns at its end. */
export function Wire(edge: EdgeProps): ReactElement {
  const { sourceX, sourceY, targetY } = edge;
  const targetX = edge.targetX - ARROW;
  const turn = targetX - sourceX > COLUMN ? targetX - GAP + ARROW : sourceX;
  const [curve, x, y] =
    targetX < sourceX
      ? getSmoothStepPath({ ...edge, targetX, borderRadius: CORNER })
      : getBezierPath({ ...edge, targetX, sourceX: turn });
  return (
    <>
      <BaseEdge path={`M${sourceX},${sourceY} L${curve.slice(1)}`} />
      <path className="wire-arrow" d={`M${targetX},${targetY - 4.5} v9 l${ARROW},-4.5 z`} />
      <Splice id={edge.id} x={x} y={y} />
    </>
  );
}

/** Back over the top of the body, and down into the loop. */
export function Return({ id, source, target, sourceX, sourceY }: EdgeProps): ReactElement | null {
  const [last, loop] = [useInternalNode(source)?.position, useInternalNode(target)?.position];
  if (!last || !loop) return null;
  const [right, top, end] = [sourceX + 16, Math.min(last.y, loop.y) - 28, loop.x + CARD_WIDTH / 3];
  const back = end < right ? -CORNER : CORNER;
  const path = `M${sourceX},${sourceY} H${right - CORNER} q${CORNER},0 ${CORNER},${-CORNER}
    V${top + CORNER} q0,${-CORNER} ${back},${-CORNER}
    H${end - back} q${back},0 ${back},${CORNER} V${loop.y - 4}`;
  return (
    <>
      <BaseEdge path={path} />
      <path className="wire-arrow" d={`M${end},${loop.y} l-4.5,${-ARROW} h9 z`} />
      <text className="wire-label" x={end + 12} y={top - 6}>
        next round
      </text>
      <Splice id={id} x={(right + end) / 2} y={top} />
    </>
  );
}

/** For the mouse. The keyboard selects the edge and presses A. */
function Splice({ id, x, y }: { id: string; x: number; y: number }): ReactElement {
  const offer = (event: MouseEvent): void => {
    event.stopPropagation();
    const within = findEdge(id);
    if (within) offerNodes({ within }, { x: event.clientX, y: event.clientY });
  };
  return (
    <g
      className="wire-splice"
      role="button"
      aria-label="Insert a node"
      transform={`translate(${x} ${y})`}
      onClick={offer}
    >
      <circle r={10} />
      <path d="M-4.5,0 h9 M0,-4.5 v9" />
    </g>
  );
}
