import type { Page } from "@playwright/test";
import { expect, test } from "../e2e/fixture";
import { type Cost, measure, printRow } from "./measure";

const PER_ROW = 20;

/** A chain of requests, laid out in rows. */
function chain(count: number): object {
  const request = { method: "GET", url: "http://127.0.0.1:8080/" };
  const nodes = Array.from({ length: count }, (_, index) => ({
    id: `n${index}`,
    x: 40 + 240 * (index % PER_ROW),
    y: 40 + 120 * Math.floor(index / PER_ROW),
    ...(index === 0
      ? { type: "start" }
      : index === count - 1
        ? { type: "end" }
        : { type: "http", request }),
  }));
  return { version: 9, name: `${count} nodes`, nodes };
}

async function dragging(page: Page): Promise<Cost> {
  const card = page.getByTestId("rf__node-n1");
  const neighbour = await page.getByTestId("rf__node-n0").boundingBox();
  const before = await card.boundingBox();
  if (!before) throw new Error("The node is not drawn.");
  const [x, y] = [before.x + before.width / 2, before.y + before.height / 2];
  await page.mouse.move(x, y);
  await page.mouse.down();
  const cost = await measure(page, (index) => page.mouse.move(x + index, y + 40 + (index % 30)));
  await page.mouse.up();
  expect((await card.boundingBox())?.x).toBeGreaterThan(before.x + 100);
  expect(await page.getByTestId("rf__node-n0").boundingBox()).toEqual(neighbour);
  return cost;
}

async function typing(page: Page): Promise<Cost> {
  await page.getByTestId("rf__node-n1").click();
  await page.getByRole("region", { name: "Properties" }).getByLabel("URL", { exact: true }).focus();
  await page.keyboard.press("End");
  const cost = await measure(page, () => page.keyboard.press("x"));
  await expect(page.getByTestId("rf__node-n1")).toContainText("xxx");
  return cost;
}

const WORKS = {
  "dragging a node": dragging,
  "dragging a node, with all nodes in view": async (page: Page) => {
    await page.keyboard.press("ControlOrMeta+0");
    await expect(page.getByRole("group", { name: /^End/ })).toBeVisible();
    return dragging(page);
  },
  "typing in a form": typing,
};

for (const [work, perform] of Object.entries(WORKS)) {
  test(work, async ({ page, openEditor }) => {
    const costAt = async (count: number): Promise<Cost> => {
      await page.goto("about:blank");
      await openEditor(chain(count));
      await expect(page.getByTestId("rf__node-n1")).toBeVisible();
      const cost = await perform(page);
      await expect(page.getByText("Saved", { exact: true })).toBeVisible();
      return cost;
    };
    printRow(`${work}: 10 and 500 nodes`, await costAt(10), await costAt(500));
  });
}

test("first load", async ({ page, openEditor }) => {
  await openEditor();
  await expect(page.locator(".card").first()).toBeVisible();
  const bytes = await page.evaluate(() =>
    [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")]
      .filter(({ name }) => !name.includes("/api/"))
      .reduce((sum, entry) => sum + (entry as PerformanceResourceTiming).encodedBodySize, 0),
  );
  console.log(`\n| first load of the editor, as it is sent | ${(bytes / 1000).toFixed(0)} KB |`);
});
