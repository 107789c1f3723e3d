import { Circle, Download, Pause, Square, Trash2 } from "lucide-react";
import type { ReactElement } from "react";
import { type Args, fileUrl, invoke } from "../api/invoke";
import { figure } from "../run/figures";
import { Button, IconButton } from "../ui/Button";
import { Popover } from "../ui/Popover";
import type { Filter } from "./frames";
import { attempt, clearFrames, setCapturing, togglePause, useInspector } from "./store";

const PROTOCOLS = ["osc", "udp", "tcp", "http", "mqtt", "ws"];

export function InspectorTools(): ReactElement {
  const stats = useInspector((it) => it.stats);
  const isPaused = useInspector((it) => it.paused !== undefined);
  const filter = useInspector((it) => it.filter);
  const bound = (key: keyof Filter) => ({
    value: filter[key],
    onChange: ({ target }: { target: { value: string } }) =>
      useInspector.setState({ filter: { ...filter, [key]: target.value } }),
  });
  return (
    <div className="inspector-tools row">
      <Button icon={stats?.enabled ? Square : Circle} onClick={() => setCapturing(!stats?.enabled)}>
        {stats?.enabled ? "Stop capturing" : "Capture"}
      </Button>
      <input type="search" aria-label="Filter frames" placeholder="Filter" {...bound("text")} />
      <select aria-label="Protocol" {...bound("proto")}>
        <option value="">All protocols</option>
        {PROTOCOLS.map((it) => (
          <option key={it} value={it}>
            {it.toUpperCase()}
          </option>
        ))}
      </select>
      <select aria-label="Direction" {...bound("dir")}>
        <option value="">Both ways</option>
        <option value="tx">Sent</option>
        <option value="rx">Received</option>
      </select>
      <span className="grow faint one-line">
        {stats && figure(stats.buffered, stats.buffered === 1 ? " frame" : " frames")}
        {!!stats?.skipped && ` · ${figure(stats.skipped)} skipped`}
        {isPaused && " · paused"}
      </span>
      <IconButton
        icon={Pause}
        label="Pause the list"
        aria-pressed={isPaused}
        onClick={togglePause}
      />
      <IconButton icon={Trash2} label="Clear frames" onClick={clearFrames} />
      <Popover
        label="Export frames"
        trigger={(opener) => (
          <IconButton
            icon={Download}
            label="Export frames"
            disabled={!stats?.buffered}
            {...opener}
          />
        )}
      >
        {(close) => (
          <div className="stack" onClick={close}>
            <Button onClick={() => exportFrames("jsonl")}>As JSON lines</Button>
            <Button onClick={() => exportFrames("txt")}>As text with hex dumps</Button>
          </div>
        )}
      </Popover>
    </div>
  );
}

function exportFrames(format: Args<"inspect_export">["format"]): void {
  void attempt(async () => {
    const href = fileUrl(await invoke("inspect_export", { format }));
    Object.assign(document.createElement("a"), { href, download: "" }).click();
  });
}
