/** The engine speaks of a file's keys and words. The editor's user sees labels. */

import type { Problem } from "../api/invoke";
import { nodeType } from "../document/catalogue";
import { findNode } from "../document/graph";
import type { Looks } from "./looks/look";
import { looksOf } from "./looks/nodes";

/** Of what is no part of a node. */
const LABELS = new Map([
  ["params", "Parameters"],
  ["profiles", "Profiles"],
]);

/** By code, where the engine's advice is to write something in a file or on a command line. */
const ADVICE: Record<string, string> = {
  "graph.outputs_required": "drag from that output to the node that comes next",
  "graph.port_unexpected": "delete the connection, and draw it from an output that the node has",
  "run.timeout": "raise “Time limit”, in Parameters",
  "wait.too_few": "allow more time, or see in the Inspector which are missing",
  "wait.timeout":
    "only what arrives after the start of the branch's last action counts; the Inspector captures it",
};

/** For a problem of the experiment in the editor. */
export function inLabels<P extends Problem>(problem: P): P {
  const { code, node, path, params = {}, message, help } = problem;
  const type = node ? findNode(node)?.type : undefined;
  const all = type ? looksOf(type) : {};
  // A key such as `count` is in several maps, and the one that is meant is nearest the problem.
  const maps = [...mapsOn(all, path?.split(/\W+/).slice(2) ?? []).reverse(), ...mapsIn(all)];
  // What the user wrote may happen to be a key.
  const quoted = Object.entries(params).filter(([name]) => name !== "key" && name !== "kind");
  const reword = (text: string): string =>
    text.replace(/`([^`]*)`/g, (literal, word: string) => {
      const label = quoted.some(([, value]) => value === word) ? undefined : labelFor(word, maps);
      return label ? `“${label}”` : literal;
    });
  return { ...problem, message: reword(message), help: ADVICE[code] ?? (help && reword(help)) };
}

function labelFor(word: string, maps: Looks[]): string | undefined {
  const key = word.split(".").at(-1) ?? word;
  const choices = maps.flatMap((map) => Object.values(map).map((look) => look.words ?? {}));
  return (
    maps.find((map) => Object.hasOwn(map, key))?.[key]?.label ??
    nodeType(word)?.label ??
    choices.find((words) => Object.hasOwn(words, word))?.[word] ??
    LABELS.get(word)
  );
}

/** From the outermost. `steps` are keys, and indexes of lists. */
function mapsOn(looks: Looks, [step, ...rest]: string[]): Looks[] {
  if (step === undefined) return [looks];
  const inner = looks[step]?.fields;
  return inner ? [looks, ...mapsOn(inner, rest)] : mapsOn(looks, rest);
}

function mapsIn(looks: Looks): Looks[] {
  return [looks, ...Object.values(looks).flatMap(({ fields }) => (fields ? mapsIn(fields) : []))];
}
