/** The types of node and their fields, as the engine describes them. */

import { create } from "zustand";
import type { Catalogue as Described, NodeType as Outline } from "../api/generated";

/** What a value may be: the generated `KeyOutline`, with the keys of all its variants. */
export interface Shape {
  type: "text" | "integer" | "number" | "boolean" | "choice" | "list" | "pairs" | "map" | "tagged";
  /** When the templates in a text are filled, if it takes any. */
  templated?: "params" | "start" | "step" | "reply" | null;
  min?: number;
  max?: number;
  /** Of a choice. */
  words?: string[];
  /** Of a list. */
  items?: Shape;
  /** Of pairs. */
  name?: Shape;
  value?: Shape;
  /** Of a map, and those that all kinds of a tagged map share. */
  fields?: Field[];
  /** The key that tells the kinds of a tagged map apart. */
  tag?: string;
  kinds?: { word: string; description: string; fields: Field[] }[];
}

export interface Field extends Shape {
  key: string;
  description: string;
  required: boolean;
  default?: unknown;
  /** What a new node gets. */
  fresh?: unknown;
  only_for?: string[];
}

export interface NodeType extends Omit<Outline, "fields"> {
  fields: Field[];
}

export interface Catalogue extends Pick<Described, "relay_presets" | "default_timeout_ms"> {
  nodes: NodeType[];
  /** The fields that are no type's own: `id`, `x`, `y`, `retry`, `repeat` and `load`. */
  settings: Field[];
}

export const useCatalogue = create<Catalogue>(() => ({
  nodes: [],
  settings: [],
  relay_presets: { udp: [], tcp: [] },
  default_timeout_ms: 0,
}));

export function nodeType(type: string, catalogue = useCatalogue.getState()): NodeType | undefined {
  return catalogue.nodes.find((it) => it.type === type);
}

export function useNodeType(type: string): NodeType | undefined {
  return useCatalogue((catalogue) => nodeType(type, catalogue));
}

/** Such as "HTTP request". */
export function labelOf(type: string): string {
  return nodeType(type)?.label ?? type;
}

export function outputsOf(type: string): string[] {
  return nodeType(type)?.outputs ?? [];
}
