import { type ReactElement, useState } from "react";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { useAction } from "../ui/useAction";
import { saveAs } from "./opening";

export function SaveAs({ onSaved }: { onSaved: () => void }): ReactElement {
  const [typed, setTyped] = useState("");
  const { perform, problem, isBusy } = useAction();
  const name = typed.trim();
  const path = /\.(json|ya?ml)$/.test(name) ? name : `${name}.json`;
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        perform(() => saveAs(path).then(onSaved));
      }}
    >
      <Field label="Save the current one as" error={problem?.message}>
        {(control) => (
          <div className="row">
            <input
              {...control}
              className="grow"
              placeholder="checkout.json"
              value={typed}
              onChange={(event) => setTyped(event.target.value)}
            />
            <Button type="submit" disabled={!name || isBusy}>
              Save
            </Button>
          </div>
        )}
      </Field>
    </form>
  );
}
