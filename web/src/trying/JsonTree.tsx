import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import { ChevronDown, ChevronRight } from "lucide-react";
import { type KeyboardEvent, type ReactElement, useId, useMemo, useRef, useState } from "react";
import { type JsonRow, shownRows } from "./json";
import "./JsonTree.css";

const ROW_PX = 22;
const SHOWN_CHARACTERS = 300;

interface Props {
  root: JsonRow;
  onPick: (row: JsonRow) => void;
}

/** Only the rows in sight are drawn. A click or Enter picks a value, and the arrows fold it. */
export function JsonTree({ root, onPick }: Props): ReactElement {
  const scroller = useRef<HTMLDivElement>(null);
  const id = useId();
  const [folded, setFolded] = useState<ReadonlySet<JsonRow>>(new Set());
  const [active, setActive] = useState(0);
  const rows = useMemo(() => shownRows(root, folded), [root, folded]);
  // eslint-disable-next-line react-hooks/incompatible-library -- nothing here is memoised on it
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 8,
    rangeExtractor: (range) =>
      [...new Set([...defaultRangeExtractor(range), active])].sort((a, b) => a - b),
  });

  function toggle(row: JsonRow): void {
    const next = new Set(folded);
    if (!next.delete(row)) next.add(row);
    setFolded(next);
  }

  function moveTo(index: number): void {
    const within = Math.max(0, Math.min(index, rows.length - 1));
    setActive(within);
    list.scrollToIndex(within);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const row = rows[active];
    if (!row || event.ctrlKey || event.metaKey) return;
    const isOpen = row.children.length > 0 && !folded.has(row);
    const action = {
      ArrowDown: () => moveTo(active + 1),
      ArrowUp: () => moveTo(active - 1),
      PageDown: () => moveTo(active + 10),
      PageUp: () => moveTo(active - 10),
      Home: () => moveTo(0),
      End: () => moveTo(rows.length),
      ArrowRight: () => (folded.has(row) ? toggle(row) : moveTo(active + Number(isOpen))),
      ArrowLeft: () => (isOpen ? toggle(row) : moveTo(rows.indexOf(row.parent ?? row))),
      Enter: () => onPick(row),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  return (
    <div
      ref={scroller}
      className="json-tree mono"
      role="tree"
      aria-label="JSON response"
      aria-activedescendant={`${id}-${active}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start }) => {
          const row = rows[index];
          if (!row) return null;
          const isOpen = row.children.length > 0 ? !folded.has(row) : undefined;
          const Arrow = isOpen ? ChevronDown : ChevronRight;
          return (
            <div
              key={index}
              id={`${id}-${index}`}
              role="treeitem"
              aria-level={row.depth + 1}
              aria-posinset={row.place}
              aria-setsize={row.parent?.children.length ?? 1}
              aria-expanded={isOpen}
              aria-selected={index === active}
              style={{ top: start, height: ROW_PX, paddingLeft: 18 + row.depth * 12 }}
              onPointerDown={() => setActive(index)}
            >
              {isOpen !== undefined && <Arrow aria-hidden onClick={() => toggle(row)} />}
              <span className="json-pick" title="Extract this value" onClick={() => onPick(row)}>
                {row.step !== undefined && <span className="faint">{cut(`${row.step}`)}: </span>}
                <span data-kind={row.kind}>{summary(row)}</span>
              </span>
            </div>
          );
        })}
      </div>
    </div>
  );
}

function summary({ kind, text, children: { length } }: JsonRow): string {
  if (kind === "object") return `{${length} ${length === 1 ? "key" : "keys"}}`;
  if (kind === "array") return `[${length} ${length === 1 ? "item" : "items"}]`;
  return cut(text);
}

function cut(text: string): string {
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
}
