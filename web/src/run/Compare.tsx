import { type ReactElement, useEffect, useState } from "react";
import type { Change, Comparison, LoadComparison, Summary } from "../api/generated";
import { invoke, problemOf } from "../api/invoke";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Badge, Notice } from "../ui/Tone";
import { figure, metricFigure, metricName } from "./figures";
import { NodeName } from "./NodeName";
import { StateBadge } from "./StateBadge";
import { Thresholds } from "./Thresholds";
import "./Compare.css";

const OFFERED_RUNS = 50;
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

interface Props {
  /** Of the experiment. */
  name: string;
  onClose: () => void;
}

export function Compare({ name, onClose }: Props): ReactElement {
  const [runs, setRuns] = useState<Summary[]>();
  const [problem, setProblem] = useState<string>();
  useEffect(() => {
    invoke("experiment_runs", { name, limit: OFFERED_RUNS }).then(setRuns, (error: unknown) =>
      setProblem(problemOf(error).message),
    );
  }, [name]);
  const [latest, previous] = runs ?? [];
  return (
    <Dialog title="Compare runs" wide onClose={onClose}>
      {problem && <Notice tone="bad">{problem}</Notice>}
      {runs && latest && previous && <Pair runs={runs} a={previous.name} b={latest.name} />}
      {runs && !previous && (
        <Notice>
          It takes two saved runs to compare, and “{name}” has {latest ? "one" : "none"} so far.
        </Notice>
      )}
    </Dialog>
  );
}

function Pair({ runs, ...first }: { runs: Summary[]; a: string; b: string }): ReactElement {
  const [pair, setPair] = useState(first);
  const [answer, setAnswer] = useState<Comparison | string>();
  useEffect(() => {
    let isWanted = true;
    void invoke("experiment_compare", pair)
      .catch((error: unknown) => problemOf(error).message)
      .then((it) => isWanted && setAnswer(it));
    return () => void (isWanted = false);
  }, [pair]);

  const choice = (side: "a" | "b", label: string): ReactElement => {
    const run = runs.find((it) => it.name === pair[side]);
    return (
      <Field label={label} hint={run && <Facts run={run} />}>
        {(control) => (
          <select
            {...control}
            value={pair[side]}
            onChange={({ target }) => setPair({ ...pair, [side]: target.value })}
          >
            {runs.map((it) => (
              <option key={it.name} value={it.name}>
                {moment.format(it.started_ms)} · {it.outcome}
              </option>
            ))}
          </select>
        )}
      </Field>
    );
  };
  return (
    <>
      <div className="compared-runs">
        {choice("a", "Before")}
        {choice("b", "After")}
      </div>
      {typeof answer === "string" ? (
        <Notice tone="bad">{answer}</Notice>
      ) : answer?.steps.length === 0 ? (
        <Notice>Figures are compared for requests under load, and these runs have none.</Notice>
      ) : (
        answer?.steps.map((load) => <ComparedLoad key={load.node} load={load} />)
      )}
    </>
  );
}

function Facts({ run }: { run: Summary }): ReactElement {
  return (
    <>
      <StateBadge state={run.outcome} /> {figure((run.ended_ms - run.started_ms) / 1000, " s")} ·{" "}
      {run.profile ?? "defaults"} · seed {run.seed}
    </>
  );
}

function ComparedLoad({ load }: { load: LoadComparison }): ReactElement {
  const { node, missing_in, sent, metrics, thresholds_a, thresholds_b } = load;
  return (
    <table className="numbers compared-load">
      <thead>
        <tr>
          <th>
            <NodeName id={node} />{" "}
            {missing_in && <Badge>only {missing_in === "a" ? "after" : "before"}</Badge>}
          </th>
          <th>Before</th>
          <th>After</th>
          <th>Change</th>
        </tr>
      </thead>
      <tbody>
        <tr>
          <th scope="row">Sent</th>
          <td>{figure(sent[0])}</td>
          <td>{figure(sent[1])}</td>
          <td />
        </tr>
        {metrics.map((it) => (
          <tr key={it.metric} data-tone={it.worse ? "bad" : it.better ? "good" : undefined}>
            <th scope="row">{metricName(it.metric)}</th>
            <td>{metricFigure(it.metric, it.a)}</td>
            <td>{metricFigure(it.metric, it.b)}</td>
            <td>{changeInWords(it)}</td>
          </tr>
        ))}
        {thresholds_a.length + thresholds_b.length > 0 && (
          <tr>
            <th scope="row">Thresholds</th>
            <td>
              <Thresholds isBrief thresholds={thresholds_a} />
            </td>
            <td>
              <Thresholds isBrief thresholds={thresholds_b} />
            </td>
            <td />
          </tr>
        )}
      </tbody>
    </table>
  );
}

function changeInWords({ metric, change, percent, worse, better }: Change): string {
  if (!change) return change === 0 ? "same" : "–";
  const sign = change > 0 ? "+" : "−";
  const share = percent ? ` (${sign}${figure(Math.round(Math.abs(percent) * 10) / 10, "%")})` : "";
  const verdict = worse ? " · worse" : better ? " · better" : "";
  return sign + metricFigure(metric, Math.abs(change)) + share + verdict;
}
