/** Values of the shapes that the catalogue describes: reading them, and making new ones. */

import type { Field, Shape } from "../document/catalogue";
import { type Look, lookOf } from "./looks/look";

export type Entries = Record<string, unknown>;

export function asMap(value: unknown): Entries {
  return typeof value === "object" && value !== null ? (value as Entries) : {};
}

export function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asText(value: unknown): string {
  return String(value ?? "");
}

/** A file may also write pairs as a map. */
export function asPairs(value: unknown): unknown[] {
  return Array.isArray(value) ? value : Object.entries(asMap(value));
}

/** The key whose word decides which other keys the map has. */
export function selectorOf({ tag, fields = [] }: Shape): string | undefined {
  return tag ?? (fields.some((field) => field.only_for?.length) ? fields[0]?.key : undefined);
}

/** Those that this map can have as it stands, its tag among them. */
export function fieldsOf(shape: Shape, map: Entries): Field[] {
  const { tag, kinds = [], fields = [] } = shape;
  const word = asText(map[selectorOf(shape) ?? ""]);
  if (tag === undefined) return fields.filter((it) => it.only_for?.includes(word) ?? true);
  const kind = kinds.find((it) => it.word === word);
  const words = kinds.map((it) => it.word);
  const description = kind?.description ?? "";
  const choice: Field = { key: tag, type: "choice", words, description, required: true };
  return [choice, ...fields, ...(kind?.fields ?? [])];
}

/** A map that is either there or not, such as `retry`. */
export function isOptionalMap(field: Field): boolean {
  return field.type === "map" && !field.required && field.default === undefined;
}

export function freshValue(shape: Shape & Partial<Field>, look: Look): unknown {
  const given = shape.fresh ?? shape.default ?? look.start;
  if (shape.type === "map" || shape.type === "tagged") return completed(shape, look, asMap(given));
  if (given !== undefined) return given;
  switch (shape.type) {
    case "text":
      return "";
    case "boolean":
      return false;
    case "choice":
      return shape.words?.[0];
    case "integer":
    case "number":
      return Math.max(0, shape.min ?? 0);
    default:
      return Array.from({ length: shape.min ?? 0 }, () => freshItem(shape, look));
  }
}

export function freshItem({ items }: Shape, look: Look): unknown {
  return items ? freshValue(items, { label: look.label, fields: look.fields }) : ["", ""];
}

/** With every key that it needs or that has a default. */
function completed(shape: Shape, look: Look, map: Entries): Entries {
  const lacking = fieldsOf(shape, map).find(
    (it) => !(it.key in map) && (it.required || it.default !== undefined),
  );
  if (!lacking) return map;
  const value = freshValue(lacking, lookOf(look.fields, lacking.key));
  return completed(shape, look, { ...map, [lacking.key]: value });
}

/**
 * The map as another kind. It keeps what both kinds can hold, and takes the rest from `earlier`:
 * the map as it was when it last had that kind.
 */
export function switched(
  shape: Shape,
  look: Look,
  map: Entries,
  word: string,
  earlier: Entries = {},
): Entries {
  const before = fieldsOf(shape, map);
  const next: Entries = { [selectorOf(shape) ?? ""]: word };
  for (const field of fieldsOf(shape, next)) {
    const { key } = field;
    if (key in next) continue;
    const old = before.find((it) => it.key === key);
    const isAlike = JSON.stringify(old) === JSON.stringify(field);
    const value = isAlike ? map[key] : (earlier[key] ?? converted(map[key], field));
    if (value !== undefined) next[key] = value;
  }
  return completed(shape, look, next);
}

function converted(value: unknown, { type }: Shape): unknown {
  if (typeof value !== "number") return undefined;
  if (type === "text") return String(value);
  const fits = type === "number" || (type === "integer" && Number.isSafeInteger(value));
  return fits ? value : undefined;
}
