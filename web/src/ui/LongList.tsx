import { useVirtualizer } from "@tanstack/react-virtual";
import {
  type KeyboardEvent,
  type ReactElement,
  type ReactNode,
  useId,
  useLayoutEffect,
  useRef,
} from "react";
import "./LongList.css";

const ROW_HEIGHT = 26;
const rowHeight = (): number => ROW_HEIGHT;

interface Props<T> {
  label: string;
  className: string;
  items: readonly T[];
  /** Where new items come. That end stays in view until the user scrolls away from it. */
  newest: "first" | "last";
  /** The index of the selected item, or -1. */
  selected: number;
  onSelect: (item: T) => void;
  children: (item: T) => ReactNode;
}

/** Rows of one line, of which only those in view are in the page. */
export function LongList<T>(props: Props<T>): ReactElement {
  const { label, className, items, newest, selected, onSelect, children } = props;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  const lastTop = useRef(0);
  const firstItem = useRef<T>(undefined);
  // eslint-disable-next-line react-hooks/incompatible-library -- nothing here is compiled
  const rows = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: rowHeight,
    overscan: 4,
  });
  const height = rows.scrollRect?.height;

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    if (newest === "last" && follows.current) element.scrollTop = element.scrollHeight;
    if (newest === "first" && element.scrollTop > 0 && firstItem.current) {
      element.scrollTop += Math.max(0, items.indexOf(firstItem.current)) * ROW_HEIGHT;
    }
    firstItem.current = items[0];
  }, [items, newest, height]);

  const selectedItem = items[selected];
  const shownItem = useRef<T>(undefined);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || selectedItem === shownItem.current) return;
    shownItem.current = selectedItem;
    if (selected < 0) return;
    const top = selected * ROW_HEIGHT;
    const least = top + ROW_HEIGHT - element.clientHeight;
    element.scrollTop = Math.min(top, Math.max(least, element.scrollTop));
    follows.current = selected === items.length - 1;
  }, [selected, selectedItem, items.length]);

  function noteScroll({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void {
    if (scrollHeight - scrollTop - clientHeight < 2) follows.current = true;
    else if (scrollTop < lastTop.current) follows.current = false;
    lastTop.current = scrollTop;
  }

  function move(event: KeyboardEvent<HTMLElement>): void {
    const { scrollTop, clientHeight } = event.currentTarget;
    const page = Math.max(1, Math.floor(clientHeight / ROW_HEIGHT) - 1);
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      Home: -Infinity,
      End: Infinity,
    };
    const step = steps[event.key];
    if (step === undefined) return;
    // The canvas has uses of its own for the arrows.
    event.stopPropagation();
    event.preventDefault();
    const edge = step > 0 ? scrollTop - ROW_HEIGHT : scrollTop + clientHeight;
    const from = selected < 0 ? Math.round(edge / ROW_HEIGHT) : selected;
    const item = items[Math.max(0, Math.min(items.length - 1, from + step))];
    if (item) onSelect(item);
  }

  const inView = rows.getVirtualItems();
  return (
    <div
      ref={scroller}
      className={`long-list ${className}`}
      role="listbox"
      aria-label={label}
      aria-activedescendant={inView.some((it) => it.index === selected) ? id : undefined}
      tabIndex={0}
      onScroll={(event) => noteScroll(event.currentTarget)}
      onKeyDown={move}
    >
      <div style={{ height: rows.getTotalSize(), paddingTop: inView[0]?.start }}>
        {inView.map(({ index }) => {
          const item = items[index] as T;
          return (
            <div
              key={index}
              id={index === selected ? id : undefined}
              role="option"
              aria-selected={index === selected}
              aria-posinset={index + 1}
              aria-setsize={items.length}
              style={{ height: ROW_HEIGHT }}
              onClick={() => onSelect(item)}
            >
              {children(item)}
            </div>
          );
        })}
      </div>
    </div>
  );
}
