import type { ReactElement } from "react";
import { NodeIcon } from "../canvas/NodeIcon";
import { type Shape, useCatalogue, useNodeType } from "../document/catalogue";
import { findNode, useNode } from "../document/graph";
import { useNodeProblems } from "../document/problems";
import { useDocument } from "../document/store";
import { TryNode } from "../trying/TryNode";
import { NameInput } from "./controls/NameInput";
import { FormContext } from "./fields/form";
import { MapFields } from "./fields/MapFields";
import { looksOf } from "./looks/nodes";
import { SETTINGS } from "./looks/settings";
import { Preview } from "./Preview";
import { ProblemList } from "./ProblemList";
import { Prose } from "./Prose";
import { templatedIn } from "./templated";
import { asText } from "./values";
import "./fields/fields.css";

interface Props {
  nodeId: string;
  onRename: (id: string) => void;
}

export function NodeForm({ nodeId, onRename }: Props): ReactElement | null {
  const node = useNode(nodeId);
  const type = useNodeType(node?.type ?? "");
  const allSettings = useCatalogue((catalogue) => catalogue.settings);
  const problems = useNodeProblems(nodeId);
  const isLocked = useDocument((state) => state.isLocked);
  const transport = useDocument(({ experiment }) => {
    const relay = node?.relay === undefined ? node : findNode(asText(node.relay), experiment);
    return asText(relay?.protocol ?? "udp");
  });
  if (!node || !type) return null;

  // A setting that the type does not take is shown while a file has it, to be switched off.
  const settings = allSettings.filter(
    ({ key }) => type.settings.includes(key) || (key in SETTINGS && node[key] != null),
  );
  const look = { label: type.label, fields: looksOf(node.type) };
  const shape: Shape = { type: "map", fields: [...type.fields, ...settings] };
  const texts = templatedIn(shape, look, node);
  const faults = problems.map(({ path }) => path?.replace(/^nodes\[\d+\]/, "") ?? "");

  return (
    <div className="properties">
      <header className="row">
        <NodeIcon type={node.type} />
        <h2>{type.label}</h2>
        <NameInput
          aria-label="Node id"
          title="What edges, other nodes and reports call it"
          value={nodeId}
          disabled={isLocked}
          isTaken={(id) => findNode(id) !== undefined}
          onRename={onRename}
        />
      </header>
      <ProblemList problems={problems} />
      <div className="properties-body stack" tabIndex={isLocked ? 0 : undefined}>
        <p className="form-help">
          <Prose text={type.description} />
        </p>
        <FormContext value={{ nodeId, nodeType: node.type, transport, faults }}>
          <fieldset disabled={isLocked}>
            <MapFields slot={{ path: [], shape, look, value: node }} />
          </fieldset>
        </FormContext>
      </div>
      <footer>
        {texts.length > 0 && <Preview node={node} texts={texts} />}
        <TryNode nodeId={nodeId} />
      </footer>
    </div>
  );
}
