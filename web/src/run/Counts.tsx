import type { ReactElement } from "react";
import type { EmulatorCounts, ImpairmentRecord, RelayCounts } from "../api/generated";
import { Notice } from "../ui/Tone";
import { figure } from "./figures";
import { Figures } from "./LoadResult";

export function EmulatorResult({ counts }: { counts: EmulatorCounts }): ReactElement {
  const rare = { "While down": counts.down, Missed: counts.missed, Refused: counts.refused };
  const shown = [
    ...Object.entries({ Requests: counts.total }),
    ...counts.hits.map((hits, index) => [`Rule ${index + 1}`, hits] as const),
    ...Object.entries({ Unmatched: counts.unmatched, Failed: counts.failed }),
    ...Object.entries(rare).filter(([, count]) => count),
  ];
  return <Figures figures={shown.map(([name, count]) => [name, figure(count)])} />;
}

const ALWAYS_SHOWN = ["received", "forwarded", "dropped", "bytes"];

export function RelayResult({ relay }: { relay: ImpairmentRecord }): ReactElement {
  const columns = (Object.keys(relay.counts) as (keyof RelayCounts)[]).filter(
    (key) => ALWAYS_SHOWN.includes(key) || relay.counts[key],
  );
  const cells = (counts: RelayCounts): ReactElement[] =>
    columns.map((key) => <td key={key}>{figure(counts[key] ?? 0)}</td>);
  return (
    <>
      {relay.error && <Notice tone="bad">{relay.error.message}</Notice>}
      <table className="numbers phases">
        <thead>
          <tr>
            <th>Phase</th>
            <th>Time</th>
            {columns.map((key) => (
              <th key={key}>{key}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {relay.phases.map(({ profile, from_ms, to_ms, counts }, index) => (
            <tr key={index}>
              <td>{profile}</td>
              <td>
                {figure(from_ms / 1000)}–{figure(to_ms / 1000, " s")}
              </td>
              {cells(counts)}
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <td colSpan={2}>
              In all{!!relay.earlier_phases && `, with ${figure(relay.earlier_phases)} earlier`}
            </td>
            {cells(relay.counts)}
          </tr>
        </tfoot>
      </table>
    </>
  );
}
