/** The cost of an interaction to the page's main thread. */

import type { Page } from "@playwright/test";

export interface Cost {
  /** Processor time, which other programs on the machine do not add to. */
  msPerStep: number;
  /** From the start of the longest frame to its end, or 0 if none took over 50 ms. */
  longestFrameMs: number;
}

/** Each step gets a frame of its own. */
export async function measure(
  page: Page,
  step: (index: number) => Promise<unknown>,
  { warmUp = 20, steps = 120 } = {},
): Promise<Cost> {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const busyMs = async (): Promise<number> => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN);
  };
  const take = async (first: number, count: number): Promise<void> => {
    for (let index = first; index < first + count; index++) {
      await step(index);
      await page.evaluate(() => new Promise(requestAnimationFrame));
    }
  };

  await take(0, warmUp);
  const frames = await page.evaluateHandle(() => {
    const durations = [0];
    const observer = new PerformanceObserver((list) => {
      durations.push(...list.getEntries().map((frame) => frame.duration));
    });
    observer.observe({ type: "long-animation-frame" });
    return durations;
  });
  const before = await busyMs();
  await take(warmUp, steps);
  const msPerStep = ((await busyMs()) - before) / steps;
  await session.detach();
  return { msPerStep, longestFrameMs: Math.max(...(await frames.jsonValue())) };
}

/** Prints `| work | small | large | ratio | longest frame |`. */
export function printRow(work: string, small: Cost, large: Cost): void {
  const longest = large.longestFrameMs ? `${large.longestFrameMs.toFixed(0)} ms` : "under 50 ms";
  const ratio = (large.msPerStep / small.msPerStep).toFixed(2);
  const [few, many] = [small, large].map(({ msPerStep }) => `${msPerStep.toFixed(2)} ms`);
  console.log(`\n| ${work} | ${few} | ${many} | ${ratio} × | ${longest} |`);
}
