import type { ReactElement } from "react";
import type { LoadRecord } from "../api/generated";
import { Chart } from "../ui/Chart";
import { figure, metricFigure, metricName } from "./figures";
import type { LoadTick } from "./log";
import { Thresholds } from "./Thresholds";

const HEADLINE = ["rps", "p50_ms", "p95_ms", "p99_ms", "max_ms", "error_rate", "missed"] as const;

/** While the load goes, and after it is stopped. */
export function LiveLoad({ ticks }: { ticks: LoadTick[] }): ReactElement {
  const seconds = ticks.map((it) => it.s);
  const last = ticks.at(-1);
  return (
    <>
      <Figures
        figures={[
          ["Sent", figure(last?.sent)],
          ["Rate", figure(last?.rps, "/s")],
          ["p95", figure(last?.p95, " ms")],
          ["Failed", figure(last?.failed)],
        ]}
      />
      <div className="result-charts">
        <Chart
          title="Requests a second"
          seconds={seconds}
          series={[
            { label: "Sent", colour: "blue", look: "area", values: ticks.map((it) => it.rps) },
          ]}
        />
        <Chart
          title="Latency so far, ms"
          seconds={seconds}
          series={[{ label: "p95", colour: "violet", values: ticks.map((it) => it.p95) }]}
        />
        <Chart
          title="Failed so far"
          seconds={seconds}
          series={[{ label: "Failed", colour: "bad", values: ticks.map((it) => it.failed) }]}
        />
      </div>
    </>
  );
}

export function MeasuredLoad({ load }: { load: LoadRecord }): ReactElement {
  const { seconds: bins, bin_seconds: width } = load;
  // The last bin ends with the load.
  const spans = bins.map((_, index) => {
    const left = load.duration_ms / 1000 - index * width;
    return left > 0 ? Math.min(width, left) : width;
  });
  const seconds = spans.map((span, index) => index * width + span);
  const rate = (key: "planned" | "sent" | "failed" | "missed"): number[] =>
    bins.map((bin, index) => bin[key] / (spans[index] ?? width));
  const latency = (key: "mean_ms" | "p95_ms"): (number | null)[] =>
    bins.map((bin) => bin[key] ?? null);
  return (
    <>
      {load.thresholds.length > 0 && <Thresholds thresholds={load.thresholds} />}
      <Figures
        figures={[
          ["Sent", `${figure(load.sent)} of ${figure(load.planned)}`],
          ...HEADLINE.map((it): Figure => [metricName(it), metricFigure(it, load[it])]),
        ]}
      />
      <div className="result-charts">
        <Chart
          title="Requests a second"
          seconds={seconds}
          series={[
            { label: "Sent", colour: "blue", look: "area", values: rate("sent") },
            { label: "Planned", colour: "faint", look: "dashed", values: rate("planned") },
            { label: "Missed", colour: "orange", values: rate("missed") },
            { label: "Failed", colour: "bad", values: rate("failed") },
          ]}
        />
        <Chart
          title="Latency, ms"
          seconds={seconds}
          series={[
            { label: "p95", colour: "violet", values: latency("p95_ms") },
            { label: "Mean", colour: "teal", values: latency("mean_ms") },
          ]}
        />
        <div className="stack">
          <Shares title="Statuses" counts={Object.entries(load.statuses)} />
          <Shares title="Requests by latency" counts={bands(load)} />
        </div>
      </div>
    </>
  );
}

/** From the first that holds a request to the last. */
function bands({ histogram }: LoadRecord): [string, number][] {
  const named = histogram.map(({ upto_ms, count }, index): [string, number] => [
    upto_ms ? `≤ ${figure(upto_ms, " ms")}` : `> ${figure(histogram[index - 1]?.upto_ms, " ms")}`,
    count,
  ]);
  const isUsed = ([, count]: [string, number]): boolean => count > 0;
  return named.slice(named.findIndex(isUsed), named.findLastIndex(isUsed) + 1);
}

function Shares({ title, counts }: { title: string; counts: [string, number][] }): ReactElement {
  const most = Math.max(1, ...counts.map(([, count]) => count));
  return (
    <table className="shares">
      <caption>{title}</caption>
      <tbody>
        {counts.map(([name, count]) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            <td>
              <div style={{ width: `${(100 * count) / most}%` }} />
            </td>
            <td>{figure(count)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

type Figure = [name: string, value: string];

export function Figures({ figures }: { figures: Figure[] }): ReactElement {
  return (
    <dl className="figures">
      {figures.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
