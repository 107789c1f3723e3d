/** How fields are presented. What they may hold is for the catalogue to say. */

import type { Entries } from "../values";

/** What decides, besides its neighbours, whether a field matters. */
export interface Setting {
  nodeType: string;
  /** Of the relay that the node is or changes. */
  transport: string;
}

export interface Look {
  label: string;
  /** Twelfths of the pane's width. By default, all. */
  span?: number;
  /** Folded away until it is wanted. */
  rare?: boolean;
  /** Whether it has any effect, given the map that it is in. */
  when?: (map: Entries, setting: Setting) => boolean;
  /** What a required field begins with, where the catalogue has no wish. */
  start?: unknown;
  placeholder?: string;
  /** Instead of the catalogue's description, where that speaks of the file's words. */
  help?: string;
  /** Keys that end in `_ms` have theirs. With `%`, 0.5 is shown as 50. */
  unit?: string;
  /** The wording of a choice. A number that has some is chosen too. */
  words?: Record<string, string>;
  /** Common values of a text. */
  offers?: string[];
  control?: "lines" | "stream" | "reference";
  /** Of a map, or of the maps in a list, in the order shown. */
  fields?: Looks;
  /** Of a list: what one item is called. */
  item?: string;
  /** Of a list whose order has an effect. */
  ordered?: boolean;
  /** Of a list whose items are too large for a row: an item in a line, for when it is folded. */
  summary?: (item: Entries) => string;
  /** What the map has besides its fields. */
  extra?: "presets" | "curve";
}

export type Looks = Record<string, Look>;

/** A field that has no look is still shown, under its key. */
export function lookOf(looks: Looks | undefined, key: string): Look {
  const words = key.replace(/_ms$/, "").replaceAll("_", " ");
  return looks?.[key] ?? { label: capitalised(words) };
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function inOrder<T extends { key: string }>(fields: T[], looks: Looks = {}): T[] {
  const keys = Object.keys(looks);
  const rank = ({ key }: T): number => (key in looks ? keys.indexOf(key) : keys.length);
  return fields.toSorted((a, b) => rank(a) - rank(b));
}
