import { FileDown, GitCompareArrows, Pin, PinOff } from "lucide-react";
import { type ReactElement, Suspense, lazy, useState } from "react";
import { fileUrl } from "../api/invoke";
import { edit, useDocument } from "../document/store";
import { Button } from "../ui/Button";
import { Badge } from "../ui/Tone";
import { StateBadge } from "./StateBadge";
import { useRun } from "./store";
import "./RunSummary.css";

const Compare = lazy(async () => ({ default: (await import("./Compare")).Compare }));

/** The header of the timeline. It stays in view while the timeline is folded. */
export function RunSummary(): ReactElement {
  const run = useRun((it) => it.job?.params);
  const ending = useRun((it) => (it.isRunning ? undefined : it.ending));
  const isRefused = useRun((it) => it.refusal !== undefined);
  const isRunning = useRun((it) => it.isRunning);
  const hasProfiles = useDocument((it) => Boolean(it.experiment.profiles?.length));
  const name = useDocument((it) => it.experiment.name);
  const [isComparing, setComparing] = useState(false);
  const result = isRunning ? "running" : ending?.outcome;
  const report = ending?.report_path;
  const profile = run?.profile ?? "defaults";
  return (
    <div className="run-summary row grow">
      <span role="status" aria-label="Result" title={ending?.error?.message}>
        {isRefused ? (
          <Badge tone="bad">Did not start</Badge>
        ) : (
          result && <StateBadge state={result} />
        )}
      </span>
      <span className="run-values grow faint">
        {run && (hasProfiles || run.overridden) && (
          <span className="one-line" title={`Profile: ${profile}`}>
            {profile}
          </span>
        )}{" "}
        {run?.overridden && <span className="one-line">changed values</span>}
      </span>
      {report && (
        <a className="button" data-look="quiet" href={fileUrl(report)} title={report} download>
          <FileDown aria-hidden />
          Report saved
        </a>
      )}
      <Button look="quiet" icon={GitCompareArrows} onClick={() => setComparing(true)}>
        Compare
      </Button>
      <Seed ofRun={run?.seed ?? undefined} />
      <Suspense>
        {isComparing && <Compare name={name} onClose={() => setComparing(false)} />}
      </Suspense>
    </div>
  );
}

function Seed({ ofRun }: { ofRun?: number }): ReactElement | null {
  const pinned = useDocument((it) => it.experiment.seed ?? undefined);
  const isLocked = useDocument((it) => it.isLocked);
  const seed = pinned ?? ofRun;
  if (seed === undefined) return null;
  const isPinned = pinned !== undefined;
  return (
    <>
      <span className="run-seed faint one-line">
        Seed <span className="mono">{seed}</span>
      </span>
      <Button
        look="quiet"
        icon={isPinned ? PinOff : Pin}
        title={isPinned ? "Draw a new seed for every run" : "Use this seed for every run"}
        disabled={isLocked}
        onClick={() => edit((draft) => (draft.seed = isPinned ? null : seed))}
      >
        {isPinned ? "Unpin" : "Pin"}
      </Button>
    </>
  );
}
