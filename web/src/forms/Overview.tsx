/** What the pane shows while no single node is selected. */

import { Copy, Plus, Trash2 } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import type { Problem } from "../api/invoke";
import { duplicate, offerNodes, removeSelection } from "../canvas/actions";
import { NodeIcon } from "../canvas/NodeIcon";
import { labelOf } from "../document/catalogue";
import { findNode } from "../document/graph";
import { revealNode } from "../document/operations";
import { useProblems } from "../document/problems";
import { useDocument } from "../document/store";
import type { Edge } from "../document/types";
import { Button } from "../ui/Button";
import { isAboutParameters } from "./parameters/ParametersDialog";
import { ActiveProfile } from "./parameters/Profiles";
import { openParameters } from "./ParametersButton";
import { ProblemAdvice } from "./ProblemList";

const MOST_LISTED = 30;

function Pane({ title, children }: { title: string; children: ReactNode }): ReactElement {
  return (
    <div className="properties">
      <header className="row">
        <h2>{title}</h2>
      </header>
      <div className="properties-body stack">{children}</div>
    </div>
  );
}

function Editing({ children }: { children: ReactNode }): ReactElement {
  return (
    <fieldset className="stack" disabled={useDocument((state) => state.isLocked)}>
      {children}
    </fieldset>
  );
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function Rest({ of }: { of: unknown[] }): ReactNode {
  return of.length > MOST_LISTED && <p className="faint">and {of.length - MOST_LISTED} more</p>;
}

export function Overview(): ReactElement {
  const nodes = useDocument((state) => state.experiment.nodes.length);
  const edges = useDocument((state) => state.experiment.edges.length);
  const problems = useProblems((state) => state.problems);
  return (
    <Pane title="Experiment">
      <p className="faint">
        {counted(nodes, "node")} and {counted(edges, "connection")}. Select a node to see its
        fields.
      </p>
      <Editing>
        <ActiveProfile />
        <div className="row">
          <Button icon={Plus} onClick={() => offerNodes()}>
            Add a node…
          </Button>
        </div>
      </Editing>
      {problems.length > 0 && (
        <section className="problem-list">
          <h3>{counted(problems.length, "problem")}</h3>
          {problems.slice(0, MOST_LISTED).map((problem, index) => (
            <ProblemLink key={index} problem={problem} />
          ))}
          <Rest of={problems} />
        </section>
      )}
    </Pane>
  );
}

/** It leads to where the problem can be mended, if that is known. */
function ProblemLink({ problem }: { problem: Problem }): ReactElement {
  const { node } = problem;
  const go = node
    ? () => revealNode(node)
    : isAboutParameters(problem)
      ? openParameters
      : undefined;
  const Tag = go ? "button" : "p";
  return (
    <Tag className="notice problem" data-tone="bad" onClick={go}>
      {node && <code className="faint">{node}</code>}
      <ProblemAdvice problem={problem} />
    </Tag>
  );
}

function NodeLinks({ ids }: { ids: string[] }): ReactElement {
  return (
    <div className="node-links">
      {ids.map((id) => {
        const type = findNode(id)?.type ?? "";
        return (
          <Button key={id} look="quiet" onClick={() => revealNode(id)}>
            <NodeIcon type={type} />
            {labelOf(type)}
            <code className="faint grow one-line">{id}</code>
          </Button>
        );
      })}
    </div>
  );
}

export function SelectedNodes({ ids }: { ids: string[] }): ReactElement {
  return (
    <Pane title={`${ids.length} nodes selected`}>
      <Editing>
        <div className="row">
          <Button icon={Copy} onClick={duplicate}>
            Duplicate
          </Button>
          <Button icon={Trash2} onClick={removeSelection}>
            Delete
          </Button>
        </div>
      </Editing>
      <NodeLinks ids={ids.slice(0, MOST_LISTED)} />
      <Rest of={ids} />
    </Pane>
  );
}

export function SelectedEdge({ edge: { from, port, to } }: { edge: Edge }): ReactElement {
  return (
    <Pane title="Connection">
      <p className="faint">
        From the output <code>{port}</code> of the first node to the second.
      </p>
      <NodeLinks ids={[from, to]} />
      <Editing>
        <div className="row">
          <Button icon={Plus} onClick={() => offerNodes()}>
            Insert a node…
          </Button>
          <Button icon={Trash2} onClick={removeSelection}>
            Delete
          </Button>
        </div>
      </Editing>
    </Pane>
  );
}
