import { Handle, type NodeProps, Position } from "@xyflow/react";
import { TriangleAlert } from "lucide-react";
import { memo, type ReactElement, type SyntheticEvent } from "react";
import { labelOf, nodeType, outputsOf } from "../document/catalogue";
import { useNode } from "../document/graph";
import { CARD_HEAD, OUTPUT_ROW } from "../document/layout";
import { useNodeProblems, useProblems } from "../document/problems";
import { useDocument } from "../document/store";
import { marksOf, summaryOf } from "../document/summary";
import { NodeBadge } from "../run/StateBadge";
import "./Card.css";
import { nameOf, titled } from "./looks";
import { outputTop } from "./mirror";
import { NodeIcon } from "./NodeIcon";
import { setPending, useCanvas } from "./store";

/** These have marks of their own, which a half-drawn graph is full of. */
const UNFINISHED = ["graph.outputs_required", "graph.unreachable"];

/** Its place is no concern of its own, so a drag does not render it. */
export const Card = memo(CardOf, (before, now) => before.id === now.id);

function CardOf({ id }: NodeProps): ReactElement | null {
  const node = useNode(id);
  const fault = useNodeProblems(id).find(({ code }) => !UNFINISHED.includes(code));
  const isUnreachable = useProblems(({ unreachable }) => unreachable.has(id));
  if (!node) return null;
  const [summary, marks, outputs] = [summaryOf(node), marksOf(node), outputsOf(node.type)];
  return (
    <div
      className="card"
      data-group={nodeType(node.type)?.group}
      data-faulty={fault !== undefined}
      data-unreachable={isUnreachable}
    >
      <div
        className="card-head"
        style={{ height: CARD_HEAD }}
        title={`${nameOf(node)}\n${summary}`}
      >
        <NodeIcon type={node.type} />
        <strong className="one-line">{labelOf(node.type)}</strong>
        <span className="card-summary one-line">{summary}</span>
      </div>
      {outputs.length > 1 &&
        outputs.map((port) => (
          <div key={port} className="card-output" style={{ height: OUTPUT_ROW }} aria-hidden>
            {titled(port)}
          </div>
        ))}
      {isUnreachable && <span className="unseen">Start does not lead here.</span>}
      {fault && (
        <span className="card-fault" role="img" aria-label={fault.message} title={fault.message}>
          <TriangleAlert aria-hidden />
        </span>
      )}
      <span className="card-state">
        <NodeBadge nodeId={id} />
      </span>
      {marks.length > 0 && (
        <span className="card-marks">
          {marks.map((mark) => (
            <span key={mark}>{mark}</span>
          ))}
        </span>
      )}
      <Handle
        type="target"
        position={Position.Left}
        isConnectableStart={false}
        style={{ top: CARD_HEAD / 2 }}
      />
      {outputs.map((port, index) => (
        <OutputHandle key={port} from={id} port={port} top={outputTop(index, outputs.length)} />
      ))}
    </div>
  );
}

function OutputHandle({
  from,
  port,
  top,
}: {
  from: string;
  port: string;
  top: number;
}): ReactElement {
  const isUnwired = useProblems(({ unwired }) => unwired.get(from)?.includes(port) ?? false);
  const isPending = useCanvas(({ pending }) => pending?.from === from && pending.port === port);
  const toggle = (event: SyntheticEvent): void => {
    event.stopPropagation();
    event.preventDefault();
    if (!useDocument.getState().isLocked) setPending(isPending ? undefined : { from, port });
  };
  return (
    <Handle
      id={port}
      type="source"
      position={Position.Right}
      isConnectableEnd={false}
      style={{ top }}
      role="button"
      tabIndex={0}
      aria-label={`Output ${titled(port)}${isUnwired ? ", needs a connection" : ""}`}
      aria-pressed={isPending}
      title="Drag to a node, or click and then choose one"
      data-unwired={isUnwired}
      onClick={toggle}
      onKeyDown={(event) => ["Enter", " "].includes(event.key) && toggle(event)}
    />
  );
}
