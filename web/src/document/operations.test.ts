import { beforeEach, describe, expect, test } from "vitest";
import { type NodeType, useCatalogue } from "./catalogue";
import { current, findNode } from "./graph";
import { arranged, CARD_WIDTH, cardHeight } from "./layout";
import { addNode, MOST_NODES, reshape, useAttention } from "./operations";
import { fragmentOf, withFragment } from "./pasting";
import { undo, useDocument } from "./store";
import type { Experiment } from "./types";
import { objectionTo, withoutNodes } from "./wiring";

const OUTPUTS = {
  start: ["next"],
  end: [],
  log: ["next"],
  join: ["next"],
  ws_connect: ["next"],
  fork: ["branch1", "branch2"],
  loop: ["body", "done", "limit"],
};

/** From edges such as `start>log1 loop.body>log2`. An id is a type, and perhaps a number. */
function graph(text: string): Experiment {
  const edges = text.split(" ").map((edge) => {
    const [, from, port = "next", to] = /(\w+)(?:\.(\w+))?>(\w+)/.exec(edge);
    return { from, to, port };
  });
  const ids = new Set(edges.flatMap(({ from, to }) => [from, to]));
  const nodes = [...ids].map((id) => ({ id, type: id.replace(/\d+$/, "") }));
  return { version: 9, name: "Test", nodes, edges };
}

function wires({ edges }: Experiment): string {
  return edges
    .map((it) => `${it.from}${it.port === "next" ? "" : `.${it.port}`}>${it.to}`)
    .join(" ");
}

function open(experiment: Experiment): void {
  useDocument.setState({ ...useDocument.getInitialState(), experiment });
}

function expectNoOverlap(cards) {
  for (const [index, a] of cards.entries()) {
    for (const b of cards.slice(index + 1)) {
      const isClear = a.y + cardHeight(a.type) <= b.y || b.y + cardHeight(b.type) <= a.y;
      expect(isClear || Math.abs(a.x - b.x) >= CARD_WIDTH, `${a.id} and ${b.id}`).toBe(true);
    }
  }
}

beforeEach(() => {
  const nodes = Object.entries(OUTPUTS).map(([type, outputs]) => ({ type, outputs, fresh: {} }));
  useCatalogue.setState({ nodes: nodes as NodeType[] });
});

describe("adding", () => {
  test.each([
    ["start>end", "log", "start", "start>log log>end"],
    ["start>end", "log", "end", "start>log log>end"],
    ["start>end", "loop", "start", "start>loop loop.done>end"],
    ["start>fork fork.branch1>end", "log", "fork", "start>fork fork.branch1>end fork.branch2>log"],
    ["start>log1 start>end log1>end", "log", "end", "start>log1 start>log log>end log1>log"],
    ["start>loop loop.done>end", "log", "loop", "start>loop loop.done>end loop.body>log log>loop"],
    ["start>loop loop.done>end", "fork", "loop", "start>loop loop.done>end loop.body>fork"],
    [
      "start>loop loop.body>log1 log1>loop loop.done>end",
      "log",
      "log1",
      "start>loop loop.body>log1 log1>log log>loop loop.done>end",
    ],
  ])("%s with a %s after %s", (before, type, after, expected) => {
    open(graph(before));
    addNode(type, { after });
    expect(wires(current())).toBe(expected);
    expectNoOverlap(current().nodes);
    undo();
    expect(current()).toEqual(graph(before));
  });

  test("a splice keeps the order in which a Join merges", () => {
    open(graph("log1>join log2>join"));
    addNode("log", { after: "log1" });
    expect(wires(current())).toBe("log1>log log>join log2>join");
  });

  test("no position becomes negative", () => {
    open(graph("start>end"));
    addNode("log", { at: { x: -500, y: -300 } });
    expect(findNode("log")).toMatchObject({ x: 0, y: 0 });
    expect(findNode("start")).toMatchObject({ x: 540, y: 340 });
  });

  test("the node past the limit is refused", () => {
    const links = Array.from({ length: MOST_NODES - 2 }, (_, at) => `log${at}>log${at + 1}`);
    open(graph(links.join(" ")));
    expect(addNode("log", { after: "log0" })).toBe("log");
    expect(addNode("log", { after: "log0" })).toBeUndefined();
    expect(useAttention.getState().refusal.reason).toContain("2,000");
  });

  test("nothing changes while a run goes", () => {
    open(graph("start>end"));
    useDocument.setState({ isLocked: true });
    expect(reshape((it) => ({ ...it, edges: [] }))).toBe(false);
  });
});

test.each([
  ["log1>log1", "itself"],
  ["log1>start", "Start"],
  ["start>log1", "already"],
  ["log4>log1", "circle"],
  ["log4>loop", "circle"],
  ["log3>log1", "circle"],
  ["log3>log2", "circle"],
  ["log3>loop", undefined],
  ["log1>end", undefined],
])("wiring %s", (text, word) => {
  const experiment = graph("start>log1 log1>loop loop.body>log2 log2>log3 loop.done>log4 log4>end");
  const objection = objectionTo(graph(text).edges[0], experiment);
  expect(objection).toEqual(word && expect.stringContaining(word));
});

test.each([
  ["start>log1 log1>log2 log2>end", "log1", "start>log2 log2>end"],
  ["start>log1 log1>log2 log2>end", "start log1 log2 end", "start>end"],
  ["start>log1 log1>end start>end", "log1", "start>end"],
  ["start>loop loop.body>log1 log1>loop loop.done>end", "log1", "start>loop loop.done>end"],
  ["start>fork fork.branch1>end fork.branch2>end", "fork", ""],
])("%s without %s", (before, ids, expected) => {
  expect(wires(withoutNodes(graph(before), new Set(ids.split(" "))))).toBe(expected);
});

test("copies get new ids and ports, and name each other", () => {
  const experiment = graph("start>api api>down down>relay relay>end");
  Object.assign(experiment.nodes[1], { type: "emulator", emulator: { bind: "127.0.0.1:9009" } });
  Object.assign(experiment.nodes[2], { type: "emulator_state", emulator: "api" });
  Object.assign(experiment.nodes[3], { type: "impairment", listen: "[::1]:9010" });
  open(experiment);
  reshape((it) => withFragment(it, fragmentOf(it, { has: () => true })));
  expect(current().nodes.slice(5)).toMatchObject([
    { id: "api_2", emulator: { bind: "127.0.0.1:9011" } },
    { id: "down_2", emulator: "api_2" },
    { id: "relay_2", listen: "[::1]:9012" },
  ]);
  expect(wires(current())).toBe(`${wires(experiment)} api_2>down_2 down_2>relay_2`);
  expectNoOverlap(current().nodes);
});

test.each([
  [
    "start>fork fork.branch2>log2 fork.branch1>log1 log1>join log2>join join>end",
    "start fork log1,log2 join end",
  ],
  ["start>loop loop.done>end loop.body>log1 log1>log2 log2>loop", "start loop log1 log2 end"],
  ["start>log1 log1>log2 log2>log1 log2>end", "start log1 log2 end"],
  ["log1>log2 log2>log1 start>end", "start,log1 end,log2"],
])("arranging %s", (text, expected) => {
  const experiment = graph(text);
  const places = arranged(experiment);
  const cards = experiment.nodes.map((node) => ({ ...node, ...places.get(node.id) }));
  const columns = [...new Set(cards.map(({ x }) => x))].sort((a, b) => a - b);
  const column = (x) => cards.filter((it) => it.x === x).sort((a, b) => a.y - b.y);
  expect(columns.map((x) => column(x).map(({ id }) => id)).join(" ")).toBe(expected);
  expectNoOverlap(cards);
});
