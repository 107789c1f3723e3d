import { type ReactElement, useEffect, useId, useMemo, useState } from "react";
import type { HistoryRow } from "../api/generated";
import { invoke, type Problem, problemOf } from "../api/invoke";
import { ProblemText } from "../files/ProblemText";
import { Notice } from "../ui/Tone";
import { Frame, Report } from "./Report";
import { startOf } from "./startOf";
import { useHistory } from "./useHistory";

/** The report of a set or a sweep, or its comparison with another of its kind. */
export function SetReport({ row }: { row: HistoryRow }): ReactElement {
  const [before, setBefore] = useState("");
  const { page } = useHistory(useMemo(() => ({ kind: row.kind }), [row.kind]));
  const others = page?.entries.filter(({ id }) => id !== row.id) ?? [];
  const control = useId();
  return (
    <>
      {others.length > 0 && (
        <div className="page-bar row compare-with">
          <label htmlFor={control}>Compare with</label>
          <select id={control} value={before} onChange={({ target }) => setBefore(target.value)}>
            <option value="">Nothing</option>
            {others.map(({ id, name, started_at, seed }) => (
              <option key={id} value={id}>
                {name} · {startOf(started_at)} · seed {seed}
              </option>
            ))}
          </select>
        </div>
      )}
      {before ? <Comparison key={before} a={before} b={row.id} /> : <Report id={row.id} />}
    </>
  );
}

function Comparison({ a, b }: { a: string; b: string }): ReactElement | undefined {
  // A frame would show a refusal as raw JSON, so the command is asked first.
  const [answer, setAnswer] = useState<{ problem?: Problem }>();
  useEffect(() => {
    invoke("history_compare", { a, b }).then(
      () => setAnswer({}),
      (error: unknown) => setAnswer({ problem: problemOf(error) }),
    );
  }, [a, b]);
  if (answer?.problem) {
    return (
      <Notice tone="bad">
        <ProblemText problem={answer.problem} />
      </Notice>
    );
  }
  const address = `/api/comparisons/${[a, b].map(encodeURIComponent).join("/")}`;
  return answer && <Frame title="Comparison" address={address} />;
}
