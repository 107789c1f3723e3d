import type { ReactElement } from "react";
import { Badge, type Tone } from "../ui/Tone";
import type { NodeState } from "./log";
import { useNodeState } from "./store";

const LOOKS: Record<NodeState, [string, Tone]> = {
  running: ["Running", "busy"],
  passed: ["Passed", "good"],
  failed: ["Failed", "bad"],
  retry: ["Retrying", "doubtful"],
  repeating: ["Repeating", "busy"],
  load: ["Under load", "busy"],
  stopped: ["Stopped", "plain"],
};

export function StateBadge({ state }: { state: NodeState }): ReactElement {
  const [label, tone] = LOOKS[state];
  return <Badge tone={tone}>{label}</Badge>;
}

/** Nothing, until a run reaches the node. */
export function NodeBadge({ nodeId }: { nodeId: string }): ReactElement | null {
  const state = useNodeState(nodeId);
  return state ? <StateBadge state={state} /> : null;
}
