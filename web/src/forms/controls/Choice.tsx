import type { ComponentProps, ReactElement } from "react";

interface Props extends Omit<ComponentProps<"select">, "onChange"> {
  value: string;
  /** Each word, with its wording. */
  options: [string, string][];
  /** The wording of a value that is none of the options. It is shown, and never replaced unasked. */
  stray?: string;
  onChoose: (word: string) => void;
}

export function Choice({ value, options, stray, onChoose, ...select }: Props): ReactElement {
  return (
    <select {...select} value={value} onChange={({ target }) => onChoose(target.value)}>
      {!options.some(([word]) => word === value) && (
        <option value={value} disabled>
          {stray ?? value}
        </option>
      )}
      {options.map(([word, wording], index) => (
        <option key={index} value={word}>
          {wording}
        </option>
      ))}
    </select>
  );
}
