import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import type { Response } from "@playwright/test";
import { expect, expectAccessible, test } from "./fixture";

test("the panes and the theme are remembered", async ({ page, openEditor }) => {
  await openEditor();
  const properties = page.locator(".properties-pane");
  const panel = page.locator(".bottom-panel");
  const left = (await properties.boundingBox())?.x ?? 0;
  await page.mouse.move(left, 300);
  await page.mouse.down();
  await page.mouse.move(left - 100, 300);
  await page.mouse.up();
  await page.getByRole("button", { name: "Unfold the panel" }).click();
  await page.getByRole("separator", { name: "Height of the bottom panel" }).press("ArrowUp");
  await page.getByRole("button", { name: "Theme: system" }).click();
  await page.getByRole("button", { name: "Theme: light" }).click();

  await page.reload();
  await expect(properties).toHaveCSS("width", "460px");
  await expect(panel).toHaveCSS("height", "240px");
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await expectAccessible(page);

  await page.getByRole("button", { name: "Focus mode" }).click();
  await expect(properties).toBeHidden();
  await page.keyboard.press("Escape");
  await expect(properties).toBeVisible();
});

test("the first load is under 400 KB, and other pages come on demand", async ({
  page,
  openEditor,
}) => {
  const responses: Response[] = [];
  page.on("response", (response) => responses.push(response));
  const urls = () => responses.map((it) => it.url()).join();
  await openEditor();
  const bodies = await Promise.all(responses.map((it) => it.body()));
  expect(bodies.reduce((sum, body) => sum + gzipSync(body).length, 0)).toBeLessThan(400_000);
  expect(urls()).not.toContain("ScenariosPage");

  await page.getByRole("link", { name: "Scenarios" }).click();
  await expect.poll(urls).toContain("ScenariosPage");
  await page.goBack();
  await expect(page.getByLabel("Experiment name")).toBeVisible();

  const licences = await (await page.request.get("/licenses.txt")).text();
  const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(Object.keys(dependencies).filter((it) => !licences.includes(`## ${it} `))).toEqual([]);
});

test("without events the editor opens, and says what is missing", async ({ page, openEditor }) => {
  await page.addInitScript(() => {
    class Refused {
      set onclose(handle: () => void) {
        handle();
      }
    }
    Object.assign(globalThis, { WebSocket: Refused });
  });
  await openEditor();
  await expect(page.getByLabel("Notices")).toContainText("events do not arrive");
});
