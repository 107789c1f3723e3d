import { spawnSync } from "node:child_process";
import { expect, expectAccessible, test } from "./fixture";
import { chain } from "./runs";

test.use({ isProject: true });

test("the command line's runs are listed, paged, filtered and opened", async ({ page, server }) => {
  const never = { id: "never", type: "assert_value", value: "1", op: "eq", expected: "2" };
  server.write("bad.json", { ...chain([never]), name: "<script>Doomed" });
  server.write("good.json", chain([]));
  const run = (...words: string[]) =>
    spawnSync(server.binary, ["run", ...words], { cwd: server.folder, env: server.env }).status;
  expect([run("bad.json"), run(...Array(51).fill("good.json"))]).toEqual([1, 0]);

  await page.goto("/#/runs");
  const names = page.getByRole("table").getByRole("link");
  await expect(names).toHaveText(Array(50).fill("Trial"));
  await page.getByRole("button", { name: "Older" }).click();
  await expect(names).toHaveText(["Trial", "<script>Doomed"]);
  await expectAccessible(page);

  await page.getByLabel("Search by name").fill("doom");
  await expect(names).toHaveText(["<script>Doomed"]);
  await page.getByLabel("Result").selectOption("Passed");
  await expect(page.getByText("No run matches")).toBeVisible();
  await page.getByLabel("Result").selectOption("Failed");
  await names.click();
  await expect(page.frameLocator("iframe").locator("h1")).toContainText("<script>Doomed");
});

test("a set is compared with an earlier one", async ({ page, server }) => {
  server.write("good.json", chain([]));
  for (const seed of ["1", "2"]) {
    const words = ["run", "good.json", "--repetitions", "5", "--seed", seed];
    expect(spawnSync(server.binary, words, { cwd: server.folder, env: server.env }).status).toBe(0);
  }
  await page.goto("/#/runs");
  await page.getByRole("table").getByRole("link").first().click();
  await page.getByLabel("Compare with").selectOption({ index: 1 });
  await expect(page.frameLocator("iframe").locator("h1")).toHaveText("Trial: B against A");
});
