/** Numbers as they are typed and shown, without losing a digit either way. */

/** As the document holds it: a number that JavaScript would change is in quotes. */
export type Exact = number | string;

export interface Notation {
  whole?: boolean;
  signed?: boolean;
  /** Whether a whole number may go beyond 2^53. */
  long?: boolean;
  /** What is shown is the value times ten to this power. */
  shift?: number;
}

/** Moves the decimal point in the text, since 0.07 × 100 is not 7 in floating point. */
function shifted(text: string, places: number): number {
  const [digits, exponent = 0] = text.toLowerCase().split("e");
  return Number(`${digits}e${Number(exponent) + places}`);
}

export function numberText(value: unknown, { shift = 0 }: Notation): string {
  return String(typeof value === "number" ? shifted(String(value), shift) : (value ?? ""));
}

/** Nothing, unless the text is a finished number. */
export function typedNumber(typed: string, notation: Notation): Exact | undefined {
  const text = typed.trim().replace(/^\+(?!-)/, "");
  if (text.startsWith("-") && !notation.signed) return undefined;
  const isPlain = notation.whole && !notation.shift;
  const form = isPlain ? /^-?\d+$/ : /^-?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
  if (!form.test(text)) return undefined;
  const value = shifted(text, -(notation.shift ?? 0));
  if (!notation.whole) return Number.isFinite(value) ? value : undefined;
  if (Number.isSafeInteger(value)) return value;
  return notation.long ? BigInt(text).toString() : undefined;
}

/** Whole numbers with commas or spaces between them. */
export function typedSeries(typed: string): Exact[] | undefined {
  const pieces = typed.split(/[\s,]+/).filter(Boolean);
  const numbers = pieces.map((piece) => typedNumber(piece, { whole: true }));
  return numbers.every((it) => it !== undefined) ? numbers : undefined;
}
