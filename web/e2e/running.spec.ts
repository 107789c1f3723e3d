import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { once } from "node:events";
import type { Page } from "@playwright/test";
import { expect, expectAccessible, test } from "./fixture";
import { card } from "./parts";
import { api, chain, freePort, looping, openTemplate, result, run, steps } from "./runs";

const note = (message: string) => ({ id: "note", type: "log", message });
const pause = (ms: number) => ({ id: "pause", type: "delay", ms });

async function report(page: Page) {
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Report saved" }).click();
  return JSON.parse(readFileSync(await (await download).path(), "utf8"));
}

test("a run shows its steps and badges, saves a report, and repeats with a pinned seed", async ({
  page,
  server,
  openEditor,
}) => {
  await openEditor(chain([note("<script>{{random_int(1, 1000000000)}}")]));
  await run(page, "Passed");
  const first = await report(page);
  await expect(steps(page)).toHaveCount(first.steps.length);
  await expect(page.getByRole("listbox", { name: "Steps" })).toContainText(`seed ${first.seed}`);
  await expect(card(page, "note")).toContainText("Passed");
  const drawn = first.steps.find((it) => it.node_id === "note" && it.state === "passed").detail;
  expect(drawn).toMatch(/^<script>\d+$/);

  await steps(page).filter({ hasText: drawn }).click();
  await expect(card(page, "note")).toHaveClass(/selected/);
  await page.keyboard.press("End");
  await expect(card(page, "end")).toHaveClass(/selected/);
  await expectAccessible(page);

  await page.getByRole("button", { name: "Pin" }).click();
  await run(page, "Passed");
  await expect(steps(page).filter({ hasText: drawn })).toBeVisible();
  expect(JSON.parse(server.read("experiment.json")).seed).toBe(first.seed);
  await page.getByRole("button", { name: "Unpin" }).click();
  await run(page, "Passed");
  expect((await report(page)).seed).not.toBe(first.seed);

  await openTemplate(page, /^Empty/);
  await expect(steps(page)).toHaveCount(0);
  await expect(card(page, "start")).not.toContainText("Passed");
});

test.describe("a run that cannot start", () => {
  test("says why and selects the node", async ({ page, openEditor }) => {
    await openEditor(chain([note("{{nobody}}")]));
    await run(page, "Did not start");
    await expect(page.getByRole("alert").filter({ hasText: "Nothing ran" })).toContainText(
      "nobody",
    );
    await expect(card(page, "note")).toHaveClass(/selected/);

    const port = await freePort();
    const holder = createServer().listen(port, "127.0.0.1").unref();
    await once(holder, "listening");
    await openEditor(chain([api(port)]));
    await run(page, "Did not start");
    holder.close();
    await expect(page.getByRole("alert").filter({ hasText: "Nothing ran" })).toContainText(
      `${port}`,
    );
    await expect(card(page, "api")).toHaveClass(/selected/);
    await expect(page.getByLabel("Experiment name")).toBeEnabled();
  });
});

test("Run with… changes one run, and not the experiment", async ({ page, server, openEditor }) => {
  const cue = { id: "cue", type: "udp", target: "{{desk}}", text: "go" };
  const experiment = {
    ...chain([note("{{room}} at {{level}}"), pause(60_000), cue]),
    params: [
      { name: "room", value: "hall" },
      { name: "level", value: "1" },
      { name: "desk", value: `127.0.0.1:${await freePort()}` },
    ],
    profiles: [
      { name: "Stage", values: { room: "stage" } },
      { name: "Typo", values: { desk: "no port" } },
    ],
  };
  await openEditor(experiment);
  const form = page.getByRole("dialog", { name: "Run with…" });
  await page.getByRole("button", { name: "Run with…" }).click();
  await expect(form.getByRole("option")).toHaveText(["Defaults (active)", "Stage", "Typo ⚠"]);
  await form.getByLabel("Profile").selectOption("Stage");
  await expect(form.getByLabel("room")).toHaveAttribute("placeholder", "stage");
  await form.getByLabel("level").fill("7");
  await form.getByLabel("Seed", { exact: true }).fill("9007199254740991");
  await form.getByLabel("Time limit").fill("1");
  await expectAccessible(page);
  await form.getByRole("button", { name: "Run experiment" }).click();

  await expect(result(page)).toHaveText("Failed");
  await expect(page.getByText("Stage changed values")).toBeVisible();
  await expect(steps(page).filter({ hasText: "stage at 7" })).toHaveCount(1);
  const saved = await report(page);
  expect(saved).toMatchObject({ seed: 2 ** 53 - 1, error: { code: "run.timeout" } });
  expect(saved.overrides).toEqual({ level: "7" });
  await expect(page.getByRole("alert")).toContainText(saved.error.message);
  expect(JSON.parse(server.read("experiment.json"))).toEqual(experiment);

  await page.getByRole("button", { name: "Run with…" }).click();
  await expect(form.getByLabel("level")).toHaveValue("7");
  await form.getByRole("button", { name: "Reset" }).click();
  await expect(form.getByLabel("level")).toHaveValue("");
  await form.getByRole("button", { name: "Use the last run's seed" }).click();
  await expect(form.getByLabel("Seed", { exact: true })).toHaveValue("9007199254740991");
});

test.describe("a run that goes on", () => {
  test.use({ expectedErrors: /ERR_CONNECTION|WebSocket|status of 401/ });

  test("is found after a reload, ignores other runs, and stops", async ({
    page,
    server,
    openEditor,
  }) => {
    await openEditor(chain([note("mine"), pause(60_000)]));
    await run(page, "Running");
    await expect(card(page, "pause")).toContainText("Running");
    await page.reload();
    await expect(card(page, "pause")).toContainText("Running");
    await expect(page.getByLabel("Experiment name")).toBeDisabled();
    await server.invoke("experiment_start", { document: chain([note("theirs"), pause(60_000)]) });

    await page.getByRole("button", { name: "Stop", exact: true }).click();
    await expect(result(page)).toHaveText("Stopped");
    await expect(card(page, "pause")).toContainText("Stopped");
    await expect(steps(page).filter({ hasText: /mine|theirs/ })).toHaveText([/mine/]);
    expect(await server.invoke("jobs_list")).toHaveLength(1);

    await run(page, "Running");
    await expect(card(page, "pause")).toContainText("Running");
    await page.getByRole("button", { name: "Stop all" }).click();
    await expect(result(page)).toHaveText("Stopped");
    await expect(page.getByText("Report saved")).toHaveCount(0);
    expect(await server.invoke("experiment_runs")).toEqual([]);

    await run(page, "Running");
    await expect(card(page, "pause")).toContainText("Running");
    await server.stop();
    await server.start();
    await server.signIn(page);
    await expect(page.getByText("no longer knows this run")).toBeVisible();
    await expect(page.getByLabel("Experiment name")).toBeEnabled();
  });
});

test("a long timeline misses no step, and follows its end", async ({ page, openEditor }) => {
  await page.routeWebSocket("**/api/events", (socket) => {
    let heard = 0;
    socket.connectToServer().onMessage((message) => {
      if (!String(message).includes("experiment://step") || ++heard % 7) socket.send(message);
    });
  });
  await openEditor(looping(500, [note("round {{counter}}")]));
  await run(page, "Passed");
  const count = String((await report(page)).steps.length);
  await expect(steps(page).last()).toHaveAttribute("aria-posinset", count);
  await expect(steps(page).last()).toHaveAttribute("aria-setsize", count);
  expect(await steps(page).count()).toBeLessThan(30);
  await page.getByRole("listbox", { name: "Steps" }).press("Home");
  await expect(steps(page).first()).toHaveAttribute("aria-posinset", "1");
});

test("the timeline stays where it is scrolled to while steps come", async ({
  page,
  openEditor,
}) => {
  await openEditor(looping(1000, [pause(100)]));
  await run(page, "Running");
  const total = async () => Number(await steps(page).first().getAttribute("aria-setsize"));
  await expect.poll(total).toBeGreaterThan(40);
  await page.getByRole("listbox", { name: "Steps" }).hover();
  // Steps that come during a turn of the wheel leave it short of the top.
  await expect(async () => {
    await page.mouse.wheel(0, -100_000);
    await expect(steps(page).first()).toHaveAttribute("aria-posinset", "1", { timeout: 2000 });
  }).toPass({ timeout: 20_000 });
  const then = await total();
  await expect.poll(total).toBeGreaterThan(then + 8);
  await expect(steps(page).first()).toHaveAttribute("aria-posinset", "1");
});

test("a load is charted before, during and after its run, and compared", async ({
  page,
  server,
  openEditor,
}) => {
  const [port, relayed] = [await freePort(), await freePort()];
  const path = {
    id: "path",
    type: "impairment",
    protocol: "tcp",
    listen: `127.0.0.1:${relayed}`,
    target: `127.0.0.1:${port}`,
    profile: { name: "near" },
  };
  const load = (rate: number, duration_ms: number) => ({
    id: "ask",
    type: "http",
    request: { method: "GET", url: `http://127.0.0.1:${relayed}/` },
    load: {
      profile: { shape: "constant", rate, duration_ms },
      thresholds: [{ metric: "rps", op: "gt", value: 1000 }],
    },
  });
  await server.invoke("experiment_start", { document: chain([api(port), path, load(100, 200)]) });
  await expect.poll(() => server.invoke("experiment_runs")).toHaveLength(1);

  await openEditor(chain([api(port), path, load(10, 60_000)]));
  await run(page, "Running");
  await steps(page).filter({ hasText: "Under load" }).first().click();
  await expect(page.getByText("600 requests in 60 s, up to 10/s")).toBeVisible();
  await page.getByRole("tab", { name: "Results" }).click();
  const results = page.getByRole("tabpanel", { name: "Results" });
  await expect(
    results.getByRole("figure", { name: "Failed so far" }).locator("canvas"),
  ).toBeVisible();
  await page.getByRole("button", { name: "Stop", exact: true }).click();
  await expect(result(page)).toHaveText("Stopped");

  await openEditor(chain([api(port), path, load(10, 1000)]));
  await run(page, "Failed");
  await page.getByRole("tab", { name: "Results" }).click();
  await expect(results).toContainText("Rate > 1,000/s not held");
  await expect(results.getByRole("table", { name: "Statuses" })).toContainText(/200\s*10$/);
  await expect(results).toContainText(/Requests\s*10\s*Rule 1\s*10/);
  await expect(results.getByRole("row", { name: /^near/ })).toBeAttached();
  await expectAccessible(page);

  await page.getByRole("button", { name: "Compare" }).click();
  const dialog = page.getByRole("dialog", { name: "Compare runs" });
  await expect(dialog.getByRole("row", { name: /^Sent/ }).getByRole("cell")).toHaveText([
    "20",
    "10",
    "",
  ]);
  await expect(dialog.getByRole("row", { name: /^Rate/ })).toContainText("worse");
  await expectAccessible(page);
});

test("a stopped run shows what its emulator counted", async ({ page, openEditor }) => {
  const port = await freePort();
  await openEditor(chain([api(port), { id: "rest", type: "delay", ms: 60_000 }]));
  await page.getByRole("button", { name: "Run experiment" }).click();
  await expect(page.getByTestId("rf__node-rest")).toContainText("Running");
  await page.getByRole("button", { name: "Stop", exact: true }).click();
  await expect(result(page)).toContainText("Stopped");
  await page.getByRole("tab", { name: /^Results/ }).click();
  await expect(page.getByRole("group", { name: "Measurements" })).toContainText(`:${port}`);
});
