import { type ReactElement, useState } from "react";
import { useShallow } from "zustand/react/shallow";
import { edgeId, findNode } from "../document/graph";
import { useDocument } from "../document/store";
import type { Edge, Experiment } from "../document/types";
import { renameNode } from "./editing";
import { NodeForm } from "./NodeForm";
import { Overview, SelectedEdge, SelectedNodes } from "./Overview";
import "./Properties.css";

export function Properties(): ReactElement {
  const ids = useDocument(
    useShallow(({ selection, experiment }) =>
      [...selection.nodes].filter((id) => findNode(id, experiment)),
    ),
  );
  const edge = useDocument(({ selection, experiment }) => findEdge(selection.edge, experiment));
  // A renamed node keeps its form, and with it the focus.
  const [renamed, setRenamed] = useState<{ id: string; key: string }>();
  const [id] = ids;
  if (ids.length > 1) return <SelectedNodes ids={ids} />;
  if (id === undefined) return edge ? <SelectedEdge edge={edge} /> : <Overview />;

  const key = renamed?.id === id ? renamed.key : id;
  const rename = (to: string): void => {
    setRenamed({ id: to, key });
    renameNode(id, to);
  };
  return <NodeForm key={key} nodeId={id} onRename={rename} />;
}

function findEdge(id: string | undefined, { edges }: Experiment): Edge | undefined {
  return id === undefined ? undefined : edges.find((edge) => edgeId(edge) === id);
}
