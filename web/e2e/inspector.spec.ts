import { readFileSync } from "node:fs";
import { expect, expectAccessible, test } from "./fixture";
import { chain, freePort, run } from "./runs";

test("the Inspector captures, links, filters, pauses, exports and clears", async ({
  page,
  server,
  openEditor,
}) => {
  const target = `127.0.0.1:${await freePort()}`;
  const text = "<script>alert(1)</script>".padEnd(1100, ".");
  const emulator = {
    name: "Echo",
    protocol: "udp",
    bind: target,
    rules: [{ mode: "any", reply: { kind: "text", text } }],
  };
  const experiment = chain([
    { id: "device", type: "emulator", emulator },
    {
      id: "ping",
      type: "udp",
      target,
      text: "ping",
      reply: { bind: "127.0.0.1:0", timeout_ms: 20_000 },
    },
  ]);
  await openEditor(experiment);
  await page.getByRole("tab", { name: "Inspector" }).click();
  await page.getByRole("button", { name: "Capture" }).click();
  await expect(page.getByRole("button", { name: "Stop capturing" })).toBeVisible();
  await run(page, "Passed");

  await page.getByRole("button", { name: /ping · frame \d+/ }).click();
  const frames = page.getByRole("listbox", { name: "Frames" }).getByRole("option");
  await expect(frames.first()).toHaveAttribute("aria-selected", "true");
  await expect(frames.first()).toContainText("<script>alert(1)</script>");
  await expect(frames.last()).toContainText("ping");
  const detail = page.getByRole("region", { name: /^Frame \d+$/ });
  await expect(detail).toBeFocused();
  await expect(detail).toContainText("3c 73 63 72");
  await expect(detail).not.toContainText(/0440/);
  await detail.getByRole("button", { name: "Show all 1,100 bytes" }).click();
  await expect(detail).toContainText(/0440/);
  await expectAccessible(page);

  const captured = await server.invoke("inspect_snapshot", { limit: 100 });
  await page.getByLabel("Direction").selectOption("Received");
  await expect(frames).toHaveCount(captured.filter((it) => it.dir === "rx").length);
  await page.getByLabel("Filter frames").fill("PING");
  await expect(frames).toHaveCount(1);

  await page.getByRole("button", { name: "Pause the list" }).click();
  await server.invoke("experiment_start", { document: experiment });
  await expect(page.getByText(`${2 * captured.length} frames · paused`)).toBeVisible();
  await expect(frames).toHaveCount(1);
  await page.getByRole("button", { name: "Pause the list" }).click();
  await expect(frames).toHaveCount(2);
  await page.getByLabel("Protocol").selectOption("MQTT");
  await expect(page.getByText("No frame fits the filter.")).toBeVisible();

  await page.getByRole("button", { name: "Export frames" }).click();
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "As JSON lines" }).click();
  const lines = readFileSync(await (await download).path(), "utf8")
    .trim()
    .split("\n");
  expect(lines).toHaveLength(2 * captured.length);

  await page.getByRole("button", { name: "Clear frames" }).click();
  await expect(page.getByText("0 frames")).toBeVisible();
});
