import type { ReactElement } from "react";
import { nodeType, useCatalogue } from "../document/catalogue";
import { findNode } from "../document/graph";
import { useDocument } from "../document/store";

/** Its type and its id, or its id alone once the experiment no longer has it. */
export function NodeName({ id }: { id: string }): ReactElement {
  const type = useDocument(({ experiment }) => findNode(id, experiment)?.type);
  const label = useCatalogue((catalogue) => type && nodeType(type, catalogue)?.label);
  return (
    <span className="one-line">
      {label} {label?.toLowerCase() !== id && <span className="faint">{id}</span>}
    </span>
  );
}
