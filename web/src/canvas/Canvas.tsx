import {
  Background,
  ReactFlow,
  SelectionMode,
  useOptionsStore,
  useReactFlowStoreApi,
  useViewportStore,
} from "@xyflow/react";
import "@xyflow/react/dist/base.css";
import { type ReactElement, useEffect } from "react";
import { useCatalogue } from "../document/catalogue";
import { useDocument } from "../document/store";
import { watchProblems } from "../document/validation";
import "./Canvas.css";
import { Card } from "./Card";
import { GESTURES } from "./gestures";
import { Hints } from "./Hints";
import { listenForKeys } from "./keys";
import { Menus } from "./Menus";
import { mirror } from "./mirror";
import { ProblemCount, ViewTools } from "./Overlays";
import { LEAST_ZOOM, MOST_ZOOM } from "./view";
import { Return, Wire } from "./Wire";

const NODE_TYPES = { card: Card };
const EDGE_TYPES = { wire: Wire, return: Return };
const TOGGLING_KEYS = ["Shift", "Control", "Meta"];
/** Past this, cards that are out of sight are not drawn, and are reached by Find, not by Tab. */
const MOST_DRAWN = 60;
const LEGIBLE_ZOOM = 0.4;

export function Canvas(): ReactElement {
  useEffect(() => listenForKeys(), []);
  useEffect(() => watchProblems(), []);
  return (
    <div className="canvas">
      <Graph />
      <ViewTools />
      <ProblemCount />
      <Hints />
      <Menus />
    </div>
  );
}

function Graph(): ReactElement {
  const isLocked = useDocument((state) => state.isLocked);
  const isLarge = useDocument(({ experiment }) => experiment.nodes.length > MOST_DRAWN);
  const isFar = useViewportStore(({ transform }) => transform[2] < LEGIBLE_ZOOM);
  return (
    <ReactFlow
      {...GESTURES}
      aria-label="Canvas"
      data-overview={isLarge && isFar}
      tabIndex={-1}
      nodeTypes={NODE_TYPES}
      edgeTypes={EDGE_TYPES}
      minZoom={LEAST_ZOOM}
      maxZoom={MOST_ZOOM}
      nodesDraggable={!isLocked}
      onlyRenderVisibleElements={isLarge}
      panOnScroll
      zoomOnDoubleClick={false}
      selectionMode={SelectionMode.Partial}
      multiSelectionKeyCode={TOGGLING_KEYS}
      deleteKeyCode={null}
      panActivationKeyCode={null}
      disableKeyboardA11y
      connectOnClick={false}
      connectionDragThreshold={4}
      nodeDragThreshold={2}
      paneDragThreshold={3}
    >
      <Background gap={20} size={1.5} />
      <Mirror />
    </ReactFlow>
  );
}

function Mirror(): null {
  const flow = useReactFlowStoreApi();
  const hasTypes = useCatalogue(({ nodes }) => nodes.length > 0);
  const hasSize = useViewportStore(({ width }) => width > 0);
  const canPan = useOptionsStore(({ panZoom }) => panZoom !== null);
  const isReady = hasTypes && hasSize && canPan;
  useEffect(() => (isReady ? mirror(flow) : undefined), [flow, isReady]);
  return null;
}
