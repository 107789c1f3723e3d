import { type ReactElement, useState } from "react";
import type { Home } from "../files/homes";
import { TroubleBanner } from "../files/TroubleBanner";
import { hrefOf } from "../shell/route";
import { Banner } from "../ui/Banner";
import { Button } from "../ui/Button";
import { settleScenario } from "./files";

interface Props {
  path: string;
  home: Home<string>;
}

/** What keeps a scenario from being saved, and the ways out. The app itself tells of an outage. */
export function SaveTrouble({ path, home }: Props): ReactElement | null {
  const [copy, setCopy] = useState<string>();
  if (home.trouble && home.trouble.kind !== "outage") {
    return (
      <TroubleBanner
        home={home}
        trouble={home.trouble}
        onSettle={(winner) => settleScenario(path, winner).then(setCopy)}
      />
    );
  }
  if (!copy) return null;
  const dismiss = <Button onClick={() => setCopy(undefined)}>Dismiss</Button>;
  return (
    <Banner tone="good" title="The other version was kept." actions={dismiss}>
      <a href={hrefOf("scenarios", copy)}>{copy}</a>
    </Banner>
  );
}
