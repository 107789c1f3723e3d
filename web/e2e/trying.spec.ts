import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Page } from "@playwright/test";
import { test as base, expect, expectAccessible } from "./fixture";
import { button } from "./parts";
import { chain, freePort, run } from "./runs";

const ID = "9007199254740993";
const ORDER = String.raw`{"id": ${ID}, "a \"b\".c": [true, "<script>"], "note": "{{x}} \\{{{"}`;
const LONG = JSON.stringify(Array.from({ length: 30_000 }, (_, index) => index));

/** A service that keeps the paths that it was asked for. */
const test = base.extend<{ shop: { url: string; asked: string[] } }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern
  shop: async ({}, use) => {
    const asked: string[] = [];
    const peer = createServer((request, response) => {
      asked.push(request.url);
      response.setHeader("X-Shop", "{{kept}}").end(request.url === "/long" ? LONG : ORDER);
    }).listen(0, "127.0.0.1");
    await once(peer, "listening");
    await use({ url: `http://127.0.0.1:${(peer.address() as AddressInfo).port}`, asked });
    peer.close().closeAllConnections();
  },
});

const get = (id: string, url: string) => ({ id, type: "http", request: { method: "GET", url } });
const trial = (page: Page) => page.getByRole("region", { name: "Try this node" });

async function select(page: Page, id: string): Promise<void> {
  await page.getByTestId(`rf__node-${id}`).click();
  await expect(page.getByLabel("Node id")).toHaveValue(id);
}

test("a value of a response is extracted by a click or Enter, and the next try knows it", async ({
  page,
  server,
  shop,
  openEditor,
}) => {
  await openEditor(chain([get("order", `${shop.url}/order`), get("pay", `${shop.url}/{{id}}`)]));
  await select(page, "pay");
  await button(page, "Send now").click();
  await expect(trial(page).getByRole("img", { name: "Failed" })).toBeVisible();
  await expect(trial(page)).toContainText(/\bid\b/);
  expect(shop.asked).toEqual([]);

  await select(page, "order");
  await page.keyboard.press("Control+Enter");
  await expect(trial(page)).toContainText(new RegExp(`200 OK · [\\d.]+ ms · ${ORDER.length} B`));
  await trial(page).getByText(ID).click();
  for (const key of ["ArrowDown", "ArrowRight", "ArrowDown", "Enter"]) {
    await page.keyboard.press(key);
  }
  const extracts = () =>
    JSON.parse(server.read("experiment.json"))
      .nodes.filter((node) => node.type === "extract")
      .map((node) => [node.variable, node.expr]);
  await expect.poll(extracts).toEqual([
    ["id", "$.id"],
    ["a_b_c", `$['a "b".c'][1]`],
  ]);
  await expectAccessible(page);

  // This time the values come from the engine.
  await button(page, "Send now").click();
  await expect(trial(page)).toContainText(/Now known: .*{{a_b_c}}/);
  // The new nodes have pushed it out of view.
  await button(page, "Fit").click();
  await select(page, "pay");
  await button(page, "Send now").click();
  await expect.poll(() => shop.asked).toEqual(["/order", "/order", `/${ID}`]);
});

test("only the rows in sight of a long response are drawn", async ({ page, shop, openEditor }) => {
  await openEditor(chain([get("list", `${shop.url}/long`)]));
  await select(page, "list");
  await button(page, "Send now").click();
  await page.getByRole("tree").press("End");
  await expect(page.getByRole("treeitem", { name: "29999: 29999" })).toBeInViewport();
  expect(await page.getByRole("treeitem").count()).toBeLessThan(50);
});

test("a mock gives back the response as it was", async ({ page, server, shop, openEditor }) => {
  const path = "/caf%C3%A9/7";
  await openEditor(chain([get("order", `${shop.url}/café/7?full=1`)]));
  await select(page, "order");
  await button(page, "Send now").click();
  await button(page, "Mock this").click();
  await expect(page.getByLabel("Path", { exact: true })).toHaveValue(path);
  await button(page, "Add route").click();
  await button(page, "Mock this").click();
  await page.getByLabel("Path", { exact: true }).fill("/orders/:id");
  await page.keyboard.press("Enter");

  const emulators = () =>
    JSON.parse(server.read("experiment.json")).nodes.flatMap((node) => node.emulator ?? []);
  await expect.poll(() => emulators().map((it) => it.routes.length)).toEqual([2]);
  const bind = `127.0.0.1:${await freePort()}`;
  await server.invoke("emulator_start", { emulator: { ...emulators()[0], bind } });
  for (const asked of [path, "/orders/8"]) {
    const answer = await fetch(`http://${bind}${asked}`);
    expect([await answer.text(), answer.headers.get("x-shop")]).toEqual([ORDER, "{{kept}}"]);
  }
});

test("Listen now waits for a message or Stop, and a relay goes before a send", async ({
  page,
  server,
  openEditor,
}) => {
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const say = { id: "say", type: "udp", target: address, text: "hello" };
  const hear = { id: "hear", type: "wait_udp", bind: address, timeout_ms: 60_000 };
  await openEditor({ ...chain([say, hear]), edges: undefined });
  await select(page, "hear");
  await button(page, "Listen now").click();
  await expect.poll(() => server.invoke("jobs_list")).toHaveLength(1);
  await button(page, "Stop trying").click();
  await expect(trial(page)).toContainText("stopped");

  await button(page, "Listen now").click();
  await expect.poll(() => server.invoke("jobs_list")).toHaveLength(1);
  const socket = createSocket("udp4");
  socket.send("knock", port, "127.0.0.1", () => socket.close());
  await expect(trial(page)).toContainText(/knock.*{{reply}}/);

  await select(page, "say");
  await button(page, "Route through impairment").click();
  await run(page, "Passed");
  const { nodes, edges } = JSON.parse(server.read("experiment.json"));
  const relay = nodes.find((node) => node.type === "impairment");
  const listen = "127.0.0.1:9010";
  expect(relay).toMatchObject({ listen, target: address, profile: { name: "lan", latency_ms: 1 } });
  expect(nodes.find((node) => node.id === "say").target).toBe(listen);
  expect(edges.find((edge) => edge.to === "say").from).toBe(relay.id);
});
