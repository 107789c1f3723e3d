import { type ReactElement, type ReactNode, useEffect, useId, useRef, useState } from "react";
import "./Popover.css";

const GAP = 6;

interface Props {
  label: string;
  /** Makes the button that opens it, which must be given these props. */
  trigger: (props: { popoverTarget: string; "aria-expanded": boolean }) => ReactNode;
  /** Mounted only while it is open. */
  children: (close: () => void) => ReactNode;
}

/** Floats under its button. The browser closes it on Esc or a click elsewhere. */
export function Popover({ label, trigger, children }: Props): ReactElement {
  const id = useId();
  const element = useRef<HTMLDivElement>(null);
  const [isOpen, setOpen] = useState(false);

  useEffect(() => {
    const popover = element.current;
    const button = popover?.previousElementSibling?.getBoundingClientRect();
    if (!isOpen || !popover || !button) return;
    const fitsRightwards = button.left + popover.offsetWidth + GAP < innerWidth;
    const left = fitsRightwards ? button.left : button.right - popover.offsetWidth;
    popover.style.left = `${Math.max(GAP, left)}px`;
    popover.style.top = `${button.bottom + GAP}px`;
    popover.style.maxHeight = `calc(100vh - ${button.bottom + 2 * GAP}px)`;
    popover.querySelector<HTMLElement>("input, select, textarea, button:enabled")?.focus();
  }, [isOpen]);

  return (
    <>
      {trigger({ popoverTarget: id, "aria-expanded": isOpen })}
      <div
        ref={element}
        id={id}
        className="popover"
        popover="auto"
        role="dialog"
        aria-label={label}
        onToggle={(event) =>
          event.target === event.currentTarget && setOpen(event.newState === "open")
        }
        onKeyDown={(event) => event.stopPropagation()}
      >
        {isOpen && children(() => document.getElementById(id)?.hidePopover())}
      </div>
    </>
  );
}
