import { type ReactElement, type ReactNode, useEffect } from "react";
import { makeRoomForCharts } from "../shell/layout";
import { Badge } from "../ui/Tone";
import { AnswerTimes, timedNodes } from "./AnswerTimes";
import { EmulatorResult, RelayResult } from "./Counts";
import { LiveLoad, MeasuredLoad } from "./LoadResult";
import { NodeName } from "./NodeName";
import { useRun } from "./store";
import "./Results.css";

const NOTHING_YET =
  "Loads are charted here as they run. Answer times and the counts of emulators and relays follow a run.";

/** What the last run's loads and steps measured, and what its emulators and relays counted. */
export function Results(): ReactElement {
  const loads = useRun((it) => it.loads);
  const { emulators = [], impairments = [] } = useRun((it) => it.ending) ?? {};
  const timed = timedNodes(useRun((it) => it.ending));
  const hasLoads = loads.size > 0;
  useEffect(() => {
    if (hasLoads) makeRoomForCharts();
  }, [hasLoads]);
  if (loads.size + timed.length + emulators.length + impairments.length === 0) {
    return <p className="panel-empty">{NOTHING_YET}</p>;
  }
  return (
    <div className="results" role="group" aria-label="Measurements" tabIndex={0}>
      {[...loads].map(([id, load]) => (
        <OfNode key={id} id={id} about="Load">
          {Array.isArray(load) ? <LiveLoad ticks={load} /> : <MeasuredLoad load={load} />}
        </OfNode>
      ))}
      {timed.length > 0 && <AnswerTimes nodes={timed} />}
      {emulators.map(({ node, name, local, counts }) => (
        <OfNode key={node} id={node} about={`${name} on ${local}`}>
          <EmulatorResult counts={counts} />
        </OfNode>
      ))}
      {impairments.map((relay) => (
        <OfNode key={relay.node} id={relay.node} about={`${relay.listen} → ${relay.target}`}>
          <RelayResult relay={relay} />
        </OfNode>
      ))}
    </div>
  );
}

/** It counts the loads, emulators and relays that have something to show. */
export function ResultsTab(): ReactElement {
  const loads = useRun((it) => it.loads.size);
  const services = useRun(
    ({ ending }) => (ending?.emulators?.length ?? 0) + (ending?.impairments?.length ?? 0),
  );
  return <>Results {loads + services > 0 && <Badge tone="busy">{loads + services}</Badge>}</>;
}

function OfNode(props: { id: string; about: string; children: ReactNode }): ReactElement {
  return (
    <section className="stack">
      <div className="row">
        <h2 className="one-line">
          <NodeName id={props.id} />
        </h2>
        <span className="faint one-line">{props.about}</span>
      </div>
      {props.children}
    </section>
  );
}
