import type { Locator, Page } from "@playwright/test";
import { expect, expectAccessible, test } from "./fixture";
import { card, saved } from "./parts";
import { openTemplate } from "./runs";

const START = { id: "start", type: "start" };
const END = { id: "end", type: "end" };
const log = (id: string) => ({ id, type: "log", message: `Says ${id}` });
/** Without edges or positions, as people write them. */
const chain = (...nodes: object[]) => ({
  version: 9,
  name: "Chain",
  nodes: [START, ...nodes, END],
});

const output = (page: Page, id: string, port = "Next") =>
  card(page, id).getByRole("button", { name: `Output ${port}` });

async function expectWires(page: Page, expected: string): Promise<void> {
  const drawn = () =>
    page.locator(".react-flow__edge").evaluateAll((edges) =>
      edges
        .map((edge) => JSON.parse(edge.dataset.id))
        .map(([from, port, to]) => `${from}${port === "next" ? "" : `.${port}`}>${to}`)
        .sort(),
    );
  await expect.poll(drawn).toEqual(expected.split(" ").filter(Boolean).sort());
}

async function middle(element: Locator): Promise<[number, number]> {
  const { x, y, width, height } = await element.boundingBox();
  return [x + width / 2, y + height / 2];
}

async function drag(page: Page, from: [number, number], to: [number, number]): Promise<void> {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 4 });
  await page.mouse.up();
}

async function choose(page: Page, text: string): Promise<void> {
  await page.getByRole("dialog").getByRole("combobox").fill(text);
  await page.keyboard.press("Enter");
}

test("an experiment is built from Empty, run, and found again", async ({ page, openEditor }) => {
  await openEditor();
  await openTemplate(page, /^Empty/);
  await expect(page.getByText("Add your first step")).toBeVisible();

  await page.getByRole("button", { name: "Add node" }).click();
  await expectAccessible(page);
  await page.getByRole("option", { name: /^Loop/ }).click();
  await expect(card(page, "loop")).toBeFocused();
  await page.keyboard.press("a");
  await page.keyboard.type("log\n");
  await expectWires(page, "start>loop loop.body>log log>loop loop.done>end");
  await page.getByRole("region", { name: "Properties" }).getByLabel("Message").click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.type("a round");
  await expect(card(page, "log")).toContainText("a round");

  await page.getByRole("button", { name: "Run experiment" }).click();
  await expect(card(page, "end")).toContainText("Passed");
  await expectAccessible(page);
  await page.reload();
  await expect(card(page, "log")).toContainText("a round");
  await expectWires(page, "start>loop loop.body>log log>loop loop.done>end");
});

test("the mouse wires, splices, moves and selects", async ({ page, openEditor, server }) => {
  await openEditor(chain(log("a"), log("b")));
  await expectWires(page, "start>a a>b b>end");
  await drag(page, await middle(output(page, "b")), await middle(card(page, "a")));
  await expect(page.getByText("round in a circle")).toBeVisible();

  const [x, y] = await middle(output(page, "a"));
  await drag(page, [x, y], [x + 50, y + 120]);
  await choose(page, "delay");
  await expectWires(page, "start>a a>b b>end a>delay");
  await expect(output(page, "delay")).toHaveAccessibleName(/needs a connection/);
  await output(page, "delay").click();
  await card(page, "end").click();
  await expectWires(page, "start>a a>b b>end a>delay delay>end");

  const [left, top] = await middle(output(page, "start"));
  await page.mouse.move(left + 25, top);
  await page.getByRole("button", { name: "Insert a node" }).click();
  await choose(page, "check value");
  await expectWires(page, "start>assert_value assert_value>a a>b b>end a>delay delay>end");
  await page.getByRole("button", { name: "Delete the selection" }).click();
  await expectWires(page, "start>a a>b b>end a>delay delay>end");

  await page.getByRole("button", { name: "Arrange" }).click();
  const before = await middle(card(page, "a"));
  const still = await middle(card(page, "b"));
  await drag(page, before, [before[0], before[1] - 150]);
  await expect.poll(() => saved(server).nodes.find((node) => node.id === "a").y).toBe(0);
  expect((await middle(card(page, "b")))[1]).toBeCloseTo(still[1], 0);
  await page.keyboard.press("ControlOrMeta+z");
  await expect.poll(() => saved(server).nodes.find((node) => node.id === "a").y).toBe(40);

  await page.keyboard.press("ControlOrMeta+0");
  const [column, row] = await middle(card(page, "b"));
  await page.keyboard.down("Shift");
  await drag(page, [column - 20, row - 90], await middle(card(page, "delay")));
  await card(page, "a").click();
  await page.keyboard.up("Shift");
  await expect(page.locator(".react-flow__node[aria-current=true]")).toHaveCount(3);
  await page.keyboard.press("Delete");
  await expectWires(page, "");

  await page.mouse.dblclick(column, row + 150);
  await choose(page, "log");
  await expect(card(page, "log")).toContainText("Start does not lead here");
});

test("the keyboard does all of it, and leaves fields alone", async ({
  page,
  openEditor,
  server,
}) => {
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key.replace("Mod", "ControlOrMeta"));
  };
  await openEditor(chain(log("a"), log("b")));
  await expectWires(page, "start>a a>b b>end");
  await press("Mod+f");
  await choose(page, "says a");
  await expect(card(page, "a")).toBeFocused();
  await press("ArrowRight", "Shift+ArrowDown");
  await expect.poll(() => saved(server).nodes[1]).toMatchObject({ x: 285, y: 60 });

  await press("Tab", "Space", "Escape", "Enter", "Tab", "Tab", "Tab", "Enter");
  await expectWires(page, "start>a a>b b>end a>end");
  await page.getByRole("group", { name: "Log (a) to End" }).focus();
  await press("Enter", "Backspace");
  await expectWires(page, "start>a a>b b>end");

  await press("Mod+a", "Mod+c", "Mod+v");
  await expectWires(page, "start>a a>b b>end a_2>b_2");
  await press("Mod+d");
  await expectWires(page, "start>a a>b b>end a_2>b_2 a_3>b_3");
  await press("Mod+x", "Mod+z", "Mod+z", "Mod+z", "Mod+Shift+z", "Mod+y");
  await expectWires(page, "start>a a>b b>end a_2>b_2 a_3>b_3");

  await card(page, "b").focus();
  await press("Enter", "Enter");
  await expect(page.locator(".properties-pane :focus")).toBeVisible();
  await page.getByRole("region", { name: "Properties" }).getByLabel("Message").focus();
  await press("Mod+a", "Delete", "a", "a", "Backspace", "Escape");
  await expect(card(page, "b")).toBeFocused();
  await expect(card(page, "b")).toHaveText("Loga");

  await press("Mod+1", "-");
  await expect(page.getByRole("button", { name: "80 %" })).toBeVisible();
  await press(...Array(8).fill("-"));
  await expect(page.getByRole("button", { name: "15 %" })).toBeVisible();
});

test("problems are marked as they are made, and text stays text", async ({ page, openEditor }) => {
  await openEditor(chain({ ...log("<b>a</b>"), message: "<script>{{missing}}</script>" }));
  const faulty = card(page, "<b>a</b>");
  await expect(faulty).toContainText("<script>{{missing}}</script>");
  await expect(faulty.getByRole("img", { name: /missing/ })).toBeVisible();
  await page.getByRole("button", { name: "1 problem" }).click();
  await page.keyboard.press("Enter");
  await expect(faulty).toBeFocused();
  await page.getByRole("region", { name: "Properties" }).getByLabel("Message").fill("fine");
  await expect(page.getByRole("button", { name: "1 problem" })).toBeHidden();
});

test("an edge from an output that its node lacks is marked", async ({ page, openEditor }) => {
  const edges = [
    { from: "start", to: "a" },
    { from: "a", port: "matched", to: "end" },
  ];
  await openEditor({ ...chain(log("a")), edges });
  await expect(page.locator(".wire-stray")).toHaveAttribute("data-id", '["a","matched","end"]');
});
