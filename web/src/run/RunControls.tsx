import { ChevronDown, Play, Square } from "lucide-react";
import { type ReactElement, useRef } from "react";
import { Button } from "../ui/Button";
import { Popover } from "../ui/Popover";
import { RunWith } from "./RunWith";
import { startRun, stopRun } from "./session";
import { useRun } from "./store";
import "./RunControls.css";

export function RunControls(): ReactElement {
  const isRunning = useRun((it) => it.isRunning);
  const main = useRef<HTMLButtonElement>(null);
  const look = isRunning ? "danger" : "primary";
  return (
    <div className="run-controls">
      <Button
        ref={main}
        look={look}
        icon={isRunning ? Square : Play}
        // The second click of a double click would stop what the first began, or begin it again.
        onClick={({ detail }) => detail < 2 && void (isRunning ? stopRun() : startRun())}
      >
        {isRunning ? "Stop" : "Run experiment"}
      </Button>
      <Popover
        label="Run with…"
        trigger={(opener) => (
          <Button
            look={look}
            icon={ChevronDown}
            data-square
            aria-label="Run with…"
            title="Run with…"
            disabled={isRunning}
            {...opener}
          />
        )}
      >
        {(close) => (
          <RunWith
            onStart={() => {
              close();
              main.current?.focus();
            }}
          />
        )}
      </Popover>
    </div>
  );
}
