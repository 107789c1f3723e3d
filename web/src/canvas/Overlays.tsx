import { useViewportStore } from "@xyflow/react";
import { Keyboard, TriangleAlert, ZoomIn, ZoomOut } from "lucide-react";
import type { ReactElement } from "react";
import { useProblems } from "../document/problems";
import { Button, IconButton } from "../ui/Button";
import { MODIFIER as MOD, ZOOM_STEP } from "./keys";
import { below, openMenu } from "./store";
import { fitAll, zoomBy, zoomTo } from "./view";

export function ProblemCount(): ReactElement | null {
  const count = useProblems(({ problems }) => problems.length);
  if (count === 0) return null;
  return (
    <div className="canvas-tools canvas-problems" data-corner="top-right">
      <Button
        look="quiet"
        icon={TriangleAlert}
        onClick={({ currentTarget }) => openMenu({ kind: "problems", near: below(currentTarget) })}
      >
        {count === 1 ? "1 problem" : `${count} problems`}
      </Button>
    </div>
  );
}

export function ViewTools(): ReactElement {
  const percent = useViewportStore(({ transform }) => Math.round(transform[2] * 100));
  return (
    <div className="canvas-tools" data-corner="bottom-left" role="group" aria-label="View">
      <IconButton icon={ZoomOut} label="Zoom out" onClick={() => zoomBy(1 / ZOOM_STEP)} />
      <Button look="quiet" data-zoom title={`Zoom to 100 % (${MOD}+1)`} onClick={() => zoomTo(1)}>
        {percent} %
      </Button>
      <IconButton icon={ZoomIn} label="Zoom in" onClick={() => zoomBy(ZOOM_STEP)} />
      <Button look="quiet" title={`Show all nodes (${MOD}+0)`} onClick={fitAll}>
        Fit
      </Button>
      <hr />
      <IconButton
        icon={Keyboard}
        label="Keyboard shortcuts"
        onClick={() => openMenu({ kind: "keys" })}
      />
    </div>
  );
}
