import type { ReactElement } from "react";

export function Canvas(): ReactElement {
  return <div />;
}
