import { type KeyboardEvent, type PointerEvent, type ReactElement, useRef } from "react";

const KEY_STEP = 20;

interface Props {
  label: string;
  /** Which edge of its pane it is. */
  edge: "left" | "top";
  /** Of the pane, in pixels, like `least` and `most`. */
  size: number;
  least: number;
  most: number;
  onResize: (size: number) => void;
}

/** The edge of a pane, which is dragged or moved with the arrow keys. */
export function Splitter({ label, edge, size, least, most, onResize }: Props): ReactElement {
  const farEdge = useRef(0);
  const along = (event: PointerEvent): number => (edge === "left" ? event.clientX : event.clientY);
  const resize = (to: number): void => onResize(Math.round(Math.max(least, Math.min(most, to))));

  function grab(event: PointerEvent<HTMLElement>): void {
    event.preventDefault();
    event.currentTarget.setPointerCapture(event.pointerId);
    farEdge.current = along(event) + Math.min(size, most);
  }

  function drag(event: PointerEvent<HTMLElement>): void {
    if (event.currentTarget.hasPointerCapture(event.pointerId)) {
      resize(farEdge.current - along(event));
    }
  }

  function nudge(event: KeyboardEvent): void {
    const step = { ArrowLeft: 1, ArrowUp: 1, ArrowRight: -1, ArrowDown: -1 }[event.key];
    if (!step) return;
    event.stopPropagation();
    resize(size + step * KEY_STEP);
  }

  return (
    <div
      className="splitter"
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation={edge === "left" ? "vertical" : "horizontal"}
      aria-valuenow={size}
      aria-valuemin={least}
      aria-valuemax={most}
      onPointerDown={grab}
      onPointerMove={drag}
      onKeyDown={nudge}
    />
  );
}
