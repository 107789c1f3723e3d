import { ScanSearch } from "lucide-react";
import { type ReactElement, useMemo, useState } from "react";
import type { StepEvent } from "../api/generated";
import type { Problem } from "../api/invoke";
import { revealNode } from "../document/operations";
import { Prose } from "../forms/Prose";
import { inLabels } from "../forms/wording";
import { showFrame } from "../inspector/store";
import { Button } from "../ui/Button";
import { LongList } from "../ui/LongList";
import { Notice } from "../ui/Tone";
import { figure, timeOfDay } from "./figures";
import { NodeName } from "./NodeName";
import { StateBadge } from "./StateBadge";
import { useRun } from "./store";
import "./Timeline.css";

export function Timeline(): ReactElement {
  const steps = useRun((it) => it.steps);
  const isEmpty = useRun((it) => !it.isRunning && !it.job && !it.refusal);
  const [chosen, choose] = useState<StepEvent>();
  const selected = useMemo(() => (chosen ? steps.lastIndexOf(chosen) : -1), [steps, chosen]);
  return (
    <div className="timeline">
      <Notices />
      {isEmpty && <p className="panel-empty">Press Run experiment, and its steps appear here.</p>}
      {steps.length > 0 && (
        <LongList
          label="Steps"
          className="steps"
          items={steps}
          newest="last"
          selected={selected}
          onSelect={(step) => {
            choose(step);
            revealNode(step.node_id);
          }}
        >
          {(step) => <StepRow step={step} />}
        </LongList>
      )}
      <FrameLinks chosen={steps[selected]} />
    </div>
  );
}

function StepRow({ step }: { step: StepEvent }): ReactElement {
  const { ts, node_id, state, detail } = step;
  const error = step.error && inLabels(step.error);
  const words = [detail, error?.message].filter(Boolean).join(": ");
  return (
    <>
      <span className="mono faint">{timeOfDay(ts)}</span>
      <NodeName id={node_id} />
      <StateBadge state={state} />
      <span className="one-line" title={error ? tooltip(error) : words}>
        {error ? <Prose text={words} /> : words}
      </span>
    </>
  );
}

function tooltip({ code, message, detail, help }: Problem): string {
  return [message, detail, help, code].filter(Boolean).join("\n");
}

function Notices(): ReactElement {
  const refusal = useRun((it) => it.refusal);
  const ending = useRun((it) => (it.refusal || it.isRunning ? undefined : it.ending));
  const warning = useRun((it) => it.warning);
  const omitted = useRun((it) => it.omitted);
  return (
    <>
      {refusal && <Why what="Nothing ran" reason={refusal} />}
      {ending?.error && <Why what="Failed" reason={ending.error} />}
      {ending?.report_error && <Why what="The report was not saved" reason={ending.report_error} />}
      {warning && <Notice tone="doubtful">{warning}</Notice>}
      {omitted > 0 && <Notice>The first {figure(omitted)} steps are only in the report.</Notice>}
    </>
  );
}

function Why({ what, reason }: { what: string; reason: Problem }): ReactElement {
  const worded = inLabels(reason);
  const { node, message, help } = worded;
  return (
    <Notice tone="bad">
      <span title={tooltip(worded)}>
        <b>{what}</b>
        {node && (
          <>
            {" at "}
            <button type="button" className="node-link" onClick={() => revealNode(node)}>
              <NodeName id={node} />
            </button>
          </>
        )}
        : <Prose text={message} />{" "}
        {help && (
          <span className="faint">
            (<Prose text={help} />)
          </span>
        )}
      </span>
    </Notice>
  );
}

/** Each node's last frame, or that of the chosen step. */
function FrameLinks({ chosen }: { chosen?: StepEvent }): ReactElement | null {
  const frames = new Map(useRun((it) => it.frames));
  if (typeof chosen?.frame === "number") frames.set(chosen.node_id, chosen.frame);
  if (frames.size === 0) return null;
  return (
    <div className="frame-links row">
      {[...frames].map(([id, seq]) => (
        <Button key={id} icon={ScanSearch} onClick={() => showFrame(seq)}>
          <NodeName id={id} /> · frame {seq}
        </Button>
      ))}
    </div>
  );
}
