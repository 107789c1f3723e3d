import type { ReactElement, ReactNode } from "react";
import "./Tone.css";

export type Tone = "plain" | "good" | "doubtful" | "bad" | "busy";

interface Props {
  tone?: Tone;
  children: ReactNode;
}

/** A state in a word or two. */
export function Badge({ tone = "plain", children }: Props): ReactElement {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}

/** A sentence that must not be missed. */
export function Notice({ tone = "plain", children }: Props): ReactElement {
  return (
    <div className="notice" data-tone={tone} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}
