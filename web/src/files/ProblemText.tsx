import type { ReactElement } from "react";
import type { Problem } from "../api/invoke";

export function ProblemText({ problem }: { problem: Problem }): ReactElement {
  const { message, detail, help, code } = problem;
  return (
    <>
      <p>
        {message} <code className="faint">{code}</code>
      </p>
      {detail && <p className="mono">{detail}</p>}
      {help && <p className="faint">{help}</p>}
    </>
  );
}
