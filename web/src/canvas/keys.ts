/** The editor's keys. A field keeps all of its own, but for Esc and Ctrl+Enter. */

import { flushSync } from "react-dom";
import { edgeId } from "../document/graph";
import { redo, select, undo, useDocument } from "../document/store";
import { leaveMode, useLayout } from "../shell/layout";
import { tryNode } from "../trying/store";
import {
  connect,
  copySelection,
  duplicate,
  nudge,
  offerNodes,
  paste,
  removeSelection,
  selectAll,
  selectedNodes,
} from "./actions";
import { openMenu, setPending, useCanvas } from "./store";
import {
  canvasElement,
  edgeAround,
  fitAll,
  focusCanvas,
  focusNode,
  nodeAround,
  zoomBy,
  zoomTo,
} from "./view";

const IS_MAC = /Mac|iPhone|iPad/.test(navigator.userAgent);
export const MODIFIER = IS_MAC ? "Cmd" : "Ctrl";
export const ZOOM_STEP = 1.25;

type Bindings = Record<string, () => void>;

const IN_FIELDS_TOO: Bindings = {
  "mod+enter": () => {
    const [only, ...others] = selectedNodes();
    if (only && others.length === 0) tryNode(only.id);
  },
};

const OUTSIDE_FIELDS: Bindings = {
  a: () => offerNodes(),
  "mod+z": undo,
  "mod+shift+z": redo,
  "mod+y": redo,
  "mod+f": () => openMenu({ kind: "find" }),
  "mod+0": fitAll,
  "mod+1": () => zoomTo(1),
  "?": () => openMenu({ kind: "keys" }),
};

const DIRECTIONS = { left: [-1, 0], right: [1, 0], up: [0, -1], down: [0, 1] } as const;

/** Lists, tabs and dividers have their own uses for these. */
const ON_CANVAS: Bindings = {
  "mod+a": selectAll,
  "mod+d": duplicate,
  delete: removeSelection,
  backspace: removeSelection,
  "+": () => zoomBy(ZOOM_STEP),
  "-": () => zoomBy(1 / ZOOM_STEP),
  ...Object.fromEntries(
    Object.entries(DIRECTIONS).flatMap(([name, [x, y]]) => [
      [`arrow${name}`, () => nudge(5 * x, 5 * y)],
      [`shift+arrow${name}`, () => nudge(20 * x, 20 * y)],
    ]),
  ),
};

/** Such as `mod+shift+z`. Digits, and letters of other alphabets, go by their place on the keyboard. */
function chordOf(event: KeyboardEvent): string | undefined {
  if (event.altKey || (IS_MAC ? event.ctrlKey : event.metaKey)) return undefined;
  const isHeld = IS_MAC ? event.metaKey : event.ctrlKey;
  const isPlaced = /^[^ -~]$/.test(event.key) || (isHeld && event.code.startsWith("Digit"));
  const key = (isPlaced ? event.code.replace(/^(Key|Digit)/, "") : event.key).toLowerCase();
  const isShifted = event.shiftKey && /^[a-z]/.test(key);
  return `${isHeld ? "mod+" : ""}${isShifted ? "shift+" : ""}${key}`;
}

function isField(element: Element): boolean {
  const typed = "input:not([type=checkbox], [type=radio]), textarea, select, [contenteditable]";
  return element.closest(typed) !== null;
}

function isOnCanvas(element: Element): boolean {
  return element === document.body || element.closest(".canvas") !== null;
}

/** The element that the event is for, unless another part of the page has a claim to it. */
function targetOf(event: Event): Element | undefined {
  const isCovered = document.querySelector("dialog[open], :popover-open") !== null;
  if (event.defaultPrevented || isCovered || !canvasElement()?.checkVisibility()) return undefined;
  return document.activeElement ?? document.body;
}

function escape(target: Element): void {
  const { pending } = useCanvas.getState();
  const { nodes, edge } = useDocument.getState().selection;
  const [first] = selectedNodes();
  if (isField(target)) {
    focusCanvas();
    if (first) focusNode(first.id);
  } else if (pending) setPending();
  else if (edge !== undefined || nodes.size > 1) select([]);
  else leaveMode();
}

/** Enter or Space, on a card or an edge. */
function activation(target: Element, toggles: boolean): (() => void) | undefined {
  const edge = edgeAround(target);
  if (edge) return () => select([], edgeId(edge));
  const id = nodeAround(target);
  if (id === undefined) return undefined;
  return () => {
    const { pending } = useCanvas.getState();
    const nodes = new Set(useDocument.getState().selection.nodes);
    if (pending) connect(pending, id);
    else if (toggles) select(nodes.delete(id) ? nodes : nodes.add(id));
    else if (nodes.size === 1 && nodes.has(id)) focusProperties();
    else select([id]);
  };
}

function focusProperties(): void {
  flushSync(() => useLayout.setState({ isFocused: false }));
  const field = ".properties-body :is(input, select, textarea):enabled";
  document.querySelector<HTMLElement>(field)?.focus();
}

function actionFor(chord: string, target: Element): (() => void) | undefined {
  if (chord === "escape") return () => escape(target);
  if (isField(target)) return IN_FIELDS_TOO[chord];
  const general = IN_FIELDS_TOO[chord] ?? OUTSIDE_FIELDS[chord];
  if (general || !isOnCanvas(target)) return general;
  if (["enter", " ", "shift+enter"].includes(chord))
    return activation(target, chord === "shift+enter");
  return ON_CANVAS[chord];
}

function onKeyDown(event: KeyboardEvent): void {
  // A browser that fills in a form sends these events without a key.
  if (event.isComposing || !event.key) return;
  const [target, chord] = [targetOf(event), chordOf(event)];
  const action = target && chord && actionFor(chord, target);
  if (!action) return;
  event.preventDefault();
  action();
}

/** The clipboard's own events need no permission, and also come from the browser's Edit menu. */
function onClipboard(event: ClipboardEvent): void {
  const target = targetOf(event);
  if (!target || !isOnCanvas(target) || !event.clipboardData) return;
  if (event.type === "paste") return void paste(event.clipboardData.getData("text/plain"));
  if (target === document.body && getSelection()?.toString()) return;
  const text = copySelection();
  if (text === undefined) return;
  event.clipboardData.setData("text/plain", text);
  event.preventDefault();
  if (event.type === "cut") removeSelection();
}

/** Until what it returns is called. */
export function listenForKeys(): () => void {
  const listening = new AbortController();
  const { signal } = listening;
  addEventListener("keydown", onKeyDown, { signal });
  for (const type of ["copy", "cut", "paste"] as const) {
    document.addEventListener(type, onClipboard, { signal });
  }
  return () => listening.abort();
}
