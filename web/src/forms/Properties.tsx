import type { ReactElement } from "react";

export function Properties(): ReactElement {
  return <div />;
}
