/** Turns a response into a route of an emulator. */

import type { HttpResponse } from "../api/generated";
import { freshNode, withNode } from "../document/adding";
import { current, findNode } from "../document/graph";
import { reshape } from "../document/operations";
import type { Node } from "../document/types";

const MOST_HEADERS = 32;
/** These tell of one delivery, and the emulator writes its own. */
const OF_DELIVERY = /^(connection|content-(encoding|length)|date|keep-alive|transfer-encoding)$/;

export interface Emulator {
  name: string;
  bind: string;
  protocol: string;
  routes?: object[];
}

export function emulatorOf(node: Node): Emulator {
  return node.emulator as Emulator;
}

export function httpEmulators(nodes: Node[]): Node[] {
  return nodes.filter((it) => it.type === "emulator" && emulatorOf(it).protocol === "http");
}

/** A template that gives this very text. */
function literal(text: string): string {
  return text.replaceAll("{{", "\\{{");
}

export function routeFor(method: string, path: string, response: HttpResponse): object {
  const headers = response.headers
    .filter(([name]) => !OF_DELIVERY.test(name))
    .toSorted(([a], [b]) => Number(b === "content-type") - Number(a === "content-type"))
    .slice(0, MOST_HEADERS)
    .map(([name, value]) => [name, literal(value)]);
  const responses = [{ status: response.status, headers, body: literal(response.body) }];
  return { method, path, responses };
}

/**
 * Without an id, a new emulator follows Start. The route goes first, so that no other hides it.
 * Gives the emulator, unless the change was refused.
 */
export function addRoute(route: object, emulatorId: string): Emulator | undefined {
  const known = findNode(emulatorId);
  const node = known ?? freshNode(current(), "emulator");
  const routes = [route, ...((known && emulatorOf(known).routes) ?? [])];
  const emulator = { ...emulatorOf(node), routes };
  const isMade = reshape((experiment) => {
    const after = experiment.nodes.find((it) => it.type === "start")?.id ?? "";
    const grown = known ? experiment : withNode(experiment, node, { after });
    const nodes = grown.nodes.map((it) => (it.id === node.id ? { ...it, emulator } : it));
    return { ...grown, nodes };
  });
  return isMade ? emulator : undefined;
}
