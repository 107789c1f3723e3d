/** The words of a text in plain letters and digits, from which a name can be made. */
export function plainWords(text: string): string[] {
  return (
    text
      .normalize("NFD")
      .replace(/\p{M}/gu, "")
      .match(/[a-z\d]+/gi) ?? []
  );
}
