import { type ComponentProps, type ReactElement, useId, useState } from "react";
import "./controls.css";

export interface ParsedInputProps extends Omit<ComponentProps<"input">, "value" | "onChange"> {
  value: unknown;
  /** The value as it is shown. */
  text: string;
  /** Nothing for text that is not finished. */
  parse: (text: string) => { value: unknown } | undefined;
  onValue: (value: unknown) => void;
  /** Such as "a whole number". */
  wanted: string;
  unit?: string;
}

interface Draft {
  typed: string;
  /** The value and its text when the typing began. */
  original: [unknown, string];
  /** The value that the typing left, as JSON. Any other comes from elsewhere, such as Undo. */
  left: string | undefined;
}

/** While the text cannot be read, the value is the one from before the typing began. */
export function ParsedInput(props: ParsedInputProps): ReactElement {
  const { value, text, parse, onValue, wanted, unit, ...input } = props;
  const [stored, setDraft] = useState<Draft>();
  const noteId = useId();
  const draft = stored?.left === JSON.stringify(value) ? stored : undefined;
  const isUnfinished = draft !== undefined && !parse(draft.typed);

  function type(typed: string): void {
    const original = draft?.original ?? [value, text];
    const next = (parse(typed) ?? { value: original[0] }).value;
    setDraft({ typed, original, left: JSON.stringify(next) });
    onValue(next);
  }

  return (
    <>
      <span className="with-unit">
        <input
          autoComplete="off"
          {...input}
          value={draft?.typed ?? text}
          aria-invalid={isUnfinished || input["aria-invalid"]}
          aria-describedby={isUnfinished ? noteId : input["aria-describedby"]}
          style={unit ? { paddingRight: `${unit.length + 2}ch` } : undefined}
          onChange={({ target }) => type(target.value)}
          onBlur={() => setDraft(undefined)}
        />
        {unit && <span>{unit}</span>}
      </span>
      {isUnfinished && (
        <span id={noteId} className="typing-note" role="status">
          Type {wanted}, or it stays {draft.original[1] || "empty"}.
        </span>
      )}
    </>
  );
}
