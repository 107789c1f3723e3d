import { Trash2 } from "lucide-react";
import { type ReactElement, useRef, useState } from "react";
import { invoke } from "../../api/invoke";
import { current } from "../../document/graph";
import { Button, IconButton } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { Badge } from "../../ui/Tone";
import { useAction } from "../../ui/useAction";
import { ProblemAdvice } from "../ProblemList";
import { useAnswer } from "../useAnswer";
import { Part } from "./Part";
import { deleteSecret, setSecret, useSecretChanges } from "./secretStore";

/** Whether each is set: those that the experiment uses, and all others that the server has. */
async function secretStatus(): Promise<[string, boolean][]> {
  const [{ secrets }, stored] = await Promise.all([
    invoke("experiment_check", { document: current() }),
    invoke("secret_list"),
  ]);
  const names = new Set([...Object.keys(secrets), ...stored]);
  return [...names].map((name) => [name, secrets[name] === true || stored.includes(name)]);
}

export function Secrets(): ReactElement {
  const { value: secrets = [], failure } = useAnswer(secretStatus, 0, useSecretChanges());
  const { isBusy, problem, perform } = useAction();
  const [name, setName] = useState("");
  const [doomed, setDoomed] = useState<string>();
  // The value is never React's state, which would also write it into the page as an attribute.
  const value = useRef<HTMLInputElement>(null);

  async function store(): Promise<void> {
    if (!value.current) return;
    await setSecret(name.trim(), value.current.value);
    value.current?.form?.reset();
    setName("");
  }

  function offer(secret: string): void {
    setName(secret);
    value.current?.focus();
  }

  const trouble = problem ?? (failure && { code: "", message: failure });
  return (
    <Part
      title="Secrets"
      help={
        <>
          Kept outside the experiment, and never shown again. A field uses one as{" "}
          <code>{"{{secret.NAME}}"}</code>.
        </>
      }
    >
      {secrets.map(([secret, isSet]) => (
        <div key={secret} className="row secret-row" role="group" aria-label={secret}>
          <code className="grow one-line">{secret}</code>
          {secret === doomed ? (
            <>
              <Button
                look="danger"
                onClick={() =>
                  perform(() => deleteSecret(secret).finally(() => setDoomed(undefined)))
                }
              >
                Delete for good
              </Button>
              <Button autoFocus onClick={() => setDoomed(undefined)}>
                Keep
              </Button>
            </>
          ) : (
            <>
              <Badge tone={isSet ? "good" : "bad"}>{isSet ? "Stored" : "Missing"}</Badge>
              <Button look="quiet" onClick={() => offer(secret)}>
                {isSet ? "Change…" : "Set…"}
              </Button>
              {isSet && (
                <IconButton
                  icon={Trash2}
                  label={`Delete ${secret}`}
                  onClick={() => setDoomed(secret)}
                />
              )}
            </>
          )}
        </div>
      ))}
      <form
        className="secret-form"
        onSubmit={(event) => {
          event.preventDefault();
          perform(store);
        }}
      >
        <Field label="Secret name">
          {(input) => (
            <input
              {...input}
              className="mono"
              required
              autoComplete="off"
              spellCheck={false}
              value={name}
              onChange={({ target }) => setName(target.value)}
            />
          )}
        </Field>
        <Field label="Secret value">
          {(input) => (
            <input {...input} ref={value} type="password" required autoComplete="new-password" />
          )}
        </Field>
        <Button type="submit" aria-busy={isBusy}>
          Store
        </Button>
      </form>
      {trouble && (
        <p className="notice problem" data-tone="bad" role="alert">
          <ProblemAdvice problem={trouble} />
        </p>
      )}
    </Part>
  );
}
