import { History, Play } from "lucide-react";
import type { FormEvent, ReactElement } from "react";
import { create } from "zustand";
import { useProblems } from "../document/problems";
import { useDocument } from "../document/store";
import { Button, IconButton } from "../ui/Button";
import { Field } from "../ui/Field";
import { startRun } from "./session";
import { useRun } from "./store";

interface Typed {
  /** `""` is the defaults. Absent, it is the active one. */
  profile?: string;
  values: ReadonlyMap<string, string>;
  seed: string;
  seconds: string;
}

const LONGEST_RUN_SECONDS = 7 * 24 * 3600;

const useTyped = create<Typed>(() => ({ values: new Map(), seed: "", seconds: "" }));

/** Other values for one run. What is typed stays for the session, and never in the experiment. */
export function RunWith({ onStart }: { onStart: () => void }): ReactElement {
  const experiment = useDocument((it) => it.experiment);
  const lastSeed = useRun((it) => it.job?.params.seed ?? undefined);
  const typed = useTyped();
  const { params = [], profiles = [] } = experiment;
  const names = ["", ...profiles.map((it) => it.name)];
  const active = experiment.profile ?? "";
  // A profile or a parameter may have been renamed since.
  const profile = names.find((it) => it === typed.profile);
  const inherited = new Map(
    Object.entries(profiles.find((it) => it.name === (profile ?? active))?.values ?? {}),
  );

  function submit(event: FormEvent): void {
    event.preventDefault();
    const given = params.map(({ name }) => [name, typed.values.get(name) ?? ""] as const);
    onStart();
    void startRun({
      profile,
      overrides: Object.fromEntries(given.filter(([, value]) => value !== "")),
      seed: typed.seed ? Number(typed.seed) : undefined,
      timeout: typed.seconds ? Number(typed.seconds) : undefined,
    });
  }

  return (
    <form className="run-with stack" onSubmit={submit}>
      <div>
        <h2>Run with…</h2>
        <p className="faint">For one run. The experiment is not changed.</p>
      </div>
      {profiles.length > 0 && <ProfileChoice names={names} active={active} chosen={profile} />}
      {params.map(({ name, value }, index) => (
        <Field key={index} label={name}>
          {(control) => (
            <input
              {...control}
              spellCheck={false}
              placeholder={inherited.get(name) ?? value}
              value={typed.values.get(name) ?? ""}
              onChange={({ target }) =>
                useTyped.setState({ values: new Map(typed.values).set(name, target.value) })
              }
            />
          )}
        </Field>
      ))}
      <Field label="Seed">
        {(control) => (
          <div className="row">
            <input
              {...control}
              className="grow"
              type="number"
              min={0}
              max={Number.MAX_SAFE_INTEGER}
              placeholder={String(experiment.seed ?? "a new one")}
              value={typed.seed}
              onChange={({ target }) => useTyped.setState({ seed: target.value })}
            />
            <IconButton
              icon={History}
              label="Use the last run's seed"
              disabled={lastSeed === undefined}
              onClick={() => useTyped.setState({ seed: String(lastSeed) })}
            />
          </div>
        )}
      </Field>
      <Field label="Time limit, in seconds">
        {(control) => (
          <input
            {...control}
            type="number"
            min={1}
            max={LONGEST_RUN_SECONDS}
            placeholder={experiment.timeout_ms ? String(experiment.timeout_ms / 1000) : "300"}
            value={typed.seconds}
            onChange={({ target }) => useTyped.setState({ seconds: target.value })}
          />
        )}
      </Field>
      <footer className="row">
        <Button onClick={() => useTyped.setState(useTyped.getInitialState(), true)}>Reset</Button>
        <Button type="submit" look="primary" icon={Play}>
          Run experiment
        </Button>
      </footer>
    </form>
  );
}

function ProfileChoice(props: { names: string[]; active: string; chosen?: string }): ReactElement {
  const { names, active, chosen } = props;
  const { problems, profileIssues } = useProblems();
  const problemOf = (name: string): string | undefined =>
    name === active
      ? problems[0]?.message
      : profileIssues.find((it) => (it.profile ?? "") === name)?.error.message;
  return (
    <Field label="Profile" hint={problemOf(chosen ?? active)}>
      {(control) => (
        <select
          {...control}
          value={chosen ?? active}
          onChange={({ target: { value } }) =>
            useTyped.setState({ profile: value === active ? undefined : value })
          }
        >
          {names.map((name, index) => (
            <option key={index} value={name}>
              {name || "Defaults"}
              {name === active && " (active)"}
              {problemOf(name) && " ⚠"}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}
