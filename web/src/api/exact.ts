const { rawJSON } = JSON as unknown as { rawJSON: (text: string) => unknown };

/**
 * Like `JSON.parse`, but a whole number that JavaScript would round, such as a long id in a
 * variable, becomes an object that `JSON.stringify` writes with the same digits.
 */
export function parseExactly(text: string): unknown {
  // A reviver is several times slower, and seldom needed.
  if (!/(?<![.\d])\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value: unknown, { source = "" }: { source?: string } = {}) =>
    /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? rawJSON(source) : value,
  );
}
