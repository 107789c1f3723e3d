import { type ReactElement, useState } from "react";
import { Banner, downloadEdits } from "../files/Banners";
import { type Home, isGone } from "../files/homes";
import { ProblemText } from "../files/ProblemText";
import { saveAll } from "../files/saving";
import { hrefOf } from "../shell/route";
import { Button } from "../ui/Button";
import { useAction } from "../ui/useAction";
import { settleScenario } from "./files";

interface Props {
  path: string;
  home: Home<string>;
}

/** What keeps a scenario from being saved, and the ways out. The app itself tells of an outage. */
export function SaveTrouble({ path, home }: Props): ReactElement | null {
  const { perform, problem, isBusy } = useAction();
  const [copy, setCopy] = useState<string>();
  const choice = (label: string, work: () => Promise<unknown>): ReactElement => (
    <Button key={label} disabled={isBusy} onClick={() => perform(work)}>
      {label}
    </Button>
  );
  const settle = (label: string, winner: "mine" | "theirs"): ReactElement =>
    choice(label, () => settleScenario(path, winner).then(setCopy));
  const download = choice("Download mine", async () => downloadEdits(home));
  const failure = problem && <ProblemText problem={problem} />;

  if (isGone(home)) {
    const actions = [settle("Save it again", "mine"), download];
    return (
      <Banner tone="bad" title={`${path} was moved or deleted.`} actions={actions}>
        {failure}
      </Banner>
    );
  }
  if (home.trouble?.kind === "conflict") {
    const choices = [settle("Keep mine", "mine"), settle("Use theirs", "theirs")];
    const title = `${path} was changed in another tab or program.`;
    return (
      <Banner tone="bad" title={title} actions={[...choices, failure && download]}>
        Choose the version to go on with. The other is kept as a copy. {failure}
      </Banner>
    );
  }
  if (home.trouble?.kind === "refused") {
    const actions = [choice("Try again", saveAll), download];
    return (
      <Banner tone="bad" title={`${path} could not be saved.`} actions={actions}>
        <ProblemText problem={home.trouble.problem} />
      </Banner>
    );
  }
  if (!copy) return null;
  const dismiss = choice("Dismiss", async () => setCopy(undefined));
  return (
    <Banner tone="good" title="The other version was kept." actions={dismiss}>
      <a href={hrefOf("scenarios", copy)}>{copy}</a>
    </Banner>
  );
}
