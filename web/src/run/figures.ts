/** How the figures of a run are written. */

// An error rate of 0.004% must not read as none.
const number = new Intl.NumberFormat("en", {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 2,
  roundingPriority: "morePrecision",
});
const clock = new Intl.DateTimeFormat("en-GB", {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
});

const METRICS: Record<string, [name: string, unit: string]> = {
  p50_ms: ["p50", " ms"],
  p90_ms: ["p90", " ms"],
  p95_ms: ["p95", " ms"],
  p99_ms: ["p99", " ms"],
  mean_ms: ["Mean", " ms"],
  max_ms: ["Slowest", " ms"],
  error_rate: ["Errors", "%"],
  rps: ["Rate", "/s"],
  missed: ["Missed", ""],
};

export function figure(value: number | null | undefined, unit = ""): string {
  return value === null || value === undefined ? "–" : number.format(value) + unit;
}

export function metricName(metric: string): string {
  return METRICS[metric]?.[0] ?? metric;
}

export function metricFigure(metric: string, value: number | null | undefined): string {
  return figure(value, METRICS[metric]?.[1]);
}

/** In the browser's time zone, to the millisecond. */
export function timeOfDay(unixMs: number): string {
  return clock.format(unixMs);
}
