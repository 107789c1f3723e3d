/** Small experiments, and the controls that run them. */

import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { type Page, expect } from "@playwright/test";

/** From Start through `middle` to End. */
export function chain(middle: { id: string; type: string }[]) {
  const all = [{ id: "start", type: "start" }, ...middle, { id: "end", type: "end" }];
  return {
    version: 9,
    name: "Trial",
    nodes: all.map((node, index) => ({ ...node, x: 240 * index, y: 40 })),
    edges: all.slice(1).map((node, index) => ({ from: all[index].id, to: node.id })),
  };
}

/** From Start through `max` rounds of `body` to End. */
export function looping(max: number, body: { id: string; type: string }[]) {
  const loop = { id: "rounds", type: "loop", max };
  const edges = [
    { from: "start", to: "rounds" },
    { from: "rounds", to: body[0].id, port: "body" },
    ...body.map(({ id }, index) => ({ from: id, to: body[index + 1]?.id ?? "rounds" })),
    { from: "rounds", to: "end", port: "done" },
  ];
  return { ...chain([loop, ...body]), edges };
}

export function api(port: number) {
  const routes = [{ method: "GET", path: "/", responses: [{ status: 200 }] }];
  const emulator = { name: "API", protocol: "http", bind: `127.0.0.1:${port}`, routes };
  return { id: "api", type: "emulator", emulator };
}

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

export const result = (page: Page) => page.getByRole("status", { name: "Result" });
export const steps = (page: Page) =>
  page.getByRole("listbox", { name: "Steps" }).getByRole("option");

export async function run(page: Page, outcome: string): Promise<void> {
  await page.getByRole("button", { name: "Run experiment" }).click();
  await expect(result(page)).toHaveText(outcome);
}

export async function openTemplate(page: Page, name: RegExp): Promise<void> {
  await page.getByRole("button", { name: "Experiments" }).click();
  await page.getByRole("dialog").getByRole("button", { name }).click();
  await page.getByRole("button", { name: "Open experiment" }).click();
  await expect(page.getByRole("dialog")).toBeHidden();
}
