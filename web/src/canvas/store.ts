/** What is going on on the canvas, and is no part of the experiment. */

import { create } from "zustand";
import type { Spot } from "../document/adding";
import type { Output, Point } from "../document/types";

/** `near` is a point of the window. */
export type Menu = { near?: Point } & (
  { kind: "add"; spot: Spot } | { kind: "find" | "problems" | "keys" }
);

interface CanvasState {
  menu?: Menu;
  /** The output of an edge that has been begun by a click or a key. */
  pending?: Output;
}

export const useCanvas = create<CanvasState>(() => ({}));

/**
 * Where the nodes are that are being dragged. The experiment learns it when they are dropped. It is
 * apart from `useCanvas`, to which every card listens.
 */
export const useDragged = create<{ places?: ReadonlyMap<string, Point> }>(() => ({}));

export function openMenu(menu: Menu): void {
  useCanvas.setState({ menu });
}

export function closeMenu(): void {
  useCanvas.setState({ menu: undefined });
}

export function setPending(pending?: Output): void {
  useCanvas.setState({ pending });
}

/** Where the menu of a button goes. */
export function below(button: Element): Point {
  const { left, bottom } = button.getBoundingClientRect();
  return { x: left, y: bottom + 8 };
}
