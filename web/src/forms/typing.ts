/** Text as it is typed: its line breaks, and the word that a suggestion completes. */

/** Browsers drop line breaks from one-line fields and CR from all, so those are shown as signs. */
export function withSigns(text: string, multiline: boolean): string {
  const shown = text.replaceAll("\r", "␍");
  return multiline ? shown : shown.replaceAll("\n", "␊");
}

export function withoutSigns(shown: string): string {
  return shown.replaceAll("␍", "\r").replaceAll("␊", "\n");
}

export interface Word {
  /** Where it begins. It ends at the caret. */
  start: number;
  text: string;
  isFilter: boolean;
}

/** What is being typed between braces, if the caret is between some. */
export function wordAt(text: string, caret: number): Word | undefined {
  const match = /(?<!\\)\{\{([^{}]*\|)?\s*([^{}|]*)$/.exec(text.slice(0, caret));
  if (!match) return undefined;
  const [, piped, word = ""] = match;
  return { start: caret - word.length, text: word, isFilter: piped !== undefined };
}

/** The text with the suggestion put in, and the place after its closing braces. */
export function withSuggestion(text: string, caret: number, suggestion: string): [string, number] {
  const word = wordAt(text, caret);
  const before = word ? text.slice(0, word.start) : `${text.slice(0, caret)}{{`;
  const after = text.slice(caret);
  const closing = word && /^[^{}|]*?(\s*(?:\|[^{}]*)?\}\})/.exec(after);
  const done = before + suggestion + (closing?.[1] ?? "}}");
  return [done + after.slice(closing?.[0].length ?? 0), done.length];
}
