import type { Entries } from "../values";
import type { Look, Looks } from "./look";

/** A setting of the other transport shows while it has a value, so that it can be cleared. */
function only(transport: string, looks: Looks): Looks {
  const entries = Object.entries(looks).map(([key, look]): [string, Look] => [
    key,
    { ...look, when: (map, setting) => setting.transport === transport || Boolean(map[key]) },
  ]);
  return Object.fromEntries(entries);
}

function chance(label: string): Look {
  return { label, span: 6, unit: "%", placeholder: "0" };
}

export const RELAY_PROFILE: Look = {
  label: "Profile",
  extra: "presets",
  fields: {
    name: { label: "Phase name", span: 6 },
    latency_ms: { label: "Latency", span: 6, placeholder: "0" },
    jitter_ms: { label: "Jitter", span: 6, placeholder: "0" },
    rate_kbps: { label: "Bandwidth", span: 6, unit: "kbit/s", placeholder: "No limit" },
    ...only("udp", {
      loss: chance("Loss"),
      duplicate: chance("Duplicates"),
      corrupt: chance("Corruption"),
      reorder: chance("Reordering"),
      burst_start: chance("Burst chance"),
      burst_length: { label: "Burst length", span: 6, unit: "packets" },
      offline: { label: "Offline", span: 6 },
    }),
    ...only("tcp", {
      reset: chance("Resets"),
      stall: chance("Stalls"),
      down: {
        label: "State",
        span: 6,
        placeholder: "Up",
        words: { pause: "Paused", blackhole: "Black hole", reset: "Resetting", refuse: "Refusing" },
      },
    }),
  },
};

interface Preset {
  label: string;
  both: Entries;
  udp?: Entries;
  tcp?: Entries;
}

/** A file holds the numbers, and a preset's name only as that of the phase. */
const PRESETS: Record<string, Preset> = {
  lan: { label: "LAN", both: { latency_ms: 1, jitter_ms: 1 } },
  wifi: {
    label: "Wi-Fi",
    both: { latency_ms: 20, jitter_ms: 30 },
    udp: { loss: 0.01, duplicate: 0.005, reorder: 0.02, burst_start: 0.01, burst_length: 3 },
  },
  "4g": {
    label: "4G",
    both: { latency_ms: 60, jitter_ms: 25, rate_kbps: 20000 },
    udp: { loss: 0.005, reorder: 0.005 },
  },
  satellite: {
    label: "Satellite",
    both: { latency_ms: 300, jitter_ms: 30, rate_kbps: 2000 },
    udp: { loss: 0.01 },
  },
  intermittent: {
    label: "Intermittent",
    both: { latency_ms: 30, jitter_ms: 20 },
    udp: { burst_start: 0.03, burst_length: 15 },
    tcp: { stall: 0.002 },
  },
  offline: { label: "Offline", both: { offline: true } },
};

export function presetsOf(transport: string): { label: string; profile: Entries }[] {
  return Object.entries(PRESETS).map(([name, { label, both, udp, tcp }]) => ({
    label,
    profile: { name, ...both, ...(transport === "tcp" ? tcp : udp) },
  }));
}

/** Whatever their names. A setting that is left out is zero or off. */
export function impairAlike(a: Entries, b: Entries): boolean {
  const keys = Object.keys({ ...a, ...b }).filter((key) => key !== "name");
  return keys.every((key) => (a[key] || 0) === (b[key] || 0));
}
