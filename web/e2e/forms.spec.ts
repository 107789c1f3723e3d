import type { Page } from "@playwright/test";
import { expect, expectAccessible, type Server, test } from "./fixture";
import { group, pane, saved } from "./parts";

const chain = (nodes: object[], rest = {}) => ({
  version: 9,
  name: "Forms",
  ...rest,
  nodes: [{ id: "start", type: "start" }, ...nodes, { id: "end", type: "end" }],
});
const osc = (fields = {}) => ({
  id: "cue",
  type: "osc",
  target: "127.0.0.1:9000",
  address: "/go",
  ...fields,
});
const savedNode = (server: Server, id: string) =>
  expect.poll(() => saved(server).nodes.find((node) => node.id === id));

async function show(page: Page, id: string): Promise<void> {
  await page.getByTestId(`rf__node-${id}`).dispatchEvent("click");
  await expect(page.getByLabel("Node id")).toHaveValue(id);
}

/** Of every value that the catalogue describes, without the indexes of lists. */
function pathsOf(shape, path = ""): string[] {
  const kinds = (shape.kinds ?? []).flatMap((kind) => kind.fields);
  const fields = [...(shape.fields ?? []), ...kinds, ...(shape.tag ? [{ key: shape.tag }] : [])];
  if (shape.fields) return fields.flatMap((field) => pathsOf(field, `${path}.${field.key}`));
  return shape.items ? pathsOf(shape.items, path) : [path];
}

/** In the page: unfolds, switches on and adds all that it can, and tries each word of each choice. */
async function reachablePaths(form: Element): Promise<string[]> {
  const found = new Set<string>();
  const all = (selector: string) => [...form.querySelectorAll<HTMLSelectElement>(selector)];
  const closed = [
    "details:not([open]) > summary",
    "[type=checkbox]:not(:checked)",
    ".form-list:not(:has(> :is(.form-row, .form-card))) > .form-list-head button",
    "[aria-label=Responses]:not(:has(> .form-card + .form-card)) > .form-list-head button",
  ].join();
  const pathOf = (element: Element) => element.closest<HTMLElement>("[data-path]")?.dataset.path;
  const choices = () => all(".form-field[data-path] > .labelled > select").map(pathOf);
  const settle = () => new Promise((done) => setTimeout(done));

  async function explore(known: string[]): Promise<void> {
    for (let control; (control = all(closed)[0]); await settle()) control.click();
    for (const control of all(".form-field[data-path] :is(input, select, textarea)")) {
      found.add(pathOf(control).replace(/\[\d+\]/g, ""));
    }
    for (const path of choices().filter((it) => !known.includes(it))) {
      const select = () => all(`[data-path="${path}"] select`)[0];
      for (const { value, disabled } of [...(select()?.options ?? [])]) {
        if (disabled) continue;
        const isProtocol = path.endsWith(".protocol");
        const others = isProtocol ? [path] : choices();
        select().value = value;
        select().dispatchEvent(new Event("change", { bubbles: true }));
        await settle();
        await explore([...known, ...others]);
      }
    }
  }
  await explore([]);
  return [...found];
}

test("every field of every type can be reached", async ({ page, server, openEditor }) => {
  const { nodes: types, settings } = await server.invoke("experiment_catalogue");
  expect(types).toHaveLength(32);
  const nodes = types.map(({ type, fresh }) => ({ id: type, ...fresh }));
  const node = (type: string) => nodes.find((it) => it.id === type);
  // It has no effect, so it is shown only if a file has it.
  node("tcp").reply = { bind: "127.0.0.1:0" };
  nodes.push({ ...node("impairment"), id: "streams", protocol: "tcp" });
  await openEditor({ version: 9, name: "All", nodes, edges: [] });

  await page.keyboard.press("Control+0");
  for (const { type, fields, settings: taken } of types) {
    await show(page, type);
    const shared = settings.filter(({ key }) => taken.includes(key));
    const expected = pathsOf({ fields: [...fields, ...shared] }).filter(
      (path) => type === "http" || path !== ".retry.on_status",
    );
    const reached = await pane(page).evaluate(reachablePaths);
    expect.soft(reached.sort(), type).toEqual([...new Set(expected)].sort());
  }

  // All that the forms made has the keys and types of the format.
  await savedNode(server, "loop").toHaveProperty("until");
  const { problems } = await server.invoke("experiment_check", { document: saved(server) });
  expect(problems.filter(({ code }) => /^(file|key)\./.test(code))).toEqual([]);
});

test("numbers keep their value, however they are typed", async ({ page, server, openEditor }) => {
  const args = [
    { type: "long", value: "9007199254740993" },
    { type: "double", value: 0.1 + 0.2 },
  ];
  await openEditor(chain([osc({ args, retry: { attempts: 4, delay_ms: 200 } })]));
  await show(page, "cue");
  const attempts = pane(page).getByLabel("Attempts");
  await attempts.selectText();
  await attempts.pressSequentially("7x");
  await expect(pane(page)).toContainText("Type a whole number, or it stays 4.");
  await attempts.blur();
  await expect(attempts).toHaveValue("4");

  await page.getByRole("button", { name: "Add argument" }).click();
  await group(page, "Argument 3").getByLabel("Type").selectOption("Long");
  await group(page, "Argument 3").getByLabel("Value").fill("-9223372036854775807");
  await page.getByLabel("Move argument 3 up").click();
  await expect(page.getByLabel("Move argument 2 up")).toBeFocused();
  await savedNode(server, "cue").toMatchObject({
    args: [{ type: "long" }, { type: "long" }, args[1]],
    retry: { attempts: 4, delay_ms: 200 },
  });
  expect(server.read("experiment.json")).toMatch(/9007199254740993[^]*-9223372036854775807/);

  // What is out of range is the engine's to object to, and is there again after a reload.
  await attempts.fill("99999999999");
  await savedNode(server, "cue").toMatchObject({ retry: { attempts: 99999999999 } });
  await page.reload();
  await show(page, "cue");
  await expect(pane(page).getByLabel("Problems")).toContainText("99999999999");
  await expect(attempts).toHaveAttribute("aria-invalid", "true");
  await expect(page.getByLabel("Pause", { exact: true })).not.toHaveAttribute("aria-invalid");
  await expectAccessible(page);
});

test("typing keeps a payload's CR, and is one undo step", async ({ page, server, openEditor }) => {
  const tcp = { id: "beamer", type: "tcp", host: "127.0.0.1", port: 4352, payload: "POWR\r\n" };
  await openEditor(chain([tcp]));
  await show(page, "beamer");
  await page.getByLabel("Payload").press("Control+Home");
  await page.keyboard.type("%1");
  await page.getByLabel("Ends with").selectOption("CR");
  await savedNode(server, "beamer").toMatchObject({ ...tcp, payload: "%1POWR\r" });
  await page.getByRole("button", { name: "Undo" }).click({ clickCount: 2 });
  await savedNode(server, "beamer").toMatchObject(tcp);
});

test("suggestions and the preview come from the engine", async ({ page, openEditor }) => {
  await openEditor(chain([osc()], { params: [{ name: "fixture", value: "<b>spot 7" }] }));
  await show(page, "cue");
  const address = page.getByRole("combobox", { name: "Address" });
  await address.fill("/");
  await address.pressSequentially("{{fix");
  await expect(page.getByRole("listbox").getByRole("option")).toHaveText([/fixture.*<b>spot 7/]);
  await expectAccessible(page);
  await address.press("Enter");
  await address.pressSequentially("/");
  await address.press("Control+Space");
  await page.getByRole("option", { name: /^node\.id/ }).click();
  await expect(address).toHaveValue("/{{fixture}}/{{node.id}}");
  await expect(page.getByRole("region", { name: "Preview" })).toContainText("/<b>spot 7/cue");

  await address.pressSequentially("{{");
  await expect(address).toHaveAttribute("aria-expanded", "true");
  await address.press("Escape");
  await expect(address).toHaveAttribute("aria-expanded", "false");
  await expect(address).toBeFocused();
});

test("routes, presets and references are edited in place", async ({ page, server, openEditor }) => {
  const routes = [{ path: "/a", responses: [{ status: 201 }] }];
  const emulator = { name: "API", protocol: "http", bind: "127.0.0.1:18080", routes };
  const relay = { listen: "127.0.0.1:9010", target: "127.0.0.1:9000" };
  await openEditor(
    chain([
      { id: "api", type: "emulator", emulator },
      { id: "air", type: "impairment", ...relay },
      { id: "worse", type: "impairment_change", relay: "" },
    ]),
  );
  await show(page, "api");
  await page.getByRole("button", { name: "Add route" }).click();
  await group(page, "Route 2").getByLabel("Path").fill("/b");
  await page.getByLabel("Move route 2 up").click();
  await page.getByLabel("Protocol").selectOption("OSC");
  await page.getByLabel("Protocol").selectOption("HTTP");
  await savedNode(server, "api").toMatchObject({
    emulator: { routes: [{ path: "/b" }, ...routes] },
  });
  await expectAccessible(page);

  await show(page, "worse");
  await page.getByRole("combobox", { name: "Impairment" }).selectOption("air");
  await page.getByLabel("Preset").selectOption("Satellite");
  await page.getByLabel("Loss").fill("1.1");
  await expect(page.getByLabel("Preset")).toHaveValue("Custom");
  await show(page, "air");
  await page.getByLabel("Node id").fill("uplink");
  await page.keyboard.press("Enter");
  await expect(page.getByLabel("Node id")).toBeFocused();
  await savedNode(server, "worse").toMatchObject({
    relay: "uplink",
    profile: { latency_ms: 300, rate_kbps: 2000, loss: 0.011 },
  });
  await server.invoke("experiment_validate", { document: saved(server) });
});

test("profiles follow their parameters", async ({ page, server, openEditor }) => {
  const params = ["desk", "level"].map((name) => ({ name, value: "1" }));
  const profiles = [{ name: "Stage", values: { desk: "2", level: "3" } }];
  await openEditor(chain([], { params, profiles }));
  await page.getByRole("button", { name: "Parameters" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Name of parameter 1").fill("level");
  await expect(dialog).toContainText("That name is taken.");
  await dialog.getByLabel("Name of parameter 1").fill("console");
  await dialog.getByLabel("Remove parameter level").click();
  await dialog.getByLabel("Active profile").selectOption("Stage");
  await group(page, "Profile 1").getByText("Stage").click();
  await dialog.getByLabel("Name of the profile").fill("Tour");
  await dialog.getByLabel("Seed").fill("9007199254740991");
  await dialog.getByLabel("Time limit").fill("1.5");
  await dialog.getByLabel("Keep cookies between requests").uncheck();
  await expect.poll(() => saved(server).cookies).toBe(false);
  expect(saved(server)).toMatchObject({ profile: "Tour", seed: 2 ** 53 - 1, timeout_ms: 1500 });
  expect(saved(server).profiles).toEqual([{ name: "Tour", values: { console: "2" } }]);
  await expectAccessible(page);
});

test("a secret is stored and deleted, and never shown", async ({ page, server, openEditor }) => {
  await openEditor(chain([osc({ address: "/{{secret.PIN}}" })]));
  await show(page, "cue");
  await expect(pane(page).getByLabel("Problems")).toContainText("PIN");
  await page.getByRole("button", { name: "Parameters" }).click();
  await expect(group(page, "PIN")).toContainText("Missing");
  await page.getByRole("button", { name: "Set…" }).click();
  await page.keyboard.type("open-sesame\n");
  await expect(group(page, "PIN")).toContainText("Stored");
  await expect(page.getByLabel("Secret value")).toHaveValue("");
  await expect(page.locator(".preview")).toContainText("/••••");
  await expect(page.locator(".properties > .problem-list")).toBeEmpty();
  expect(await page.content()).not.toContain("open-sesame");
  await page.getByLabel("Delete PIN").click();
  await page.getByRole("button", { name: "Delete for good" }).click();
  await expect(group(page, "PIN")).toContainText("Missing");
  expect(await server.invoke("secret_list")).toEqual([]);
});

test("nothing can be edited while a run goes", async ({ page, openEditor }) => {
  await openEditor(chain([{ id: "pause", type: "delay", ms: 60000 }]));
  await page.getByRole("button", { name: "Run experiment" }).click();
  await show(page, "pause");
  await expect(pane(page).getByLabel("Duration")).toBeDisabled();
  await page.getByRole("button", { name: "Parameters" }).click();
  await expect(page.getByRole("dialog").getByLabel("Seed")).toBeDisabled();
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Stop", exact: true }).click();
  await expect(pane(page).getByLabel("Duration")).toBeEnabled();
});

test("without one node, the pane leads to problems and nodes", async ({ page, openEditor }) => {
  await openEditor(chain([osc({ address: "go" })]));
  await pane(page).getByRole("button", { name: /^cue/ }).click();
  await expect(pane(page).getByLabel("Address")).toHaveAttribute("aria-invalid", "true");
  await page.getByTestId("rf__node-cue").press("Control+a");
  await expect(pane(page).getByRole("heading")).toHaveText("3 nodes selected");
  await pane(page).getByRole("button", { name: "End" }).click();
  await expect(page.getByLabel("Node id")).toHaveValue("end");
});

test("the preview knows the variables of the last run", async ({ page, server, openEditor }) => {
  await openEditor(
    chain([
      { id: "ask", type: "http", request: { method: "GET", url: `${server.url}/api/health` } },
      { id: "take", type: "extract", variable: "state", from: "json", expr: "$.status" },
      { id: "say", type: "log", message: "It is {{state}}" },
    ]),
  );
  await show(page, "say");
  const preview = page.getByRole("region", { name: "Preview" });
  await expect(preview).toContainText("No value yet: state");
  await page.getByRole("button", { name: "Run experiment" }).click();
  await expect(preview).toContainText("It is ok");
});
