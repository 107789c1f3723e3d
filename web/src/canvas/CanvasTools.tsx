import { Plus, Search, Trash2, Workflow } from "lucide-react";
import type { ReactElement } from "react";
import { useDocument } from "../document/store";
import { Button, IconButton } from "../ui/Button";
import { arrange, offerNodes, removeSelection } from "./actions";
import { MODIFIER } from "./keys";
import { below, openMenu } from "./store";

/** The canvas's part of the toolbar. */
export function CanvasTools(): ReactElement {
  const isLocked = useDocument((state) => state.isLocked);
  const hasSelection = useDocument(({ selection }) => selection.nodes.size > 0 || !!selection.edge);
  return (
    <>
      <Button
        icon={Plus}
        title="Add node (A)"
        disabled={isLocked}
        onClick={({ currentTarget }) => offerNodes(undefined, below(currentTarget))}
      >
        Add node
      </Button>
      <IconButton
        icon={Trash2}
        label="Delete the selection"
        disabled={isLocked || !hasSelection}
        onClick={removeSelection}
      />
      <IconButton icon={Workflow} label="Arrange" disabled={isLocked} onClick={arrange} />
      <IconButton
        icon={Search}
        label="Find a node"
        title={`Find a node (${MODIFIER}+F)`}
        onClick={({ currentTarget }) => openMenu({ kind: "find", near: below(currentTarget) })}
      />
    </>
  );
}
