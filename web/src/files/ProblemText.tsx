import type { ReactElement } from "react";
import type { Problem } from "../api/invoke";
import { Prose } from "../forms/Prose";

/** The engine's words, and the place in the file that they are about. */
export function ProblemText({ problem }: { problem: Problem }): ReactElement {
  const { message, detail, help, code, excerpt, params } = problem;
  const { line = params?.line, column = params?.column } = problem;
  return (
    <>
      <p>
        {line && <strong>{`Line ${line}, column ${column}: `}</strong>}
        <Prose text={message} /> <code className="faint">{code}</code>
      </p>
      {excerpt && <p className="mono one-line">{excerpt}</p>}
      {detail && <p className="mono">{detail}</p>}
      {help && (
        <p className="faint">
          <Prose text={help} />
        </p>
      )}
    </>
  );
}
