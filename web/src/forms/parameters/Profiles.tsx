import { RotateCcw, X } from "lucide-react";
import { type ReactElement, useId, useState } from "react";
import { useProblems } from "../../document/problems";
import { edit, useDocument } from "../../document/store";
import type { Profile } from "../../document/types";
import { IconButton } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { Badge } from "../../ui/Tone";
import { Choice } from "../controls/Choice";
import { Fold } from "../controls/Fold";
import { NameInput } from "../controls/NameInput";
import { TextInput } from "../controls/TextInput";
import { isFaulty } from "../fields/form";
import { ProblemAdvice } from "../ProblemList";
import { asText } from "../values";
import { addProfile, removeProfile, renameProfile, setProfileValue } from "./changes";
import { Part } from "./Part";

export function Profiles({ faults }: { faults: string[] }): ReactElement {
  const profiles = useDocument((state) => state.experiment.profiles) ?? [];
  const active = useDocument((state) => state.experiment.profile);
  const issues = useProblems((state) => state.profileIssues);
  const [countAtFirst] = useState(profiles.length);
  return (
    <Part
      title="Profiles"
      help="Other values for the parameters, such as those of a stage or a test bench."
      adding={["Add profile", () => edit(addProfile)]}
    >
      <ActiveProfile />
      {profiles.map((profile, index) => {
        const { name } = profile;
        const issue = issues.find((it) => it.profile === name)?.error;
        return (
          <div key={index} className="form-card" role="group" aria-label={`Profile ${index + 1}`}>
            <Fold
              summary={
                <span className="row">
                  <span className="one-line">{name}</span>
                  {name === active && <Badge tone="busy">Active</Badge>}
                  {issue && <Badge tone="doubtful">⚠ Would not run</Badge>}
                </span>
              }
              startsOpen={name === active || profiles.length !== countAtFirst}
              hasProblem={isFaulty(faults, ["profiles", index])}
            >
              <div className="parameters-profile">
                {issue && (
                  <p className="notice problem" data-tone="doubtful">
                    <ProblemAdvice problem={issue} />
                  </p>
                )}
                <div className="parameters-row">
                  <span className="faint">Name</span>
                  <NameInput
                    aria-label="Name of the profile"
                    value={name}
                    isTaken={(to) => profiles.some((it) => it.name === to)}
                    onRename={(to) => edit((draft) => renameProfile(draft, index, to))}
                  />
                </div>
                <ProfileValues profile={profile} index={index} />
              </div>
            </Fold>
            <div className="form-item-tools">
              <IconButton
                icon={X}
                label={`Remove profile ${name}`}
                onClick={() => edit((draft) => removeProfile(draft, index))}
              />
            </div>
          </div>
        );
      })}
    </Part>
  );
}

/** Nothing, for an experiment without profiles. */
export function ActiveProfile(): ReactElement | null {
  const profiles = useDocument((state) => state.experiment.profiles) ?? [];
  const active = useDocument((state) => state.experiment.profile);
  if (profiles.length === 0 && !active) return null;
  return (
    <Field label="Active profile">
      {(input) => (
        <Choice
          {...input}
          value={active ?? ""}
          options={[
            ["", "Defaults"],
            ...profiles.map(({ name }): [string, string] => [name, name]),
          ]}
          stray={`${active} (missing)`}
          onChoose={(name) => edit((draft) => (draft.profile = name || null))}
        />
      )}
    </Field>
  );
}

function ProfileValues({ profile, index }: { profile: Profile; index: number }): ReactElement[] {
  const params = useDocument((state) => state.experiment.params) ?? [];
  const id = useId();
  const defaults = new Map(params.map(({ name, value }) => [name, asText(value)]));
  const values = new Map(Object.entries(profile.values ?? {}));

  function set(name: string, value?: string): void {
    const gesture = value === undefined ? undefined : id + name;
    edit((draft) => setProfileValue(draft.profiles?.[index] as Profile, name, value), gesture);
  }

  // A file may give a value to a name that is no parameter. It is listed, so that it can be removed.
  return [...new Set([...defaults.keys(), ...values.keys()])].map((name, row) => (
    <div key={name} className="parameters-row">
      <label className="mono one-line" htmlFor={`${id}-${row}`}>
        {name}
      </label>
      <TextInput
        id={`${id}-${row}`}
        aria-invalid={!defaults.has(name)}
        value={asText(values.get(name))}
        placeholder={values.has(name) ? "(empty)" : defaults.get(name)}
        onText={(text) => set(name, text)}
      />
      {values.has(name) && (
        <IconButton
          icon={RotateCcw}
          label={`Use the default of ${name}`}
          onClick={() => set(name)}
        />
      )}
    </div>
  ));
}
