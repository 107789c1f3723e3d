import { X } from "lucide-react";
import { type ReactElement, type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { IconButton } from "./Button";
import "./Dialog.css";

interface Props {
  title: string;
  onClose: () => void;
  wide?: boolean;
  /** The buttons at its foot. */
  actions?: ReactNode;
  children: ReactNode;
}

/** Open for as long as it is mounted. The browser keeps the focus inside, and gives it back. */
export function Dialog({ title, onClose, wide, actions, children }: Props): ReactElement {
  const element = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={element}
      className="dialog"
      data-wide={wide}
      aria-labelledby={heading}
      onCancel={(event) => event.target === event.currentTarget && onClose()}
    >
      <h2 id={heading}>{title}</h2>
      <div className="dialog-body stack">{children}</div>
      {actions && <div className="dialog-actions row">{actions}</div>}
      <IconButton icon={X} label="Close" data-closes onClick={onClose} />
    </dialog>
  );
}
