/** A real server in temporary folders, and a page that is signed in to it. */

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import AxeBuilder from "@axe-core/playwright";
import { type Page, test as base, expect } from "@playwright/test";

export { expect };

const BINARY =
  process.env.WIRETRIAL_BINARY ?? resolve(import.meta.dirname, "../../target/debug/wiretrial");
const TOKEN = "the-token-of-the-browser-tests";

export class Server {
  private readonly root = mkdtempSync(join(tmpdir(), "wiretrial-"));
  private process?: ChildProcess;
  /** The served folder, or the data folder if there is no project. */
  readonly folder = join(this.root, "work");
  /** For `wiretrial` commands that share this server's secrets. */
  readonly env = { ...process.env, HOME: this.root, XDG_CONFIG_HOME: join(this.root, "config") };
  readonly binary = BINARY;
  url = "http://127.0.0.1:0";

  constructor(private readonly isProject: boolean) {
    mkdirSync(this.folder);
  }

  /** After `stop`, it comes back on the same port. */
  async start(): Promise<void> {
    const place = this.isProject ? [this.folder] : ["--data-dir", this.folder];
    const listen = this.url.replace("http://", "");
    const child = spawn(BINARY, ["serve", ...place, "--listen", listen, "--token", TOKEN], {
      env: this.env,
    });
    this.process = child;
    this.url = await new Promise((found, fail) => {
      let output = "";
      const read = (chunk: Buffer): void => {
        output += chunk;
        const url = /(http:\/\/127\.0\.0\.1:\d+)\D/.exec(output)?.[1];
        if (url) found(url);
      };
      child.stdout.on("data", read);
      child.stderr.on("data", read);
      child.on("error", fail).on("exit", () => fail(new Error(`The server ended:\n${output}`)));
    });
  }

  async stop(): Promise<void> {
    if (this.process?.kill("SIGKILL")) await once(this.process, "exit");
    this.process = undefined;
  }

  async remove(): Promise<void> {
    await this.stop();
    rmSync(this.root, { recursive: true });
  }

  write(path: string, content: string | object): void {
    const file = join(this.folder, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content, null, 2));
  }

  read(path: string): string {
    return readFileSync(join(this.folder, path), "utf8");
  }

  /** Calls a command as a script would. */
  async invoke(name: string, args: object = {}) {
    const response = await fetch(`${this.url}/api/invoke/${name}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${TOKEN}`, "Content-Type": "application/json" },
      body: JSON.stringify(args),
    });
    const answer = await response.json();
    expect(response.status, JSON.stringify(answer)).toBe(200);
    return answer;
  }

  async signIn(page: Page): Promise<void> {
    await page.request.post(`${this.url}/login`, { form: { token: TOKEN }, maxRedirects: 0 });
  }
}

interface Fixtures {
  /** `test.use({ isProject: true })` starts `wiretrial serve DIR`. */
  isProject: boolean;
  /** Console errors that a test provokes. Any other fails it. */
  expectedErrors: RegExp | undefined;
  server: Server;
  /** Shows the editor, with this as its working experiment. */
  openEditor: (experiment?: object) => Promise<void>;
}

export const test = base.extend<Fixtures>({
  isProject: [false, { option: true }],
  expectedErrors: [undefined, { option: true }],

  server: async ({ isProject }, use) => {
    const server = new Server(isProject);
    await server.start();
    await use(server);
    await server.remove();
  },

  baseURL: ({ server }, use) => use(server.url),

  page: async ({ page, context, server, expectedErrors }, use) => {
    const errors: string[] = [];
    context.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    context.on("weberror", (error) => errors.push(String(error.error().stack)));
    await server.signIn(page);
    await use(page);
    expect(errors.filter((it) => !expectedErrors?.test(it))).toEqual([]);
  },

  openEditor: ({ page, server, isProject }, use) =>
    use(async (experiment) => {
      if (experiment) server.write(`${isProject ? ".wiretrial/" : ""}experiment.json`, experiment);
      await page.goto("/");
      await expect(page.getByLabel("Experiment name")).toBeVisible();
    }),
});

export async function expectAccessible(page: Page): Promise<void> {
  const { violations } = await new AxeBuilder({ page })
    .options({ resultTypes: ["violations"], preload: false })
    .analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const found = serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
  expect(found).toEqual([]);
}
