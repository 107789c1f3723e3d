/** Route through impairment: a relay in front of an OSC or UDP node. */

import { freshNode, withNode } from "../document/adding";
import { reshape, revealNode } from "../document/operations";
import type { Experiment, Node } from "../document/types";
import { presetsOf } from "../forms/looks/relay";

const FIRST_PORT = 9010;

function targetsOf({ target }: Node): string[] {
  const targets = String(target).split(/[,;\n](?![^{]*\}\})/);
  return targets.map((it) => it.trim()).filter(Boolean);
}

export function isRouted(node: Node, { nodes }: Experiment): boolean {
  const [first] = targetsOf(node);
  return nodes.some((it) => it.type === "impairment" && it.listen === first);
}

/** A relay has one target, so each of the node's gets its own. */
export function routeThroughImpairment(node: Node): void {
  const profile = presetsOf("udp").find((preset) => preset.profile.name === "lan")?.profile;
  const relays: Node[] = [];
  const isMade = reshape((before) => {
    let experiment = before;
    for (const target of targetsOf(node)) {
      const listen = `127.0.0.1:${unnamedPort(experiment)}`;
      const relay = { ...freshNode(experiment, "impairment"), listen, target, profile };
      experiment = withNode(experiment, relay, { before: node.id });
      relays.push(relay);
    }
    if (relays.length === 0) return before;
    const target = relays.map((relay) => relay.listen).join(", ");
    const nodes = experiment.nodes.map((it) => (it.id === node.id ? { ...it, target } : it));
    return { ...experiment, nodes };
  });
  if (isMade && relays[0]) revealNode(relays[0].id);
}

/** A port that is only sent to, or is in a parameter, is some other program's. */
function unnamedPort(experiment: Experiment): number {
  const numbers = new Set(JSON.stringify(experiment).match(/\d+/g));
  let port = FIRST_PORT;
  while (numbers.has(String(port))) port++;
  return port;
}
