import type { ReactElement } from "react";

/** The rate that the load of this node will ask for, over time. */
export function RateCurve({ nodeId }: { nodeId: string }): ReactElement {
  return <figure data-node={nodeId} />;
}
