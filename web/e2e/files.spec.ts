import { existsSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { type Server, expect, expectAccessible, test } from "./fixture";
import { button } from "./parts";

const WORKING = "experiment.json";

function named(name: string) {
  const nodes = [
    { id: "start", type: "start", x: 40, y: 40 },
    { id: "end", type: "end", x: 300, y: 40 },
  ];
  return { version: 9, name, nodes, edges: [{ from: "start", port: "next", to: "end" }] };
}

const nameField = (page: Page) => page.getByLabel("Experiment name");
const nameIn = (server: Server, path: string) => JSON.parse(server.read(path)).name;

async function expectStatus(page: Page, status: string) {
  await expect(page.locator(".save-status")).toHaveText(status);
}

async function rename(page: Page, name: string, status = "Saved") {
  await nameField(page).fill(name);
  await expectStatus(page, status);
}

async function open(page: Page, choice: string | RegExp) {
  await button(page, "Experiments").click();
  await page.getByRole("dialog").getByRole("button", { name: choice }).click();
  await button(page, "Open experiment").click();
  await expect(page.getByRole("dialog", { name: "Experiments" })).toBeHidden();
}

async function upload(page: Page, content: string | Buffer) {
  const file = { name: "mine.json", mimeType: "application/json", buffer: Buffer.from(content) };
  await page.locator("input[type=file]").setInputFiles(file);
}

function exportedNames(server: Server): string[] {
  const files = readdirSync(join(server.folder, "exports"));
  return files.map((file) => nameIn(server, `exports/${file}`)).sort();
}

test("the working experiment saves itself, even as its tab closes", async ({
  page,
  context,
  server,
  openEditor,
}) => {
  await openEditor();
  await expect(page.getByRole("banner")).toContainText(join(server.folder, WORKING));
  await rename(page, "<script>alert(1)</script>");
  expect(nameIn(server, WORKING)).toBe("<script>alert(1)</script>");

  // The last save never arrives.
  await page.route("**/document_save", () => undefined);
  await rename(page, "Last words", "Saving…");
  await page.close({ runBeforeUnload: true });
  await expect.poll(() => page.isClosed()).toBe(true);
  const next = await context.newPage();
  await next.goto("/");
  await expect(nameField(next)).toHaveValue("Last words");
  await expect.poll(() => nameIn(server, WORKING)).toBe("Last words");
});

test("templates, Open JSON and Export", async ({ page, server, openEditor }) => {
  await openEditor(named("Mine"));
  await open(page, /^Parallel flows/);
  await expect.poll(() => nameIn(server, WORKING)).toBe("Parallel flows");
  await page.keyboard.press("ControlOrMeta+z");
  await expect.poll(() => nameIn(server, WORKING)).toBe("Mine");

  await button(page, "Experiments").click();
  const dialog = page.getByRole("dialog", { name: "Experiments" });
  await expect(dialog.getByRole("region", { name: "Templates" }).getByRole("button")).toHaveCount(
    10,
  );
  const refusals: [string | Buffer, RegExp][] = [
    ['{\n  "version": 9,\n  "name": ]\n}', /line 3, column \d+/i],
    [JSON.stringify({ ...named("New"), version: 10 }), /doc\.version_unsupported/],
    [" ".repeat((4 << 20) + 1), /4 MiB/],
    [Buffer.from('{"name": "é"}', "latin1"), /not UTF-8/],
  ];
  for (const [content, message] of refusals) {
    await upload(page, content);
    await expect(dialog.getByRole("alert")).toContainText(message);
    await expect(button(page, "Open experiment")).toBeDisabled();
  }

  await button(page, "Export current JSON").click();
  const download = page.waitForEvent("download");
  await dialog.getByRole("link", { name: "Download" }).click();
  expect((await download).suggestedFilename()).toMatch(/^experiment-\d+\.json$/);
  expect(JSON.parse(readFileSync(await (await download).path(), "utf8")).name).toBe("Mine");

  await upload(page, `\uFEFF${JSON.stringify({ ...named("Old"), version: 1 })}\r\n`);
  await expect(dialog).toContainText("Old · 2 nodes · 1 connection.");
  await expectAccessible(page);
  await button(page, "Open experiment").click();
  await expect.poll(() => nameIn(server, WORKING)).toBe("Old");
  expect(JSON.parse(server.read(WORKING))).toMatchObject({ version: 9, cookies: false });
});

test("two tabs lose neither's work", async ({ page, context, server, openEditor }) => {
  await openEditor(named("Shared"));
  const other = await context.newPage();
  await other.goto("/");
  await expect(nameField(other)).toHaveValue("Shared");
  await rename(other, "Theirs");
  await rename(page, "Mine", "Save failed");
  expect(nameIn(server, WORKING)).toBe("Theirs");
  await button(page, "Keep mine").click();
  await expectStatus(page, "Saved");
  expect(nameIn(server, WORKING)).toBe("Mine");

  await rename(other, "Theirs again", "Save failed");
  await button(other, "Use theirs").click();
  await expect(nameField(other)).toHaveValue("Mine");
  await expectStatus(other, "Saved");
  expect(exportedNames(server)).toEqual(["Theirs", "Theirs again"]);

  // A tab with nothing to lose catches up when it is returned to.
  await rename(page, "Later");
  await other.evaluate(() => dispatchEvent(new Event("focus")));
  await expect(nameField(other)).toHaveValue("Later");
  await button(other, "Undo").click();
  await expectStatus(other, "Save failed");
  await button(other, "Redo").click();
  await expect(button(other, "Keep mine")).toBeHidden();
  expect(nameIn(server, WORKING)).toBe("Later");
});

test("an unreadable file is reported and left alone", async ({ page, server }) => {
  server.write(WORKING, '{"version": 9, "name"');
  await page.goto("/");
  await expect(page.getByRole("main")).toContainText(join(server.folder, WORKING));
  const readAgain = page.waitForResponse(/document_open/);
  await button(page, "Try again").click();
  await readAgain;
  await expect(page.getByRole("alert")).toBeVisible();
  expect(server.read(WORKING)).toBe('{"version": 9, "name"');
  server.write(WORKING, named("Mended"));
  await button(page, "Try again").click();
  await expect(nameField(page)).toHaveValue("Mended");

  server.write(WORKING, "broken again");
  await rename(page, "Edited", "Save failed");
  const download = page.waitForEvent("download");
  await button(page, "Download mine").click();
  expect(JSON.parse(readFileSync(await (await download).path(), "utf8")).name).toBe("Edited");
  expect(server.read(WORKING)).toBe("broken again");
});

test.describe(() => {
  test.use({ expectedErrors: /ERR_|WebSocket|status of 401/ });

  test("edits outlast the server and its sign-in", async ({
    page,
    context,
    server,
    openEditor,
  }) => {
    await openEditor(named("Before"));
    await server.stop();
    await expect(page.getByLabel("Notices")).toContainText("The server cannot be reached.");
    await rename(page, "While away", "Save failed");
    await context.clearCookies();
    await server.start();
    await expect(page.getByRole("link", { name: "Sign in" })).toBeVisible();
    expect(nameIn(server, WORKING)).toBe("Before");
    await server.signIn(page);
    await expectStatus(page, "Saved");
    await expect(page.getByLabel("Notices")).toBeEmpty();
    expect(nameIn(server, WORKING)).toBe("While away");

    // A save whose answer is lost is no conflict with the next.
    await page.route("**/document_save", (route) => route.fetch().then(() => route.abort()), {
      times: 1,
    });
    await rename(page, "Unanswered", "Save failed");
    await rename(page, "Answered");
    expect(nameIn(server, WORKING)).toBe("Answered");
  });
});

test.describe("in a served folder", () => {
  test.use({ isProject: true });

  test("each undo step goes to its own file", async ({ page, server, openEditor }) => {
    const files = [`.wiretrial/${WORKING}`, "a.json", "café shows/b.json"];
    const names = () => files.map((file) => nameIn(server, file));
    server.write("a.json", named("A"));
    server.write("café shows/b.json", named("B"));
    const untouched = server.read("a.json");
    await openEditor(named("Working"));
    await open(page, "a.json");
    await expect(page.getByRole("banner")).toContainText(join(server.folder, "a.json"));
    await page.reload();
    await expect(nameField(page)).toHaveValue("A");
    expect(server.read("a.json")).toBe(untouched);

    await nameField(page).fill("A2");
    await open(page, "café shows/b.json");
    await nameField(page).fill("B2");
    await open(page, /^Parallel flows/);
    await expect.poll(names).toEqual(["Parallel flows", "A2", "B2"]);
    for (let step = 0; step < 4; step++) await button(page, "Undo").click();
    await expect(nameField(page)).toHaveValue("A");
    await expect.poll(names).toEqual(["Working", "A", "B"]);
    for (let step = 0; step < 3; step++) await button(page, "Redo").click();
    await expect.poll(names).toEqual(["Working", "A2", "B2"]);
  });

  test("new, deleted and commented files", async ({ page, server, openEditor }) => {
    const commented = `# Why\n${JSON.stringify(named("Noted"))}\n`;
    server.write("noted.yaml", commented);
    await openEditor(named("Working"));
    await button(page, "Experiments").click();
    const field = page.getByLabel("Save the current one as");
    for (const refused of ["noted.yaml", "../outside"]) {
      await field.fill(refused);
      await field.press("Enter");
      await expect(field).toHaveAccessibleDescription(new RegExp(refused));
    }
    await field.fill("new");
    await field.press("Enter");
    await expect(page.getByRole("banner")).toContainText("new.json");
    expect(existsSync(join(server.folder, "../outside.json"))).toBe(false);

    rmSync(join(server.folder, "new.json"));
    await rename(page, "Back", "Save failed");
    await button(page, "Save it again").click();
    await expectStatus(page, "Saved");
    expect(nameIn(server, "new.json")).toBe("Back");

    await open(page, "noted.yaml");
    await rename(page, "Renamed", "Save failed");
    expect(server.read("noted.yaml")).toBe(commented);
    await button(page, "Save without comments").click();
    await expect.poll(() => server.read("noted.yaml")).toContain("Renamed");

    rmSync(join(server.folder, "noted.yaml"));
    await page.reload();
    await expect(nameField(page)).toHaveValue("Working");
  });
});
