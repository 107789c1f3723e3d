/** Whole commands, on an input and on one of ten times its size. */

import type { Page } from "@playwright/test";
import { expect, type Server, test } from "../e2e/fixture";
import { button } from "../e2e/parts";
import { chain, openTemplate, run, steps } from "../e2e/runs";
import { type Cost, measure, printRow } from "./measure";

test.use({ isProject: true });

type Costs = Record<string, Cost>;

const once = (page: Page, work: () => Promise<unknown>): Promise<Cost> =>
  measure(page, work, { warmUp: 0, steps: 1 });

function printRows(sizes: string, small: Costs, large: Costs): void {
  for (const work in small) printRow(`${work}: ${sizes}`, small[work], large[work]);
}

/** Until the engine has judged the edit, and saved it. */
async function edited(page: Page, edit: () => Promise<unknown>): Promise<void> {
  const answers = ["experiment_check", "document_save"].map((it) =>
    page.waitForResponse(`**/${it}`),
  );
  await edit();
  await Promise.all(answers);
}

async function experimentCosts(page: Page, server: Server, count: number): Promise<Costs> {
  const name = `logs${count}`;
  const logs = Array.from({ length: count }, (_, at) => ({
    id: `n${at}`,
    type: "log",
    message: "x",
  }));
  server.write(`${name}.json`, { ...chain(logs), name });
  const opened = async (): Promise<void> => {
    const checked = page.waitForResponse("**/experiment_check");
    await openTemplate(page, new RegExp(`^${name}\\.json`));
    await checked;
  };
  const press = (...keys: string[]) =>
    edited(page, async () => {
      await page.getByLabel("Canvas", { exact: true }).focus();
      for (const key of keys) await page.keyboard.press(key);
    });
  return {
    "opening an experiment": await once(page, opened),
    "an edit, checked and saved": await once(page, () =>
      edited(page, () => page.getByLabel("Experiment name").fill("Renamed")),
    ),
    "a run": await once(page, async () => {
      await run(page, "Passed");
      await expect(steps(page).last()).toContainText("every branch");
    }),
    Arrange: await once(page, () => edited(page, () => button(page, "Arrange").click())),
    "deleting all nodes": await once(page, () => press("ControlOrMeta+a", "Delete")),
    "undoing that": await once(page, () => press("ControlOrMeta+z")),
  };
}

async function scenarioCosts(page: Page, server: Server, count: number): Promise<Costs> {
  const each = (line: (at: number) => string) =>
    Array.from({ length: count }, (_, at) => `  - ${line(at)}\n`).join("");
  const flow = "kind: udp-cbr, rate: 8kbit, packet-size: 100b";
  server.write(
    `star${count}.yaml`,
    `version: 0\nname: star\nduration: 1s\ntopology:\n  nodes:\n  - { id: hub, role: router }\n` +
      each((at) => `h${at}`) +
      `  links:\n${each((at) => `{ id: l${at}, between: [h${at}, hub], both: { delay: 1ms } }`)}` +
      `workloads:\n${each((at) => `{ id: w${at}, from: h${at}, to: h${(at + 1) % count}, ${flow} }`)}`,
  );
  return {
    "opening a scenario": await once(page, async () => {
      await page.goto(`/#/scenarios/star${count}.yaml`);
      await expect(page.locator(".topology-node")).toHaveCount(count + 1);
    }),
    "an edit of it, checked and drawn": await once(page, async () => {
      const checked = page.waitForResponse("**/scenario_check");
      await page.getByRole("textbox", { name: "Scenario text" }).pressSequentially("\n");
      await (await checked).finished();
    }),
    "its run and report": await once(page, async () => {
      await button(page, "Run scenario").click();
      await expect(page.frameLocator("iframe").locator("h1")).toBeVisible();
    }),
  };
}

test("experiments", async ({ page, server, openEditor }) => {
  await openEditor();
  const costs = (count: number) => experimentCosts(page, server, count);
  await costs(20);
  printRows("190 and 1,900 nodes", await costs(190), await costs(1900));
});

test("scenarios", async ({ page, server, openEditor }) => {
  await openEditor();
  const costs = (count: number) => scenarioCosts(page, server, count);
  await costs(3);
  printRows("39 and 390 links", await costs(39), await costs(390));
});
