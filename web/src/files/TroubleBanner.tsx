/** What keeps one file from being saved, be it an experiment or a scenario, and the ways out. */

import type { ReactElement } from "react";
import { Banner } from "../ui/Banner";
import { Button } from "../ui/Button";
import { useAction } from "../ui/useAction";
import { type AnyHome, type Trouble, isGone } from "./homes";
import { dropComments } from "./opening";
import { ProblemText } from "./ProblemText";
import { saveAll } from "./saving";

interface Props {
  home: AnyHome;
  trouble: Trouble;
  isLocked?: boolean;
  onSettle: (winner: "mine" | "theirs") => Promise<unknown>;
  /** If its edits can go on as the working experiment. */
  onEditCopy?: () => Promise<unknown>;
}

export function TroubleBanner(props: Props): ReactElement {
  const { home, trouble, isLocked, onSettle, onEditCopy } = props;
  const { perform, problem, isBusy } = useAction();
  const name = home.path ?? "The working experiment";
  const choice = (label: string, work: () => Promise<unknown>): ReactElement => (
    <Button key={label} disabled={isBusy || isLocked} onClick={() => perform(work)}>
      {label}
    </Button>
  );
  const failure = problem && <ProblemText problem={problem} />;
  const copy = onEditCopy && choice("Edit a copy", onEditCopy);
  const download = choice("Download mine", async () => downloadEdits(home));

  if (trouble.kind === "comments") {
    const actions = [choice("Save without comments", () => dropComments(home)), copy];
    return (
      <Banner tone="doubtful" title={`${name} has comments.`} actions={actions}>
        Saving from the editor would drop them, so your changes are not saved yet. A copy replaces
        the working experiment. {failure}
      </Banner>
    );
  }
  if (isGone(home)) {
    const actions = [choice("Save it again", () => onSettle("mine")), copy ?? download];
    return (
      <Banner tone="bad" title={`${name} was moved or deleted.`} actions={actions}>
        {copy && "A copy replaces the working experiment."} {failure}
      </Banner>
    );
  }
  if (trouble.kind === "conflict") {
    const actions = [
      choice("Keep mine", () => onSettle("mine")),
      choice("Use theirs", () => onSettle("theirs")),
      failure && download,
    ];
    return (
      <Banner tone="bad" title={`${name} was changed in another tab or program.`} actions={actions}>
        Choose the version to go on with. The other is kept as a copy. {failure}
      </Banner>
    );
  }
  const actions = [choice("Try again", saveAll), download];
  return (
    <Banner tone="bad" title={`${name} could not be saved.`} actions={actions}>
      <ProblemText problem={trouble.problem} />
    </Banner>
  );
}

/** Without the server, which may be unable to write anything. */
function downloadEdits({ wanted, path }: AnyHome): void {
  const link = document.createElement("a");
  const isText = typeof wanted === "string";
  link.href = URL.createObjectURL(new Blob([isText ? wanted : JSON.stringify(wanted, null, 2)]));
  link.download = `${/([^/]+)\.\w+$/.exec(path ?? "")?.[1] ?? "experiment"}.${isText ? "yaml" : "json"}`;
  link.click();
}
