import type { ReactElement } from "react";
import type { NodeRecord } from "../api/generated";
import { figure } from "./figures";
import { NodeName } from "./NodeName";
import type { Ending } from "./store";

const MOST_ROWS = 100;
const COLUMNS = { min: "Fastest", p50: "p50", p95: "p95", p99: "p99", max: "Slowest" } as const;

/** Slowest first. A load has figures of its own. */
export function timedNodes(ending?: Ending): NodeRecord[] {
  const slowest = (node: NodeRecord): number => node.latency_ns?.max ?? 0;
  const nodes = ending?.timed_nodes?.filter((node) => !node.load) ?? [];
  return nodes.sort((a, b) => slowest(b) - slowest(a));
}

export function AnswerTimes({ nodes }: { nodes: NodeRecord[] }): ReactElement {
  const keys = Object.keys(COLUMNS) as (keyof typeof COLUMNS)[];
  return (
    <section className="stack">
      <div className="row">
        <h2>Answer times</h2>
        <span className="faint one-line">An attempt without an answer counts as its timeout</span>
      </div>
      <table className="numbers answer-times" aria-label="Answer times">
        <thead>
          <tr>
            <th>Node</th>
            <th>Attempts</th>
            {keys.map((key) => (
              <th key={key}>{COLUMNS[key]}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {nodes.slice(0, MOST_ROWS).map(({ id, attempts, latency_ns }) => (
            <tr key={id}>
              <td>
                <NodeName id={id} />
              </td>
              <td>{figure(attempts)}</td>
              {keys.map((key) => (
                <td key={key}>{figure(latency_ns && latency_ns[key] / 1e6, " ms")}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {nodes.length > MOST_ROWS && <p className="faint">The saved report has the faster ones.</p>}
    </section>
  );
}
