import type { KeyboardEvent, ReactElement, ReactNode } from "react";
import "./Tabs.css";

interface Props<Id extends string> {
  label: string;
  tabs: Record<Id, ReactNode>;
  selected: Id;
  onSelect: (id: Id) => void;
}

/** The strip alone: what it chooses is the caller's to show, with `role="tabpanel"`. */
export function Tabs<Id extends string>(props: Props<Id>): ReactElement {
  const { label, tabs, selected, onSelect } = props;
  const ids = Object.keys(tabs) as Id[];

  function move(event: KeyboardEvent<HTMLElement>): void {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.stopPropagation();
    const index = (ids.indexOf(selected) + step + ids.length) % ids.length;
    onSelect(ids[index] as Id);
    (event.currentTarget.children[index] as HTMLElement).focus();
  }

  return (
    <div className="tabs" role="tablist" aria-label={label} onKeyDown={move}>
      {ids.map((id) => (
        <button
          key={id}
          type="button"
          role="tab"
          aria-selected={id === selected}
          tabIndex={id === selected ? 0 : -1}
          onClick={() => onSelect(id)}
        >
          {tabs[id]}
        </button>
      ))}
    </div>
  );
}
