import { type ComponentProps, type ReactElement, useId, useState } from "react";
import "./controls.css";

interface Props extends Omit<ComponentProps<"input">, "onChange"> {
  value: string;
  isTaken: (name: string) => boolean;
  onRename: (name: string) => void;
}

/** Renames on Enter or on leaving, since a name typed halfway could be another's. */
export function NameInput({ value, isTaken, onRename, ...input }: Props): ReactElement {
  const [typed, setTyped] = useState<string>();
  const noteId = useId();
  const name = typed?.trim() ?? value;
  const clashes = name !== value && isTaken(name);

  function finish(): void {
    if (name && name !== value && !clashes) onRename(name);
    setTyped(undefined);
  }

  return (
    <span className="name-input">
      <input
        className="mono"
        autoComplete="off"
        spellCheck={false}
        {...input}
        value={typed ?? value}
        aria-invalid={clashes || input["aria-invalid"]}
        aria-describedby={clashes ? noteId : undefined}
        onChange={({ target }) => setTyped(target.value)}
        onKeyDown={({ key }) => (key === "Enter" || key === "Escape") && finish()}
        onBlur={finish}
      />
      {clashes && (
        <span id={noteId} className="typing-note" role="status">
          That name is taken.
        </span>
      )}
    </span>
  );
}
