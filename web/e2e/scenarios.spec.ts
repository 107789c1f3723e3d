import { cpSync, readFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { expect, expectAccessible, test } from "./fixture";
import { button } from "./parts";

const FAILOVER = readFileSync(new URL("../../examples/failover.yaml", import.meta.url), "utf8");

const text = (page: Page) => page.getByRole("textbox", { name: "Scenario text" });

async function append(page: Page, words: string): Promise<void> {
  await text(page).press("Control+End");
  await page.keyboard.insertText(words);
}

test("without a folder, the page says how to get one", async ({ page }) => {
  await page.goto("/#/scenarios");
  await expect(page.getByRole("main")).toContainText("wiretrial serve my-project");
});

test.describe("in a served folder", () => {
  test.use({ isProject: true });

  test("a new scenario is drawn, checked as it is typed, and run", async ({ page, server }) => {
    await page.goto("/#/scenarios");
    await button(page, "New scenario").click();
    await page.getByLabel("File name").fill("première trial");
    await page.keyboard.press("Enter");
    await expect(page.getByRole("group", { name: "Topology" })).toContainText(/radio.*20ms/);
    await expect(page.getByRole("list", { name: "Workloads" })).toContainText("sender → receiver");

    await append(page, "sede: 1");
    await page.getByRole("list", { name: "Problems" }).getByRole("button").click();
    await expect(page.locator(".cm-lintRange-error")).toHaveText("sede");
    await expectAccessible(page);
    await page.keyboard.insertText("seed");
    await expect(page.getByText("No problems")).toBeVisible();

    await button(page, "Run scenario").click();
    await expect(page.getByText("Passed", { exact: true })).toBeVisible();
    await expect(page.frameLocator("iframe").locator("svg").first()).toBeVisible();
    expect(server.read("première trial.yaml")).toMatch(/name: "premiere-trial".*\nseed: 1$/s);
  });

  test("emulators and experiments are shown on their nodes", async ({ page, server }) => {
    cpSync(new URL("../../examples", import.meta.url), server.folder, { recursive: true });
    await page.goto("/#/scenarios/train.yaml");
    const nodes = page.locator(".topology-node");
    await expect(nodes.filter({ hasText: "emulator api" })).toContainText(/^shop/);
    await expect(nodes.filter({ hasText: "experiment " })).toHaveCount(1);
  });

  test("a long run shows its progress, outlives a reload and stops", async ({ page, server }) => {
    const long = FAILOVER.replace("expect:", "expect:\n  repetitions: 10000");
    server.write("long.yaml", long.replace("delay: 4ms", "delay: 4ms, loss: 1%"));
    await page.goto("/#/scenarios/long.yaml");
    await button(page, "Run scenario").click();
    await expect(page.getByText(/\d+ of 10000 runs/)).toBeVisible();
    await page.reload();
    await button(page, "Stop").click();
    await expect(page.getByText("Stopped", { exact: true })).toBeVisible();
    expect(await server.invoke("jobs_list")).toEqual([]);
  });

  test("line ends are kept, and a stale copy overwrites nothing", async ({ page, server }) => {
    const windows = FAILOVER.replaceAll("\n", "\r\n");
    server.write("net.yaml", windows);
    await page.goto("/#/scenarios/net.yaml");
    await append(page, "# one\n");
    await expect.poll(() => server.read("net.yaml")).toBe(`${windows}# one\r\n`);

    const theirs = `${FAILOVER}# theirs`;
    server.write("net.yaml", theirs);
    await append(page, "# mine");
    await expect(page.getByRole("alert")).toContainText("was changed in another tab or program");
    await page.reload();
    await button(page, "Use theirs").click();
    const copy = await page.getByRole("status").getByRole("link").innerText();
    expect(server.read(copy)).toBe(`${FAILOVER}# one\n# mine`);
    expect(server.read("net.yaml")).toBe(theirs);
    await append(page, "!");
    await expect.poll(() => server.read("net.yaml")).toBe(`${theirs}!`);
  });
});
