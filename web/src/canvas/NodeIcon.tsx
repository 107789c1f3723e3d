import { createElement, type ReactElement } from "react";
import { nodeType } from "../document/catalogue";
import { iconOf } from "./looks";
import "./NodeIcon.css";

/** In the colour of its group. */
export function NodeIcon({ type }: { type: string }): ReactElement {
  return (
    <span className="node-icon" data-group={nodeType(type)?.group}>
      {createElement(iconOf(type), { "aria-hidden": true })}
    </span>
  );
}
