import { useCatalogue } from "../../document/catalogue";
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

const PRESET_LABELS: Record<string, string> = {
  lan: "LAN",
  wifi: "Wi-Fi",
  "4g": "4G",
  satellite: "Satellite",
  intermittent: "Intermittent",
  offline: "Offline",
};

/** A file holds the numbers, and a preset's name only as that of the phase. */
export function presetsOf(transport: string): { label: string; profile: Entries }[] {
  const { udp, tcp } = useCatalogue.getState().relay_presets;
  return (transport === "tcp" ? tcp : udp).map((profile) => {
    const name = String(profile.name);
    return { label: PRESET_LABELS[name] ?? name, profile };
  });
}

/** Whatever their names. A setting that is left out is zero or off. */
export function impairAlike(a: Entries, b: Entries): boolean {
  const keys = Object.keys({ ...a, ...b }).filter((key) => key !== "name");
  return keys.every((key) => (a[key] || 0) === (b[key] || 0));
}
