import { Focus, Maximize2, Redo2, Undo2 } from "lucide-react";
import type { ReactElement } from "react";
import { CanvasTools } from "../canvas/CanvasTools";
import { edit, redo, undo, useDocument } from "../document/store";
import { ExperimentsButton, SaveStatus } from "../files/FileControls";
import { ParametersButton } from "../forms/ParametersButton";
import { RunControls } from "../run/RunControls";
import { IconButton } from "../ui/Button";
import { toggleFullscreen, useLayout } from "./layout";

export function Toolbar(): ReactElement {
  return (
    <div className="editor-toolbar row">
      <ExperimentsButton />
      <Name />
      <SaveStatus />
      <span className="grow" />
      <History />
      <hr />
      <CanvasTools />
      <hr />
      <Modes />
      <hr />
      <ParametersButton />
      <RunControls />
    </div>
  );
}

function Name(): ReactElement {
  const name = useDocument((state) => state.experiment.name);
  const isLocked = useDocument((state) => state.isLocked);
  return (
    <input
      className="experiment-name"
      aria-label="Experiment name"
      placeholder="Name the experiment"
      value={name}
      disabled={isLocked}
      onChange={({ target }) => edit((draft) => (draft.name = target.value), "name")}
    />
  );
}

function History(): ReactElement {
  const canUndo = useDocument((state) => state.past.length > 0 && !state.isLocked);
  const canRedo = useDocument((state) => state.future.length > 0 && !state.isLocked);
  return (
    <>
      <IconButton icon={Undo2} label="Undo" disabled={!canUndo} onClick={undo} />
      <IconButton icon={Redo2} label="Redo" disabled={!canRedo} onClick={redo} />
    </>
  );
}

function Modes(): ReactElement {
  const isFocused = useLayout((layout) => layout.isFocused);
  return (
    <>
      <IconButton
        icon={Focus}
        label="Focus mode"
        aria-pressed={isFocused}
        onClick={() => useLayout.setState({ isFocused: !isFocused })}
      />
      {document.fullscreenEnabled && (
        <IconButton icon={Maximize2} label="Fullscreen" onClick={toggleFullscreen} />
      )}
    </>
  );
}
