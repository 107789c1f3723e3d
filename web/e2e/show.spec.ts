/** examples/osc-show, built from an empty experiment by the clicks that its page lists. */

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Locator, Page } from "@playwright/test";
import { expect, test } from "./fixture";
import { card, group, pane, saved } from "./parts";
import { openTemplate, run } from "./runs";

const EXAMPLE = resolve(import.meta.dirname, "../../examples/osc-show/show.json");
const DEVICES = ["Light", "Sound", "Video"];

async function freeUdpPorts(count: number): Promise<number[]> {
  const probes = Array.from({ length: count }, () => createSocket("udp4").bind(0, "127.0.0.1"));
  await Promise.all(probes.map((probe) => once(probe, "listening")));
  const ports = probes.map((probe) => probe.address().port);
  await Promise.all(probes.map((probe) => once(probe.close(), "close")));
  return ports;
}

async function fill(form: Locator, values: Record<string, string>): Promise<void> {
  for (const [label, value] of Object.entries(values)) {
    await form.getByLabel(label, { exact: true }).first().fill(value);
  }
}

async function add(page: Page, type: string, id: string): Promise<void> {
  await page.getByRole("button", { name: "Add node" }).click();
  await page
    .getByRole("option", { name: new RegExp(`^${type}`) })
    .first()
    .click();
  await page.getByLabel("Node id").fill(id);
  await page.keyboard.press("Enter");
  await expect(card(page, id)).toBeVisible();
}

test("the show's cue check is built from Empty, and run", async ({ page, server, openEditor }) => {
  const [own, ...ports] = await freeUdpPorts(4);
  const addresses = ports.map((port) => `127.0.0.1:${port}`);
  const listener = `127.0.0.1:${own}`;
  await openEditor();
  await openTemplate(page, /^Empty/);
  await page.getByLabel("Experiment name").fill("GO reaches every device");

  await page.getByRole("button", { name: "Parameters" }).click();
  await page.getByRole("button", { name: "Add parameter" }).click();
  await page.getByLabel("Name of parameter 1").fill("devices");
  await page.keyboard.press("Tab");
  await page.getByLabel("Value of devices").fill(addresses.join(", "));
  await page.keyboard.press("Escape");

  for (const [index, name] of DEVICES.entries()) {
    await add(page, "Emulator", name.toLowerCase());
    await pane(page).getByLabel("Protocol").selectOption("OSC");
    await fill(pane(page), { Name: name, "Listen on": addresses[index] });
    await pane(page).getByRole("button", { name: "Add rule" }).click();
    await fill(pane(page), { "Address pattern": "/cue/*/go" });
    await group(page, "Reply").getByRole("switch").check();
    await fill(group(page, "Reply"), { Address: "/reply{{request.address}}" });
  }

  await add(page, "OSC message", "go");
  await fill(pane(page), { Target: "{{devices}}", Address: "/cue/{{counter}}/go" });
  const reply = group(page, "Wait for a reply");
  await reply.getByRole("switch").check();
  await fill(reply, {
    "Address pattern": "/reply/cue/{{counter}}/go",
    "Send from and listen on": listener,
    Timeout: "20",
  });
  await reply.getByText("More options").click();
  await reply.getByLabel("One reply from each target").check();
  await group(page, "Repeat").getByRole("switch").check();
  await fill(group(page, "Repeat"), { Sends: "500", Interval: "20" });

  await add(page, "Wait for OSC", "no_double");
  await fill(pane(page), {
    "Listen on": listener,
    "Address pattern": "/reply/cue/*/go",
    Timeout: "1000",
  });
  await pane(page).getByText("More options").click();
  await fill(pane(page), { "Exact number of matches": "0" });

  const example = readFileSync(EXAMPLE, "utf8")
    .replaceAll("127.0.0.1:9100", listener)
    .replace(/127\.0\.0\.1:910([1-3])\b/g, (_, number) => addresses[number - 1]);
  await expect(page.getByText("Saved", { exact: true })).toBeVisible();
  expect(saved(server)).toEqual(JSON.parse(example));

  // A busy machine cannot keep to 20 ms.
  await card(page, "go").click();
  await fill(reply, { Timeout: "10000" });
  await fill(group(page, "Repeat"), { Sends: "20" });
  await run(page, "Passed");
  await page.getByRole("tab", { name: /Results/ }).click();
  await expect(group(page, "Measurements")).toContainText(/(Requests\s*20\D.*){3}/);
  await expect(page.getByRole("table", { name: "Answer times" })).toContainText(/go\s*20[\d.]+ ms/);

  await fill(reply, { Timeout: "1000" });
  await page.getByRole("button", { name: "Fit" }).first().click();
  await card(page, "sound").click();
  await group(page, "Reply").getByRole("switch").uncheck();
  await run(page, "Failed");
  const failure = page.getByRole("alert").filter({ hasText: "Failed at" });
  await expect(failure).toContainText(`send 1: no reply came from ${addresses[1]} within 1000 ms`);
  await expect(failure).toContainText("“One reply from each target”");
});
