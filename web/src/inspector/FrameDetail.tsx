import { X } from "lucide-react";
import { type ReactElement, useState } from "react";
import type { Frame } from "../api/generated";
import { invoke } from "../api/invoke";
import { figure } from "../run/figures";
import { Button, IconButton } from "../ui/Button";
import { attempt, useInspector } from "./store";

/** How much of a frame its own `hex` shows. */
const DUMPED_BYTES = 1024;

export function FrameDetail({ seq, frame }: { seq: number; frame?: Frame }): ReactElement {
  const isFetching = useInspector((it) => it.isFetching);
  return (
    <section
      ref={takeLostFocus}
      className="frame-detail stack"
      aria-label={`Frame ${seq}`}
      tabIndex={0}
    >
      <div className="row">
        <h3 className="grow one-line">
          Frame {seq} <span className="faint">{frame?.source}</span>
        </h3>
        <IconButton
          icon={X}
          label="Close the frame"
          onClick={() => useInspector.setState({ selected: undefined })}
        />
      </div>
      {frame && <Content frame={frame} />}
      {!frame && !isFetching && <p>It was cleared, or has made room for newer frames.</p>}
    </section>
  );
}

/** The timeline's link to a frame is gone once it has been followed. */
function takeLostFocus(section: HTMLElement | null): void {
  if (document.activeElement === document.body) section?.focus();
}

function Content({ frame }: { frame: Frame }): ReactElement {
  const { seq, local, remote, dir, bytes, kept, summary, verdict, detail, hex } = frame;
  const [dump, setDump] = useState<string>();
  const showAll = (): void =>
    void attempt(async () => setDump((await invoke("inspect_payload", { seq })).dump));
  return (
    <>
      <p className="mono faint">
        {local} {dir === "tx" ? "→" : "←"} {remote} · {figure(bytes, " B")}
        {kept > 0 && kept < bytes && `, of which ${figure(kept)} are kept`}
        {verdict && ` · ${verdict}`}
      </p>
      {!detail?.includes(summary) && <p>{summary}</p>}
      {detail && <pre>{detail}</pre>}
      {hex && <pre className="hex">{dump ?? hex}</pre>}
      {kept > DUMPED_BYTES && !dump && (
        <Button onClick={showAll}>Show all {figure(kept)} bytes</Button>
      )}
    </>
  );
}
