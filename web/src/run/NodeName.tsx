import type { ReactElement } from "react";
import { nodeType, useCatalogue } from "../document/catalogue";
import { useDocument } from "../document/store";
import type { Node } from "../document/types";

const indexes = new WeakMap<Node[], Map<string, string>>();

/** Every row in view asks after each edit, so the nodes are gone through once for them all. */
function typeOf(nodes: Node[], id: string): string | undefined {
  const index = indexes.get(nodes) ?? new Map(nodes.map((it) => [it.id, it.type]));
  indexes.set(nodes, index);
  return index.get(id);
}

/** Its type and its id, or its id alone once the experiment no longer has it. */
export function NodeName({ id }: { id: string }): ReactElement {
  const type = useDocument(({ experiment }) => typeOf(experiment.nodes, id));
  const label = useCatalogue((catalogue) => type && nodeType(type, catalogue)?.label);
  return (
    <span className="one-line">
      {label} {label?.toLowerCase() !== id && <span className="faint">{id}</span>}
    </span>
  );
}
