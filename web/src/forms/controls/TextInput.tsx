import { type KeyboardEvent, type ReactElement, type SyntheticEvent, useState } from "react";
import { flushSync } from "react-dom";
import type { ControlProps } from "../../ui/Field";
import { withoutSigns, withSigns, withSuggestion, wordAt } from "../typing";
import { type Suggestion, Suggestions } from "./Suggestions";
import "./controls.css";

type TextElement = HTMLInputElement | HTMLTextAreaElement;

interface Props extends Omit<ControlProps, "aria-invalid"> {
  "aria-invalid"?: boolean;
  "aria-label"?: string;
  value: string;
  onText: (text: string) => void;
  multiline?: boolean;
  placeholder?: string;
  /** Common values. */
  offers?: string[];
  /** Given for a text that takes templates: it then suggests after `{{` and on Ctrl+Space. */
  suggest?: () => Promise<Suggestion[]>;
}

export function TextInput(props: Props): ReactElement {
  const { value, onText, multiline = false, offers, suggest, ...rest } = props;
  const shown = withSigns(value, multiline);
  const listId = `${rest.id}-list`;
  /** Where the caret is, while suggestions are wanted. */
  const [caret, setCaret] = useState<number>();
  const [known, setKnown] = useState<Suggestion[]>([]);
  const [active, setActive] = useState(0);
  const matches = caret === undefined ? [] : matching(known, shown, caret);
  const isOpen = matches.length > 0;

  function open(at: number): void {
    if (!suggest) return;
    if (caret === undefined) {
      setKnown([]);
      suggest().then(setKnown, close);
    }
    setCaret(at);
    setActive(0);
  }

  function close(): void {
    setCaret(undefined);
  }

  function pick({ text }: Suggestion): void {
    const [next, after] = withSuggestion(shown, caret ?? shown.length, text);
    flushSync(() => {
      onText(withoutSigns(next));
      close();
    });
    (document.getElementById(rest.id) as TextElement).setSelectionRange(after, after);
  }

  function type({ currentTarget: field }: SyntheticEvent<TextElement>): void {
    onText(withoutSigns(field.value));
    const at = field.selectionStart ?? 0;
    if (wordAt(field.value, at)) open(at);
    else close();
  }

  function press(event: KeyboardEvent<TextElement>): void {
    const { key, ctrlKey, metaKey, currentTarget: field } = event;
    const chosen = matches[active];
    if (event.nativeEvent.isComposing) return;
    if (suggest && ctrlKey && key === " ") open(field.selectionStart ?? 0);
    else if (!chosen || ctrlKey || metaKey) return;
    else if (key === "ArrowDown") setActive((active + 1) % matches.length);
    else if (key === "ArrowUp") setActive((active + matches.length - 1) % matches.length);
    else if (key === "Enter" || key === "Tab") pick(chosen);
    else if (key === "Escape") close();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  const shared = {
    ...rest,
    className: "mono",
    value: shown,
    spellCheck: false,
    autoComplete: "off",
    "aria-autocomplete": suggest && ("list" as const),
    "aria-controls": isOpen ? listId : undefined,
    "aria-activedescendant": isOpen ? `${listId}-${active}` : undefined,
    onChange: type,
    onKeyDown: press,
    onKeyUp: ({ key }: KeyboardEvent) => CARET_KEYS.includes(key) && close(),
    onClick: close,
    onBlur: close,
  };
  // ARIA has no combobox of several lines.
  const combobox = suggest && { role: "combobox", "aria-expanded": isOpen };
  return (
    <>
      {multiline ? (
        <textarea {...shared} />
      ) : (
        <input {...shared} {...combobox} list={offers && listId} />
      )}
      {offers && (
        <datalist id={listId}>
          {offers.map((offer) => (
            <option key={offer} value={offer} />
          ))}
        </datalist>
      )}
      {isOpen && (
        <Suggestions
          id={listId}
          anchor={rest.id}
          suggestions={matches}
          active={active}
          onPick={pick}
        />
      )}
    </>
  );
}

const CARET_KEYS = ["ArrowLeft", "ArrowRight", "Home", "End"];

/** Those that hold the word being typed; first those that begin with it. */
function matching(known: Suggestion[], text: string, caret: number): Suggestion[] {
  const word = wordAt(text, caret);
  const typed = word?.text.toLowerCase() ?? "";
  const place = (it: Suggestion): number => Math.sign(it.text.toLowerCase().indexOf(typed));
  return known
    .filter((it) => (it.kind === "filter") === Boolean(word?.isFilter) && place(it) >= 0)
    .sort((a, b) => place(a) - place(b));
}
