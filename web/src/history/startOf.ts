const CLOCK = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" });

/** In the browser's time zone. A report that was edited may have any text here. */
export function startOf(text: string): string {
  const time = Date.parse(text);
  return Number.isNaN(time) ? text : CLOCK.format(time);
}
