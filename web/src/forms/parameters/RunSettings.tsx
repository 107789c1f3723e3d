import type { ReactElement } from "react";
import { useCatalogue } from "../../document/catalogue";
import { edit, useDocument } from "../../document/store";
import { Field } from "../../ui/Field";
import { NumberInput } from "../controls/NumberInput";
import { isFaulty } from "../fields/form";
import { Part } from "./Part";

export function RunSettings({ faults }: { faults: string[] }): ReactElement {
  const seed = useDocument((state) => state.experiment.seed);
  const limitMs = useDocument((state) => state.experiment.timeout_ms);
  const defaultMs = useCatalogue((catalogue) => catalogue.default_timeout_ms);
  const cookies = useDocument((state) => state.experiment.cookies);

  function setSeed(value: unknown): void {
    edit((draft) => (draft.seed = typeof value === "number" ? value : null), "seed");
  }

  function setLimit(value: unknown): void {
    edit((draft) => {
      if (typeof value === "number") draft.timeout_ms = value;
      else delete draft.timeout_ms;
    }, "time limit");
  }

  return (
    <Part title="Every run">
      <Field label="Seed" hint="With a seed, all that is random comes out the same each time.">
        {(input) => (
          <NumberInput
            {...input}
            aria-invalid={isFaulty(faults, ["seed"])}
            value={seed ?? undefined}
            notation={{ whole: true }}
            optional
            placeholder="New every run"
            onValue={setSeed}
          />
        )}
      </Field>
      <Field label="Time limit">
        {(input) => (
          <NumberInput
            {...input}
            aria-invalid={isFaulty(faults, ["timeout_ms"])}
            value={limitMs}
            notation={{ whole: true, shift: -3 }}
            optional
            placeholder={String(defaultMs / 1000)}
            unit="s"
            onValue={setLimit}
          />
        )}
      </Field>
      <div className="form-field" data-check>
        <Field label="Keep cookies between requests">
          {(input) => (
            <input
              {...input}
              type="checkbox"
              checked={cookies !== false}
              onChange={({ target }) => edit((draft) => (draft.cookies = target.checked))}
            />
          )}
        </Field>
      </div>
    </Part>
  );
}
