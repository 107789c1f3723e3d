import { X } from "lucide-react";
import { type ReactElement, useId } from "react";
import { edit, useDocument } from "../../document/store";
import { IconButton } from "../../ui/Button";
import { NameInput } from "../controls/NameInput";
import { TextInput } from "../controls/TextInput";
import { isFaulty } from "../fields/form";
import { asText } from "../values";
import { addParameter, removeParameter, renameParameter } from "./changes";
import { Part } from "./Part";

export function Parameters({ faults }: { faults: string[] }): ReactElement {
  const params = useDocument((state) => state.experiment.params) ?? [];
  const id = useId();
  return (
    <Part
      title="Parameters"
      help={
        <>
          Values that nodes share. A field uses one as <code>{"{{name}}"}</code>.
        </>
      }
      adding={["Add parameter", () => edit(addParameter)]}
    >
      {params.map(({ name, value }, index) => (
        <div key={index} className="parameters-row">
          <NameInput
            aria-label={`Name of parameter ${index + 1}`}
            aria-invalid={isFaulty(faults, ["params", index, "name"])}
            value={name}
            isTaken={(to) => params.some((it) => it.name === to)}
            onRename={(to) => edit((draft) => renameParameter(draft, index, to))}
          />
          <TextInput
            id={`${id}-${index}`}
            aria-label={`Value of ${name}`}
            aria-invalid={isFaulty(faults, ["params", index, "value"])}
            placeholder="Value"
            value={asText(value)}
            onText={(text) =>
              edit(
                (draft) => Object.assign(draft.params?.[index] ?? {}, { value: text }),
                id + index,
              )
            }
          />
          <IconButton
            icon={X}
            label={`Remove parameter ${name}`}
            onClick={() => edit((draft) => removeParameter(draft, index))}
          />
        </div>
      ))}
    </Part>
  );
}
