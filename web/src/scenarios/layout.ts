/** Where the nodes and links of a topology go in its picture. */

import type { TopologyLink, TopologyNode, TopologyPicture } from "../api/generated";
import type { Point } from "../document/types";

export const LINE_PX = 14;
const CHARACTER_PX = 6.4;
const LABEL_CHARACTERS = 18;
/** How much longer a lone link is drawn. With more columns there is no room for it. */
const SLACK_PX = 90;
const NODE_ROOM = 72;
const NODE_HEIGHT = 88;
const MOST_HOSTED = 3;

export interface DrawnLink {
  link: TopologyLink;
  from: Point;
  to: Point;
  /** The curve goes through it, and the label is centred on it. */
  middle: Point;
  lines: string[];
  width: number;
  height: number;
}

export interface Drawing {
  places: Map<string, Point>;
  links: DrawnLink[];
  box: Point & { width: number; height: number };
}

/** Columns by the number of hops from an outermost node, as far apart as the labels need. */
export function draw(topology: Pick<TopologyPicture, "nodes" | "links">): Drawing {
  const labelled = topology.links.map((link) => ({ link, ...labelOf(link) }));
  const widest = Math.max(60, ...labelled.map((it) => it.width));
  const lane = Math.max(36, ...labelled.map((it) => it.height)) + 10;

  const bundles = new Map<string, TopologyLink[]>();
  const endsOf = (link: TopologyLink): string => JSON.stringify([link.from, link.to].sort());
  for (const link of topology.links) {
    bundles.set(endsOf(link), [...(bundles.get(endsOf(link)) ?? []), link]);
  }
  // Links that fan out from one node are half as far apart at their middles as at their ends.
  const fanned = 2 * lane * Math.max(1, ...[...bundles.values()].map((it) => it.length));
  const captions = new Map(topology.nodes.map((node) => [node.id, hostedLines(node)]));
  const mostLines = Math.max(0, ...[...captions.values()].map((it) => it.length));
  const row = Math.max(fanned, NODE_HEIGHT + mostLines * LINE_PX);
  const columns = columnsOf(topology);
  const column = widest + NODE_ROOM + SLACK_PX / Math.max(1, columns.length - 1) ** 2;
  const places = new Map<string, Point>();
  columns.forEach((ids, x) =>
    ids.forEach((id, y) => places.set(id, { x: x * column, y: (y - (ids.length - 1) / 2) * row })),
  );

  const links = labelled.flatMap((it) => {
    const [from, to] = [places.get(it.link.from), places.get(it.link.to)];
    if (!from || !to) return [];
    const bundle = bundles.get(endsOf(it.link)) ?? [];
    const middle = {
      // One that passes other nodes of its column goes round them.
      x: (from.x + to.x) / 2 + (from.x === to.x && Math.abs(from.y - to.y) > row ? column / 2 : 0),
      y: (from.y + to.y) / 2 + (bundle.indexOf(it.link) - (bundle.length - 1) / 2) * lane,
    };
    return [{ ...it, from, to, middle }];
  });

  const extents = [
    ...[...places].map(([id, { x, y }]) => {
      const lines = captions.get(id) ?? [];
      const below = lines.length * LINE_PX;
      const width = Math.max(48, id.length * 8, ...lines.map((it) => it.length * CHARACTER_PX));
      return { at: { x, y: y + below / 2 }, width, height: NODE_HEIGHT + below };
    }),
    ...links.map((it) => ({ ...it, at: it.middle })),
  ];
  const x = Math.min(0, ...extents.map((it) => it.at.x - it.width / 2)) - 8;
  const y = Math.min(0, ...extents.map((it) => it.at.y - it.height / 2)) - 8;
  const width = Math.max(0, ...extents.map((it) => it.at.x + it.width / 2)) + 8 - x;
  const height = Math.max(0, ...extents.map((it) => it.at.y + it.height / 2)) + 8 - y;
  return { places, links, box: { x, y, width, height } };
}

/** What is written under a node's name. */
export function hostedLines({ hosted }: TopologyNode): string[] {
  if (hosted.length <= MOST_HOSTED) return hosted;
  return [...hosted.slice(0, MOST_HOSTED - 1), `and ${hosted.length - MOST_HOSTED + 1} more`];
}

function columnsOf({ nodes, links }: Pick<TopologyPicture, "nodes" | "links">): string[][] {
  const neighbours = new Map(nodes.map((node) => [node.id, new Set<string>()]));
  for (const { from, to } of links) {
    neighbours.get(from)?.add(to);
    neighbours.get(to)?.add(from);
  }
  const around = (id: string): string[] => [...(neighbours.get(id) ?? [])];
  const isLeaf = (id: string): boolean => around(id).length <= 1;

  const columns: string[][] = [];
  const seen = new Set<string>();
  const ids = [...neighbours.keys()];
  for (const first of [...ids.filter(isLeaf), ...ids]) {
    if (seen.has(first)) continue;
    // Hosts that hang on one router start together, unless they are all that it has.
    const siblings = isLeaf(first) ? around(first).flatMap(around) : [];
    const leaves = siblings.filter(isLeaf);
    const half = leaves.length === siblings.length ? Math.ceil(leaves.length / 2) : leaves.length;
    let column = [...new Set([first, ...leaves.slice(0, half)])];
    for (let depth = 0; column.length > 0; depth++) {
      for (const id of column) seen.add(id);
      (columns[depth] ??= []).push(...column);
      column = [...new Set(column.flatMap(around))].filter((id) => !seen.has(id));
    }
  }
  return columns;
}

function labelOf(link: TopologyLink): Pick<DrawnLink, "lines" | "width" | "height"> {
  const lines =
    link.forward === link.reverse
      ? wrapped(link.forward)
      : [
          ...wrapped(`to ${link.to}: ${link.forward || "clean"}`),
          ...wrapped(`to ${link.from}: ${link.reverse || "clean"}`),
        ];
  const longest = Math.max(link.id.length * 1.1, ...lines.map((line) => line.length));
  return { lines, width: longest * CHARACTER_PX + 14, height: (lines.length + 1) * LINE_PX + 8 };
}

function wrapped(settings: string): string[] {
  const lines: string[] = [];
  for (const setting of settings.split(" · ").filter(Boolean)) {
    const joined = `${lines.at(-1)} · ${setting}`;
    if (lines.length > 0 && joined.length <= LABEL_CHARACTERS) lines[lines.length - 1] = joined;
    else lines.push(setting);
  }
  return lines;
}

/** An SVG path along the link, `aside` pixels off its line. */
export function curve({ from, to, middle }: DrawnLink, aside = 0): string {
  const [a, b] = from.x < to.x || (from.x === to.x && from.y < to.y) ? [from, to] : [to, from];
  const length = Math.hypot(b.x - a.x, b.y - a.y) || 1;
  const at = (x: number, y: number): string =>
    `${x + (aside * (a.y - b.y)) / length} ${y + (aside * (b.x - a.x)) / length}`;
  const control = at(2 * middle.x - (a.x + b.x) / 2, 2 * middle.y - (a.y + b.y) / 2);
  return `M ${at(a.x, a.y)} Q ${control} ${at(b.x, b.y)}`;
}
