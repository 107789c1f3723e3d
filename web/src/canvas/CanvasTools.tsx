import type { ReactElement } from "react";

export function CanvasTools(): ReactElement {
  return <div />;
}
