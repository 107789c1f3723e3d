/** What all the fields of one node's form share. */

import { createContext, use } from "react";
import type { Field, Shape } from "../../document/catalogue";
import { type Path, pathText, write } from "../editing";
import type { Look, Setting } from "../looks/look";

interface Form extends Setting {
  nodeId: string;
  /** The paths that problems point at. */
  faults: string[];
}

export const FormContext = createContext<Form>({
  nodeId: "",
  nodeType: "",
  transport: "",
  faults: [],
});

/** One value of the node, with what describes it. */
export interface Slot {
  path: Path;
  shape: Shape & Partial<Field>;
  look: Look;
  value: unknown;
}

export function useWrite(path: Path): (value: unknown, isTyped?: boolean) => void {
  const { nodeId } = use(FormContext);
  return (value, isTyped = false) => write(nodeId, path, value, isTyped);
}

/** Whether a problem is about this value or a part of it. */
export function isFaulty(faults: string[], path: Path): boolean {
  const text = pathText(path);
  return faults.some((it) => it.startsWith(text) && !/\w/.test(it.charAt(text.length)));
}

export function helpOf({ look, shape }: Slot): string {
  return look.help ?? shape.description ?? "";
}

export function tooltipOf(slot: Slot): string {
  return helpOf(slot).replaceAll("`", "");
}
