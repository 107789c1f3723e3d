import { type ReactElement, useId, useState } from "react";
import { hrefOf } from "../shell/route";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { useAction } from "../ui/useAction";
import { createScenario } from "./files";

export function NewScenario({ onClose }: { onClose: () => void }): ReactElement {
  const form = useId();
  const [name, setName] = useState("");
  const { perform, problem, isBusy } = useAction();

  async function create(): Promise<void> {
    location.assign(hrefOf("scenarios", await createScenario(name.trim())));
    onClose();
  }

  return (
    <Dialog
      title="New scenario"
      onClose={onClose}
      actions={
        <Button look="primary" type="submit" form={form} disabled={!name.trim() || isBusy}>
          Create
        </Button>
      }
    >
      <form
        id={form}
        onSubmit={(event) => {
          event.preventDefault();
          perform(create);
        }}
      >
        <Field
          label="File name"
          hint="It begins as a stream over one slow link, ready to run."
          error={problem?.message}
        >
          {(control) => (
            <input
              {...control}
              placeholder="video-call.yaml"
              value={name}
              onChange={(event) => setName(event.target.value)}
            />
          )}
        </Field>
      </form>
    </Dialog>
  );
}
