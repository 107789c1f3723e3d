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
  const [id] = ids;
  // Each node gets a form of its own, but a renamed one keeps its form, and with it the focus.
  const [form, setForm] = useState({ id, key: 0 });
  if (form.id !== id) setForm({ id, key: form.key + 1 });
  if (ids.length > 1) return <SelectedNodes ids={ids} />;
  if (id === undefined) return edge ? <SelectedEdge edge={edge} /> : <Overview />;

  const rename = (to: string): void => {
    setForm({ ...form, id: to });
    renameNode(id, to);
  };
  return <NodeForm key={form.key} nodeId={id} onRename={rename} />;
}

function findEdge(id: string | undefined, { edges }: Experiment): Edge | undefined {
  return id === undefined ? undefined : edges.find((edge) => edgeId(edge) === id);
}
