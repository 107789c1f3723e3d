import { ChevronRight } from "lucide-react";
import { type ReactElement, type ReactNode, useState } from "react";
import "./controls.css";

interface Props {
  summary: ReactNode;
  startsOpen: boolean;
  /** It opens when this becomes true. */
  hasProblem: boolean;
  /** Rendered only while it is open. */
  children: ReactNode;
}

export function Fold({ summary, startsOpen, hasProblem, children }: Props): ReactElement {
  const [isOpen, setOpen] = useState(startsOpen || hasProblem);
  const [hadProblem, setHadProblem] = useState(hasProblem);
  if (hasProblem !== hadProblem) {
    setHadProblem(hasProblem);
    if (hasProblem) setOpen(true);
  }
  return (
    <details className="fold" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary data-faulty={hasProblem}>
        <ChevronRight aria-hidden />
        {summary}
      </summary>
      {isOpen && children}
    </details>
  );
}
