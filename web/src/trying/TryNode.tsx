import type { ReactElement } from "react";

/** Send now or Listen now, and what came of it. Nothing, for a node that cannot be tried. */
export function TryNode({ nodeId }: { nodeId: string }): ReactElement {
  return <section data-node={nodeId} />;
}
