import { expect, test } from "../e2e/fixture";
import { looping, result, steps } from "../e2e/runs";
import { type Cost, measure, printRow } from "./measure";

/** With the Loop's own, a round is 100 rows. */
const NOTES = Array.from({ length: 49 }, (_, index) => ({
  id: `note${index}`,
  type: "log",
  message: "round {{counter}}",
}));

test("scrolling the timeline", async ({ page, openEditor }) => {
  const costAt = async (rows: number): Promise<Cost> => {
    await page.goto("about:blank");
    await openEditor(looping(rows / 100, NOTES));
    await page.getByRole("button", { name: "Run experiment" }).click();
    await expect(result(page)).toHaveText("Passed", { timeout: 120_000 });
    await expect(steps(page).last()).toContainText("every branch", { timeout: 120_000 });
    expect(Number(await steps(page).last().getAttribute("aria-setsize"))).toBeGreaterThan(rows);
    const list = await page.getByRole("listbox", { name: "Steps" }).elementHandle();
    // As when the scroll bar is dragged: each step replaces every row in view.
    return measure(page, async (index) => {
      await list?.evaluate(
        (it, share) => (it.scrollTop = share * (it.scrollHeight - it.clientHeight)),
        (index * 0.37) % 1,
      );
    });
  };
  printRow(
    "scrolling the timeline: 100 and 100,000 rows",
    await costAt(100),
    await costAt(100_000),
  );
});
