import type { ReactElement } from "react";
import type { Problem } from "../api/invoke";
import { capitalised } from "./looks/look";
import { Prose } from "./Prose";

export function ProblemAdvice({ problem: { message, help } }: { problem: Problem }): ReactElement {
  return (
    <>
      <strong>
        <Prose text={capitalised(message)} />
      </strong>
      {help && (
        <span>
          <Prose text={capitalised(help)} />
        </span>
      )}
    </>
  );
}

/** Always there, so that a screen reader hears what comes into it. */
export function ProblemList({ problems }: { problems: Problem[] }): ReactElement {
  return (
    <div
      className="problem-list"
      role="status"
      aria-label="Problems"
      tabIndex={problems.length > 0 ? 0 : undefined}
    >
      {problems.map((problem, index) => (
        <p key={index} className="notice problem" data-tone="bad" data-code={problem.code}>
          <ProblemAdvice problem={problem} />
        </p>
      ))}
    </div>
  );
}
