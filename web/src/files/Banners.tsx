/** What keeps work from being saved, and the ways out. */

import { X } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import { useConnection } from "../api/connection";
import { fileUrl } from "../api/invoke";
import { useDocument } from "../document/store";
import { Button, IconButton } from "../ui/Button";
import { Notice, type Tone } from "../ui/Tone";
import { useAction } from "../ui/useAction";
import { type AnyHome, type Home, type Trouble, isGone, useFiles } from "./homes";
import { dropComments, editCopy, settle } from "./opening";
import { ProblemText } from "./ProblemText";
import { saveAll } from "./saving";

export function Banners(): ReactElement {
  const connection = useConnection();
  const { troubled, trouble, keptCopy } = useFiles();
  return (
    <aside className="app-banners" aria-label="Notices">
      {connection === "gone" && (
        <Banner tone="doubtful" title="The server cannot be reached.">
          Your edits are kept in this browser, and will be saved when it is back.
        </Banner>
      )}
      {connection === "deaf" && (
        <Banner tone="doubtful" title="The server's events do not arrive.">
          Your work is saved, but runs cannot be watched. A proxy must let WebSockets through.
        </Banner>
      )}
      {connection === "signed-out" && (
        <Banner
          tone="doubtful"
          title="The server needs you to sign in again."
          actions={
            <a className="button" href="/login" target="_blank">
              Sign in
            </a>
          }
        >
          Your edits are kept in this browser, and will be saved once you have.
        </Banner>
      )}
      {troubled && trouble && trouble.kind !== "outage" && (
        <TroubleBanner key={trouble.kind} home={troubled} trouble={trouble} />
      )}
      {keptCopy && (
        <Banner
          tone="good"
          title="The other version was exported."
          actions={
            <>
              <a className="button" href={fileUrl(keptCopy)} download>
                Download
              </a>
              <IconButton
                icon={X}
                label="Dismiss"
                onClick={() => useFiles.setState({ keptCopy: undefined })}
              />
            </>
          }
        >
          <code>{keptCopy}</code>
        </Banner>
      )}
    </aside>
  );
}

function TroubleBanner({ home, trouble }: { home: Home; trouble: Trouble }): ReactElement {
  const { perform, problem, isBusy } = useAction();
  const isLocked = useDocument((state) => state.isLocked);
  const name = home.path ?? "The working experiment";
  const choice = (label: string, work: () => Promise<unknown>): ReactElement => (
    <Button key={label} disabled={isBusy || isLocked} onClick={() => perform(work)}>
      {label}
    </Button>
  );
  const failure = problem && <ProblemText problem={problem} />;
  const copy = home.path && choice("Edit a copy", () => editCopy(home));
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
    const actions = [choice("Save it again", () => settle(home, "mine")), copy];
    return (
      <Banner tone="bad" title={`${name} was moved or deleted.`} actions={actions}>
        {home.path && "A copy replaces the working experiment."} {failure}
      </Banner>
    );
  }
  if (trouble.kind === "conflict") {
    const actions = [
      choice("Keep mine", () => settle(home, "mine")),
      choice("Use theirs", () => settle(home, "theirs")),
      failure && download,
    ];
    return (
      <Banner tone="bad" title={`${name} was changed in another tab or program.`} actions={actions}>
        Choose the version to go on with. The other is kept as an export. {failure}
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
export function downloadEdits({ wanted, path }: AnyHome): void {
  const link = document.createElement("a");
  const isText = typeof wanted === "string";
  link.href = URL.createObjectURL(new Blob([isText ? wanted : JSON.stringify(wanted, null, 2)]));
  link.download = `${/([^/]+)\.\w+$/.exec(path ?? "")?.[1] ?? "experiment"}.${isText ? "yaml" : "json"}`;
  link.click();
}

interface BannerProps {
  tone: Tone;
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}

export function Banner({ tone, title, actions, children }: BannerProps): ReactElement {
  return (
    <Notice tone={tone}>
      <div className="row">
        <div className="grow">
          <strong>{title}</strong> {children}
        </div>
        {actions}
      </div>
    </Notice>
  );
}
