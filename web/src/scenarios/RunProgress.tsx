import type { ReactElement } from "react";
import type { ScenarioProgress } from "../api/generated";

const STAGES: Record<string, string> = {
  provisioned: "The network is built",
  "receivers-ready": "The receivers are ready",
  settling: "Waiting for what is on its way",
  collecting: "Collecting the results",
  "tearing-down": "Taking the network down",
  finished: "Writing the report",
};

export function RunProgress({ progress }: { progress?: ScenarioProgress }): ReactElement {
  const { text, share } = describe(progress);
  return (
    <div className="run-progress row">
      <progress aria-label="Progress" value={share} />
      <span className="faint one-line">{text}</span>
    </div>
  );
}

function describe(progress?: ScenarioProgress): { text: string; share?: number } {
  if (!progress) return { text: "Starting" };
  const { stage, runs_finished } = progress;
  if ("total" in stage) {
    return { text: `${runs_finished} of ${stage.total} runs`, share: runs_finished / stage.total };
  }
  if (stage.event !== "progress") return { text: STAGES[stage.event] ?? "Running" };
  const seconds = (ns: number): string => (ns / 1e9).toFixed(1);
  const text = `${seconds(stage.elapsed_ns)} of ${seconds(stage.total_ns)} s`;
  return { text, share: stage.elapsed_ns / (stage.total_ns || 1) };
}
