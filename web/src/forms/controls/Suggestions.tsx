import { type ReactElement, useLayoutEffect, useRef } from "react";
import type { Result } from "../../api/invoke";
import { Prose } from "../Prose";

export type Suggestion = Result<"experiment_suggest">[number];

const GAP = 4;

interface Props {
  id: string;
  /** The id of the field that it floats at. */
  anchor: string;
  suggestions: Suggestion[];
  active: number;
  onPick: (suggestion: Suggestion) => void;
}

export function Suggestions({ id, anchor, suggestions, active, onPick }: Props): ReactElement {
  const element = useRef<HTMLUListElement>(null);

  useLayoutEffect(() => {
    function place(): void {
      const list = element.current;
      const field = document.getElementById(anchor)?.getBoundingClientRect();
      if (!list || !field) return;
      const fitsBelow = field.bottom + list.offsetHeight + 2 * GAP < innerHeight;
      const top = fitsBelow ? field.bottom + GAP : field.top - list.offsetHeight - GAP;
      list.style.top = `${top}px`;
      list.style.left = `${Math.min(field.left, innerWidth - list.offsetWidth - 4 * GAP)}px`;
    }
    place();
    addEventListener("scroll", place, true);
    return () => removeEventListener("scroll", place, true);
  });

  useLayoutEffect(() => {
    element.current?.children[active]?.scrollIntoView({ block: "nearest" });
  }, [active]);

  return (
    <ul
      ref={element}
      id={id}
      className="suggestions"
      role="listbox"
      aria-label="Suggestions"
      tabIndex={-1}
      // The focus stays in the field.
      onMouseDown={(event) => event.preventDefault()}
    >
      {suggestions.map((suggestion, index) => (
        <li
          key={index}
          id={`${id}-${index}`}
          role="option"
          aria-selected={index === active}
          onClick={() => onPick(suggestion)}
        >
          <code className="one-line">{suggestion.text}</code>
          <small>{suggestion.kind === "builtin" ? "built-in" : suggestion.kind}</small>
          <span className="one-line faint">
            <Prose text={suggestion.detail} />
          </span>
        </li>
      ))}
    </ul>
  );
}
