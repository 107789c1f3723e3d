/** Changes of parameters and profiles that keep the two in step. Each is for `edit`. */

import { freshId } from "../../document/adding";
import type { Experiment, Profile } from "../../document/types";

type Values = [string, string][];

/** By entries, so that a name such as `__proto__` is a key like any other. */
function changeValues(profile: Profile, change: (values: Values) => Values): void {
  profile.values = Object.fromEntries(change(Object.entries(profile.values ?? {})));
}

export function setProfileValue(profile: Profile, name: string, value: string | undefined): void {
  changeValues(profile, (values) =>
    value === undefined ? values.filter(([key]) => key !== name) : [...values, [name, value]],
  );
}

export function addParameter(draft: Experiment): void {
  const params = (draft.params ??= []);
  params.push({ name: freshId("parameter", new Set(params.map((it) => it.name))), value: "" });
}

export function renameParameter(draft: Experiment, index: number, to: string): void {
  const param = draft.params?.[index];
  if (!param) return;
  for (const profile of draft.profiles ?? []) {
    changeValues(profile, (values) =>
      values.map(([key, it]) => [key === param.name ? to : key, it]),
    );
  }
  param.name = to;
}

export function removeParameter(draft: Experiment, index: number): void {
  const [gone] = draft.params?.splice(index, 1) ?? [];
  if (!gone || draft.params?.some((it) => it.name === gone.name)) return;
  for (const profile of draft.profiles ?? []) setProfileValue(profile, gone.name, undefined);
}

export function addProfile(draft: Experiment): void {
  const profiles = (draft.profiles ??= []);
  profiles.push({ name: freshId("Profile", new Set(profiles.map((it) => it.name))), values: {} });
}

export function renameProfile(draft: Experiment, index: number, to: string): void {
  const profile = draft.profiles?.[index];
  if (!profile) return;
  if (draft.profile === profile.name) draft.profile = to;
  profile.name = to;
}

export function removeProfile(draft: Experiment, index: number): void {
  const [gone] = draft.profiles?.splice(index, 1) ?? [];
  if (draft.profile === gone?.name) draft.profile = null;
}
