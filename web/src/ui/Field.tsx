import { type ReactElement, type ReactNode, useId } from "react";
import "./Field.css";

export interface ControlProps {
  id: string;
  "aria-describedby"?: string;
  "aria-invalid"?: true;
}

interface Props {
  label: ReactNode;
  hint?: ReactNode;
  /** Takes the place of the hint. */
  error?: string;
  /** Makes the control, which must be given these props. */
  children: (props: ControlProps) => ReactNode;
}

export function Field({ label, hint, error, children }: Props): ReactElement {
  const id = useId();
  const note = error ?? hint;
  const noteId = note ? `${id}-note` : undefined;
  return (
    <div className="labelled">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": noteId, "aria-invalid": error ? true : undefined })}
      {note && (
        <small id={noteId} data-tone={error ? "bad" : "plain"}>
          {note}
        </small>
      )}
    </div>
  );
}
