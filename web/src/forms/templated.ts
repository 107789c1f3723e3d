import type { Shape } from "../document/catalogue";
import type { Path } from "./editing";
import { inOrder, type Look, lookOf } from "./looks/look";
import { asList, asMap, asPairs, asText, fieldsOf } from "./values";

export interface Templated {
  path: Path;
  label: string;
}

/** The texts with a template in them, but for an emulator's replies, which need a request. */
export function templatedIn(
  shape: Shape,
  look: Look,
  value: unknown,
  path: Path = [],
): Templated[] {
  if (value == null) return [];
  if (shape.type === "text") {
    const isFilled = shape.templated && shape.templated !== "reply" && asText(value).includes("{{");
    return isFilled ? [{ path, label: look.label }] : [];
  }
  if (shape.type === "map" || shape.type === "tagged") {
    const map = asMap(value);
    return inOrder(fieldsOf(shape, map), look.fields).flatMap((field) =>
      templatedIn(field, lookOf(look.fields, field.key), map[field.key], [...path, field.key]),
    );
  }
  const { items, name, value: side } = shape;
  return (name ? asPairs(value) : asList(value)).flatMap((item, index) => {
    const label = `${look.item ?? look.label} ${index + 1}`;
    const at = [...path, index];
    if (items) {
      const found = templatedIn(items, { label, fields: look.fields }, item, at);
      return look.summary ? found : found.map((it) => ({ ...it, label }));
    }
    return [name, side].flatMap((part, place) =>
      part ? templatedIn(part, { label }, asList(item)[place], [...at, place]) : [],
    );
  });
}
