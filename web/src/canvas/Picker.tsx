import { Search } from "lucide-react";
import {
  Fragment,
  type KeyboardEvent,
  type ReactElement,
  useEffect,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import type { Point } from "../document/types";
import { NodeIcon } from "./NodeIcon";
import "./Picker.css";
import { closeMenu } from "./store";
import { canvasElement } from "./view";

export interface Choice {
  /** Of the node whose icon it has. */
  type?: string;
  title: string;
  detail: string;
  group?: string;
  choose: () => void;
}

interface Props {
  title: string;
  choices: Choice[];
  /** A point of the window. */
  near?: Point;
}

const MOST_SHOWN = 100;

/** Those that hold every word, the ones whose title fits best first. */
function matching(choices: Choice[], query: string): Choice[] {
  const wanted = query.trim().toLowerCase();
  if (!wanted) return choices;
  const words = wanted.split(/\s+/);
  const holdsAll = (text: string): boolean => words.every((it) => text.toLowerCase().includes(it));
  const rank = ({ title }: Choice): number =>
    title.toLowerCase().startsWith(wanted) ? 0 : holdsAll(title) ? 1 : 2;
  return choices
    .filter(({ title, detail, group = "" }) => holdsAll(`${title} ${detail} ${group}`))
    .sort((a, b) => rank(a) - rank(b));
}

/** A list that is narrowed by typing. */
export function Picker({ title, choices, near }: Props): ReactElement {
  const dialog = useRef<HTMLDialogElement>(null);
  const list = useId();
  const [query, setQuery] = useState("");
  const [active, setActive] = useState(0);
  const [corner] = useState(() => {
    const { left = 0, top = 0 } = canvasElement()?.getBoundingClientRect() ?? {};
    return near ?? { x: left + 12, y: top + 12 };
  });
  const found = matching(choices, query);
  const shown = found.slice(0, MOST_SHOWN);

  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  useEffect(() => {
    document.getElementById(`${list}-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [list, active, query]);

  const choose = (choice?: Choice): void => {
    if (!choice) return;
    dialog.current?.close();
    closeMenu();
    choice.choose();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) setActive((active + step + shown.length) % (shown.length || 1));
    else if (event.key === "Enter" && !event.nativeEvent.isComposing) choose(shown[active]);
    else return;
    event.preventDefault();
  };

  return (
    <dialog
      ref={dialog}
      className="picker"
      aria-label={title}
      style={{
        left: `min(${corner.x}px, 100vw - var(--width) - 8px)`,
        top: `min(${corner.y}px, 100vh - var(--height) - 8px)`,
      }}
      onCancel={closeMenu}
      onClick={(event) => event.target === event.currentTarget && closeMenu()}
    >
      <label className="picker-query row">
        <Search aria-hidden />
        <input
          role="combobox"
          aria-label={title}
          aria-expanded={shown.length > 0}
          aria-controls={list}
          aria-activedescendant={shown[active] && `${list}-${active}`}
          placeholder={`${title}…`}
          autoComplete="off"
          spellCheck={false}
          value={query}
          onChange={(event) => {
            setQuery(event.target.value);
            setActive(0);
          }}
          onKeyDown={onKeyDown}
        />
      </label>
      <div
        id={list}
        className="picker-list"
        role="listbox"
        aria-label={title}
        hidden={shown.length === 0}
      >
        {shown.map((choice, index) => (
          <Fragment key={index}>
            {!query && choice.group !== shown[index - 1]?.group && (
              <div className="picker-group" aria-hidden>
                {choice.group}
              </div>
            )}
            <div
              id={`${list}-${index}`}
              className="picker-choice row"
              role="option"
              aria-selected={index === active}
              onMouseMove={() => setActive(index)}
              onClick={() => choose(choice)}
            >
              {choice.type && <NodeIcon type={choice.type} />}
              <div className="grow">
                <div>{choice.title}</div>
                <div className="picker-detail">{choice.detail}</div>
              </div>
            </div>
          </Fragment>
        ))}
      </div>
      <p className="picker-note faint" role="status">
        {found.length === 0 && "Nothing matches."}
        {found.length > MOST_SHOWN && `${found.length - MOST_SHOWN} more. Type to narrow the list.`}
      </p>
    </dialog>
  );
}
