import type { ReactElement } from "react";

export function ParametersButton(): ReactElement {
  return <div />;
}
