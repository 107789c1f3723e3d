import type { ReactElement } from "react";
import { type Notation, numberText, typedNumber } from "../numbers";
import { ParsedInput, type ParsedInputProps } from "./ParsedInput";

interface Props extends Omit<ParsedInputProps, "text" | "parse" | "wanted"> {
  notation: Notation;
  /** Whether an empty field means no value. */
  optional?: boolean;
}

export function NumberInput({ notation, optional, ...input }: Props): ReactElement {
  function parse(text: string): { value: unknown } | undefined {
    const value = typedNumber(text, notation);
    return value !== undefined || (optional && !text.trim()) ? { value } : undefined;
  }
  const keypad = notation.whole ? "numeric" : "decimal";
  return (
    <ParsedInput
      inputMode={notation.signed ? "text" : keypad}
      text={numberText(input.value, notation)}
      parse={parse}
      wanted={notation.whole ? "a whole number" : "a number, such as 2.5"}
      {...input}
    />
  );
}
