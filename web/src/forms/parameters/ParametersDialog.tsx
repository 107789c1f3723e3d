import type { ReactElement } from "react";
import { useProblems } from "../../document/problems";
import { useDocument } from "../../document/store";
import { Dialog } from "../../ui/Dialog";
import { ProblemList } from "../ProblemList";
import { Parameters } from "./Parameters";
import { Profiles } from "./Profiles";
import { RunSettings } from "./RunSettings";
import { Secrets } from "./Secrets";
import "./ParametersDialog.css";

export function isAboutParameters({ path }: { path?: string | null }): boolean {
  return /^(params|profiles?|seed|timeout_ms)\b/.test(path ?? "");
}

export function ParametersDialog({ onClose }: { onClose: () => void }): ReactElement {
  const isLocked = useDocument((state) => state.isLocked);
  const problems = useProblems((state) => state.problems).filter(isAboutParameters);
  const faults = problems.map(({ path }) => `.${path}`);
  return (
    <Dialog title="Parameters" wide onClose={onClose}>
      <fieldset className="parameters" disabled={isLocked}>
        <div>
          <Parameters faults={faults} />
          <Profiles faults={faults} />
        </div>
        <div>
          <RunSettings faults={faults} />
          <Secrets />
        </div>
      </fieldset>
      <ProblemList problems={problems} />
    </Dialog>
  );
}
