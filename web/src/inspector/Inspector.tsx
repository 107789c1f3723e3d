import { ArrowLeft, ArrowRight } from "lucide-react";
import { type ReactElement, useEffect, useMemo } from "react";
import type { Frame } from "../api/generated";
import { figure, timeOfDay } from "../run/figures";
import { LongList } from "../ui/LongList";
import { Notice } from "../ui/Tone";
import { FrameDetail } from "./FrameDetail";
import { filtered } from "./frames";
import { InspectorTools } from "./InspectorTools";
import { useInspector, watchFrames } from "./store";
import "./Inspector.css";

export function Inspector(): ReactElement {
  useEffect(() => watchFrames(), []);
  const frames = useInspector((it) => it.paused ?? it.frames);
  const filter = useInspector((it) => it.filter);
  const selected = useInspector((it) => it.selected);
  const problem = useInspector((it) => it.problem);
  const isCapturing = useInspector((it) => it.stats?.enabled);
  const shown = useMemo(() => filtered(frames, filter), [frames, filter]);
  return (
    <div className="inspector">
      <InspectorTools />
      {problem && <Notice tone="bad">{problem}</Notice>}
      <div className="inspector-body">
        {shown.length > 0 ? (
          <LongList
            label="Frames"
            className="frames"
            items={shown}
            newest="first"
            selected={shown.findIndex((it) => it.seq === selected)}
            onSelect={({ seq }) => useInspector.setState({ selected: seq })}
          >
            {(frame) => <FrameRow frame={frame} />}
          </LongList>
        ) : (
          <p className="panel-empty">
            {frames.length > 0
              ? "No frame fits the filter."
              : isCapturing
                ? "Capturing. Run the experiment or send a node, and its traffic appears here."
                : "Press Capture to see every message that is sent and received."}
          </p>
        )}
        {selected !== undefined && (
          <FrameDetail
            key={selected}
            seq={selected}
            frame={frames.find((it) => it.seq === selected)}
          />
        )}
      </div>
    </div>
  );
}

function FrameRow({ frame }: { frame: Frame }): ReactElement {
  const [Arrow, direction] = frame.dir === "tx" ? [ArrowRight, "sent"] : [ArrowLeft, "received"];
  return (
    <>
      <span className="mono faint">{timeOfDay(frame.ts)}</span>
      <span className="frame-kind" data-dir={frame.dir}>
        <Arrow role="img" aria-hidden={false} aria-label={direction} />
        {frame.proto.toUpperCase()}
      </span>
      <span className="mono faint one-line wide-only">{frame.remote}</span>
      <span className="one-line">
        {frame.summary} {frame.verdict && <span className="faint">· {frame.verdict}</span>}
      </span>
      <span className="faint one-line wide-only">{frame.source}</span>
      <span className="faint frame-size">{figure(frame.bytes, " B")}</span>
    </>
  );
}
