import { type ReactElement, useState } from "react";
import type { Problem } from "../api/invoke";
import { useInfo } from "../shell/start";
import { Button } from "../ui/Button";
import { Notice } from "../ui/Tone";
import { useAction } from "../ui/useAction";
import { ExperimentsDialog } from "./ExperimentsDialog";
import { useFiles } from "./homes";
import { openFile } from "./opening";
import { ProblemText } from "./ProblemText";

/** Takes the editor's place, so that nothing can be saved over the file. */
export function Unreadable(first: { problem: Problem }): ReactElement {
  const path = useFiles((files) => files.path);
  const isProject = useInfo((info) => Boolean(info?.folder));
  const { perform, problem = first.problem } = useAction();
  const [isChoosing, setChoosing] = useState(false);
  return (
    <section className="app-message stack">
      <h2>{path ?? "The working experiment"} cannot be read</h2>
      <Notice tone="bad">
        <ProblemText problem={problem} />
      </Notice>
      <p>
        The file has been left as it is. Mend it{!path && ", or move it away to start afresh"}, and
        try again.
      </p>
      <div className="row">
        <Button look="primary" onClick={() => perform(() => openFile(path))}>
          Try again
        </Button>
        {isProject && <Button onClick={() => setChoosing(true)}>Open another…</Button>}
      </div>
      {isChoosing && <ExperimentsDialog onClose={() => setChoosing(false)} />}
    </section>
  );
}
