/** A field that is one control. */

import { type ReactElement, use } from "react";
import { useShallow } from "zustand/react/shallow";
import { invoke } from "../../api/invoke";
import { labelOf } from "../../document/catalogue";
import { current, findNode } from "../../document/graph";
import { referencesOf } from "../../document/references";
import { useDocument } from "../../document/store";
import { Field } from "../../ui/Field";
import { Choice } from "../controls/Choice";
import { NumberInput } from "../controls/NumberInput";
import { ParsedInput } from "../controls/ParsedInput";
import { TextInput } from "../controls/TextInput";
import { pathText } from "../editing";
import { type Notation, numberText, typedSeries } from "../numbers";
import { Prose } from "../Prose";
import { asList, asText } from "../values";
import { FormContext, helpOf, isFaulty, type Slot, tooltipOf, useWrite } from "./form";

/** A shorter description only says the label again. */
const TELLING_LENGTH = 30;

interface Props {
  slot: Slot;
  /** Instead of writing the value. */
  onChoose?: (word: string) => void;
}

interface ControlProps extends Props {
  input: { id: string; "aria-describedby"?: string; "aria-invalid"?: true };
}

export function ValueField({ slot, onChoose }: Props): ReactElement {
  const { path, shape, look } = slot;
  const { faults } = use(FormContext);
  const help = look.control === "reference" ? "" : helpOf(slot);
  const span = look.span ?? 12;
  const isTelling = span === 12 && shape.type !== "choice" && help.length > TELLING_LENGTH;
  const invalid = isFaulty(faults, path) || undefined;
  return (
    <div
      className="form-field"
      style={{ gridColumn: `span ${span}` }}
      title={isTelling ? undefined : tooltipOf(slot)}
      data-path={pathText(path)}
      data-check={shape.type === "boolean" && !shape.required}
      data-telling={isTelling}
    >
      <Field label={look.label} hint={help && <Prose text={help} />}>
        {(input) => (
          <Control slot={slot} onChoose={onChoose} input={{ ...input, "aria-invalid": invalid }} />
        )}
      </Field>
      {look.control === "stream" && <LineEnding slot={slot} />}
    </div>
  );
}

function Control(props: ControlProps): ReactElement {
  const { shape, look } = props.slot;
  if (look.control === "reference") return <Reference {...props} />;
  if (shape.type === "choice" || look.words) return <Words {...props} />;
  if (shape.type === "text") return <Text {...props} />;
  if (shape.type === "boolean") return shape.required ? <Truth {...props} /> : <Check {...props} />;
  return shape.type === "list" ? <Series {...props} /> : <Amount {...props} />;
}

function Text({ slot: { path, shape, look, value }, input }: ControlProps): ReactElement {
  const { nodeId } = use(FormContext);
  const write = useWrite(path);
  const filled = shape.templated;
  const isOptional = shape.required === false && typeof shape.default !== "string";
  return (
    <TextInput
      {...input}
      value={asText(value ?? shape.default)}
      multiline={look.control === "lines" || look.control === "stream"}
      placeholder={look.placeholder}
      offers={look.offers}
      onText={(text) => write(text === "" && isOptional ? shape.default : text, true)}
      suggest={
        filled
          ? () => invoke("experiment_suggest", { document: current(), nodeId, filled })
          : undefined
      }
    />
  );
}

function Amount({ slot, input }: ControlProps): ReactElement {
  const { path, shape, look, value } = slot;
  const write = useWrite(path);
  const whole = shape.type === "integer";
  // Of the whole numbers, only an OSC argument can be negative or beyond 2^53.
  const isFree = !whole || path.at(-1) === "value";
  const notation: Notation = {
    whole,
    signed: isFree,
    long: isFree,
    shift: look.unit === "%" ? 2 : 0,
  };
  return (
    <NumberInput
      {...input}
      value={value}
      notation={notation}
      title={withRange(slot, notation)}
      optional={!shape.required}
      placeholder={look.placeholder ?? numberText(shape.default, notation)}
      unit={look.unit ?? (String(path.at(-1)).endsWith("_ms") ? "ms" : undefined)}
      onValue={(next) => write(next, true)}
    />
  );
}

function withRange(slot: Slot, notation: Notation): string | undefined {
  const { min, max } = slot.shape;
  if (min === undefined || max === undefined) return undefined;
  const range = `From ${numberText(min, notation)} to ${numberText(max, notation)}.`;
  return `${tooltipOf(slot)} ${range}`;
}

function Series({ slot: { path, shape, look, value }, input }: ControlProps): ReactElement {
  const write = useWrite(path);
  function parse(text: string): { value: unknown } | undefined {
    const numbers = typedSeries(text);
    return numbers && { value: numbers.length > 0 || shape.required ? numbers : undefined };
  }
  return (
    <ParsedInput
      {...input}
      value={value}
      text={asList(value).join(", ")}
      parse={parse}
      wanted="numbers with commas between them"
      placeholder={look.placeholder ?? "0, 127, 255"}
      onValue={(next) => write(next, true)}
    />
  );
}

function Check({ slot: { path, shape, value }, input }: ControlProps): ReactElement {
  const write = useWrite(path);
  return (
    <input
      {...input}
      type="checkbox"
      checked={(value ?? shape.default) === true}
      onChange={({ target }) => write(target.checked)}
    />
  );
}

const TRUTHS: [string, string][] = [
  ["true", "True"],
  ["false", "False"],
];

/** A boolean that is a value to send, and no setting to switch on. */
function Truth({ slot: { path, value }, input }: ControlProps): ReactElement {
  const write = useWrite(path);
  return (
    <Choice
      {...input}
      value={asText(value)}
      options={TRUTHS}
      onChoose={(word) => write(word === "true")}
    />
  );
}

function Words({ slot, input, onChoose }: ControlProps): ReactElement {
  const { path, shape, look, value } = slot;
  const write = useWrite(path);
  const words = shape.words ?? Object.keys(look.words ?? {});
  const options = words.map((word): [string, string] => [word, look.words?.[word] ?? word]);
  if (!shape.required && shape.default === undefined) options.unshift(["", look.placeholder ?? ""]);
  const choose = (word: string): void => write(shape.words ? word || undefined : Number(word));
  return (
    <Choice
      {...input}
      value={asText(value ?? shape.default)}
      options={options}
      onChoose={onChoose ?? choose}
    />
  );
}

function Reference({ slot: { path, value }, input }: ControlProps): ReactElement {
  const { nodeId } = use(FormContext);
  const write = useWrite(path);
  const node = findNode(nodeId);
  const target = (node && referencesOf(node)[0]?.target) ?? "";
  const ids = useDocument(
    useShallow(({ experiment }) =>
      experiment.nodes.filter((it) => it.type === target).map((it) => it.id),
    ),
  );
  const invitation = ids.length > 0 ? "Choose one" : `No ${labelOf(target)} node yet`;
  return (
    <Choice
      {...input}
      value={asText(value)}
      options={ids.map((id) => [id, id])}
      stray={value ? `${asText(value)} (missing)` : invitation}
      onChoose={write}
    />
  );
}

const ENDINGS: [string, string][] = [
  ["\r\n", "CR LF"],
  ["\r", "CR"],
  ["\n", "LF"],
  ["", "Nothing"],
];

/** Many devices want a CR after each command, which no key types. */
function LineEnding({ slot: { path, value } }: Props): ReactElement {
  const write = useWrite(path);
  const text = asText(value);
  const ending = ENDINGS.find(([it]) => text.endsWith(it))?.[0] ?? "";
  return (
    <label className="line-ending row faint">
      Ends with
      <Choice
        value={ending}
        options={ENDINGS}
        onChoose={(next) => write(text.slice(0, text.length - ending.length) + next)}
      />
    </label>
  );
}
