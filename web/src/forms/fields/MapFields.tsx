/** The fields of a map, which may be maps and lists in turn. */

import { type ReactElement, use, useId, useState } from "react";
import { RateCurve } from "../../run/RateCurve";
import { Field } from "../../ui/Field";
import { Choice } from "../controls/Choice";
import { Fold } from "../controls/Fold";
import { pathText } from "../editing";
import { inOrder, lookOf } from "../looks/look";
import { impairAlike, presetsOf } from "../looks/relay";
import { Prose } from "../Prose";
import { asMap, asText, type Entries, fieldsOf, freshValue, isOptionalMap } from "../values";
import { selectorOf, switched } from "../values";
import { FormContext, helpOf, isFaulty, type Slot, tooltipOf, useWrite } from "./form";
import { ListField } from "./ListField";
import { ValueField } from "./ValueField";

export function MapFields({ slot }: { slot: Slot }): ReactElement {
  const { path, shape, look } = slot;
  const form = use(FormContext);
  const write = useWrite(path);
  /** The map as it last was under each word, so that looking at another kind loses nothing. */
  const [earlier, setEarlier] = useState<Record<string, Entries>>({});
  const map = asMap(slot.value ?? shape.default);
  const selector = selectorOf(shape);

  function switchTo(word: string): void {
    setEarlier({ ...earlier, [asText(map[selector ?? ""])]: map });
    write(switched(shape, look, map, word, earlier[word]));
  }

  const hasProblem = (it: Slot): boolean => isFaulty(form.faults, it.path);
  const slots = inOrder(fieldsOf(shape, map), look.fields)
    .map((field) => ({
      path: [...path, field.key],
      shape: field,
      look: lookOf(look.fields, field.key),
      value: map[field.key],
    }))
    .filter((it) => (it.look.when?.(map, form) ?? true) || hasProblem(it));
  const sections = slots.filter((it) => isOptionalMap(it.shape));
  const rare = slots.filter((it) => it.look.rare);
  const usual = slots.filter((it) => !sections.includes(it) && !rare.includes(it));
  const show = (it: (typeof slots)[number]): ReactElement => (
    <AnyField
      key={it.shape.key}
      slot={it}
      onChoose={it.shape.key === selector ? switchTo : undefined}
    />
  );
  return (
    <div className="form-grid">
      {look.extra === "presets" && <Presets slot={slot} />}
      {usual.map(show)}
      {look.extra === "curve" && <RateCurve nodeId={form.nodeId} />}
      {rare.length > 0 && (
        <Fold
          summary="More options"
          startsOpen={rare.some(isSet)}
          hasProblem={rare.some(hasProblem)}
        >
          <div className="form-grid">{rare.map(show)}</div>
        </Fold>
      )}
      {sections.map((it) => (
        <Section key={it.shape.key} slot={it} />
      ))}
    </div>
  );
}

function isSet({ value, shape }: Slot): boolean {
  return value != null && JSON.stringify(value) !== JSON.stringify(shape.default);
}

export function AnyField(props: { slot: Slot; onChoose?: (word: string) => void }): ReactElement {
  const { type, items } = props.slot.shape;
  if (type === "map" || type === "tagged") return <MapFields slot={props.slot} />;
  const hasRows = type === "pairs" || (type === "list" && items?.type !== "integer");
  return hasRows ? <ListField slot={props.slot} /> : <ValueField {...props} />;
}

/** A map that is switched on and off. Switched on again, it is as it was. */
function Section({ slot }: { slot: Slot }): ReactElement {
  const { path, shape, look, value } = slot;
  const { faults } = use(FormContext);
  const write = useWrite(path);
  const [earlier, setEarlier] = useState<unknown>();
  const id = useId();
  const isOn = value != null;

  function toggle(): void {
    if (isOn) setEarlier(value);
    write(isOn ? undefined : (earlier ?? freshValue(shape, look)));
  }

  return (
    <div className="form-section" role="group" aria-labelledby={id} data-path={pathText(path)}>
      <label className="row" title={tooltipOf(slot)}>
        <span id={id} className="grow">
          {look.label}
        </span>
        <input
          type="checkbox"
          role="switch"
          checked={isOn}
          aria-invalid={faults.includes(pathText(path)) || undefined}
          onChange={toggle}
        />
      </label>
      {path.length === 1 && (
        <p className="form-help">
          <Prose text={helpOf(slot)} />
        </p>
      )}
      {isOn && <MapFields slot={slot} />}
    </div>
  );
}

function Presets({ slot: { path, value } }: { slot: Slot }): ReactElement {
  const presets = presetsOf(use(FormContext).transport);
  const write = useWrite(path);
  const chosen = presets.find((it) => impairAlike(it.profile, asMap(value)));
  return (
    <div className="form-field" style={{ gridColumn: "span 6" }}>
      <Field label="Preset">
        {(input) => (
          <Choice
            {...input}
            value={chosen?.label ?? "Custom"}
            options={presets.map(({ label }) => [label, label])}
            onChoose={(label) => write(presets.find((it) => it.label === label)?.profile)}
          />
        )}
      </Field>
    </div>
  );
}
