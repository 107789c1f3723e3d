import { expect, test } from "vitest";
import { numberText, typedNumber } from "./numbers";

test("text that is not a finished number gives none", () => {
  for (const text of ["", "-", ".", "1e", "1e999", "0x10", "1,5", "1 0", "NaN", "+-1"]) {
    expect(typedNumber(text, { signed: true }), text).toBeUndefined();
  }
  for (const text of ["1.5", "-1", "9007199254740992"]) {
    expect(typedNumber(text, { whole: true }), text).toBeUndefined();
  }
});

test("a whole number beyond 2^53 keeps its digits, in quotes", () => {
  const long = { whole: true, signed: true, long: true };
  expect(typedNumber("9007199254740991", long)).toBe(2 ** 53 - 1);
  expect(typedNumber("-09007199254740993", long)).toBe("-9007199254740993");
});

test("percentages and seconds are shifted without rounding noise", () => {
  expect(numberText(0.07, { shift: 2 })).toBe("7");
  expect(typedNumber("1.1", { shift: 2 })).toBe(0.011);
  expect(typedNumber("1.005", { whole: true, shift: -3 })).toBe(1005);
  expect(typedNumber("0.0001", { whole: true, shift: -3 })).toBeUndefined();
});
