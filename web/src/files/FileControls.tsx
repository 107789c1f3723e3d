import { Check, CircleAlert, File, FolderOpen, Menu } from "lucide-react";
import { type ReactElement, useState } from "react";
import { useInfo } from "../shell/start";
import { IconButton } from "../ui/Button";
import { ExperimentsDialog } from "./ExperimentsDialog";
import { useFiles } from "./homes";
import "./FileControls.css";

export function ExperimentsButton(): ReactElement {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <IconButton icon={Menu} label="Experiments" onClick={() => setOpen(true)} />
      {isOpen && <ExperimentsDialog onClose={() => setOpen(false)} />}
    </>
  );
}

const STATUSES = { saved: "Saved", saving: "Saving…", failed: "Save failed" };

export function SaveStatus(): ReactElement {
  return <SaveMark status={useFiles((files) => files.status)} />;
}

export function SaveMark({ status }: { status: keyof typeof STATUSES }): ReactElement {
  return (
    <span className="save-status row" role="status" data-status={status}>
      {status === "failed" ? <CircleAlert aria-hidden /> : <Check aria-hidden />}
      {STATUSES[status]}
    </span>
  );
}

/** Where the work is kept: the experiment's file in the editor, and elsewhere the folder. */
export function Place({ isEditor }: { isEditor: boolean }): ReactElement {
  const file = useFiles((files) => (isEditor ? files.keptAt : undefined));
  const folder = useInfo((info) => info?.folder ?? info?.data_dir);
  const place = file ?? folder;
  if (!place) return <span className="grow" />;
  return (
    <p className="place row grow faint" title={place}>
      {file ? <File aria-hidden /> : <FolderOpen aria-hidden />}
      <span>Kept in</span>
      <span className="one-line">
        <bdi>{place}</bdi>
      </span>
    </p>
  );
}
