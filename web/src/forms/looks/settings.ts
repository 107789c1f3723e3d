import type { Look, Looks } from "./look";

function rate(label: string, start: number): Look {
  return { label, start, span: 6, unit: "req/s" };
}

const LOAD_PROFILE: Looks = {
  shape: {
    label: "Shape",
    words: {
      constant: "Constant",
      ramp: "Ramp",
      steps: "Steps",
      spike: "Spike",
      poisson: "Random",
    },
  },
  rate: rate("Rate", 50),
  from: rate("From", 10),
  to: rate("To", 100),
  step: rate("Each step adds", 10),
  every_ms: { label: "Each step lasts", span: 6, start: 5000 },
  steps: { label: "Steps", span: 6, start: 5 },
  base: rate("Base", 10),
  peak: rate("Peak", 100),
  at_ms: { label: "Spike begins at", span: 6, start: 10000 },
  spike_ms: { label: "Spike lasts", span: 6, start: 5000 },
  duration_ms: { label: "Duration", span: 6, start: 30000 },
};

const THRESHOLD: Looks = {
  metric: {
    label: "Metric",
    span: 5,
    words: {
      p50_ms: "p50, ms",
      p90_ms: "p90, ms",
      p95_ms: "p95, ms",
      p99_ms: "p99, ms",
      mean_ms: "Mean, ms",
      max_ms: "Slowest, ms",
      error_rate: "Errors, %",
      rps: "Requests/s",
      missed: "Missed",
    },
  },
  op: {
    label: "Must be",
    span: 4,
    words: { lt: "below", le: "at most", gt: "above", ge: "at least" },
  },
  value: { label: "Bound", span: 3, start: 500 },
};

/** What a node may have besides the fields of its type. */
export const SETTINGS: Looks = {
  retry: {
    label: "Retry",
    fields: {
      attempts: { label: "Attempts", span: 6 },
      delay_ms: { label: "Pause", span: 6 },
      backoff: { label: "Backoff", words: { fixed: "The same pause", exponential: "Doubling" } },
      on_status: {
        label: "Also retry on status",
        placeholder: "502, 503",
        when: (_, { nodeType }) => nodeType === "http",
      },
    },
  },
  repeat: {
    label: "Repeat",
    fields: {
      until: { label: "Ends after", span: 6, words: { count: "A count", duration: "A time" } },
      count: { label: "Sends", span: 6, when: ({ until }) => until !== "duration" },
      duration_ms: { label: "Duration", span: 6, when: ({ until }) => until === "duration" },
      interval_ms: { label: "Interval", span: 6 },
      jitter_ms: { label: "Jitter", span: 6 },
    },
  },
  load: {
    label: "Load",
    fields: {
      profile: { label: "Rate", fields: LOAD_PROFILE, extra: "curve" },
      thresholds: { label: "Thresholds", item: "Threshold", fields: THRESHOLD },
      concurrency: { label: "Requests in flight", rare: true, placeholder: "No limit" },
    },
  },
};
