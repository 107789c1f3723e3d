import { type ReactElement, useEffect } from "react";
import { isTerminal } from "../document/graph";
import { useAttention } from "../document/operations";
import { useDocument } from "../document/store";
import { Notice } from "../ui/Tone";
import { useCanvas } from "./store";

const REFUSAL_SHOWN_MS = 5000;

/** Why something was not done, else what to do next. */
export function Hints(): ReactElement {
  const refusal = useAttention((state) => state.refusal);
  const isPending = useCanvas(({ pending }) => pending !== undefined);
  const isEmpty = useDocument(({ experiment }) => experiment.nodes.every(isTerminal));
  useEffect(() => {
    const timer = setTimeout(() => useAttention.setState({ refusal: undefined }), REFUSAL_SHOWN_MS);
    return () => clearTimeout(timer);
  }, [refusal]);
  return (
    <div className="canvas-hints" aria-live="polite">
      {isPending ? (
        <Notice tone="busy">
          Choose the node that comes next, or press <kbd>A</kbd> for a new one. <kbd>Esc</kbd>{" "}
          cancels.
        </Notice>
      ) : refusal ? (
        <Notice tone="doubtful">{refusal.reason}</Notice>
      ) : (
        isEmpty && (
          <div className="canvas-welcome">
            <h2>Add your first step</h2>
            <p className="faint">
              Press <kbd>A</kbd> or Add node to send a message, wait for a reply or check an answer.
              Or begin with a template, from the ☰ menu.
            </p>
          </div>
        )
      )}
    </div>
  );
}
