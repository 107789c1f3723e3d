import type { ReactElement } from "react";

export function RunControls(): ReactElement {
  return <div />;
}
