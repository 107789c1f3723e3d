import { expect, test } from "vitest";
import { withSuggestion } from "./typing";

test.each([
  ["a {{to^", "a {{token}}^"],
  ["a ^b", "a {{token}}^b"],
  ["{{ t^ok }} b", "{{ token }}^ b"],
  ["{{t^ | url}}", "{{token | url}}^"],
  ["{{x | j^}}", "{{x | token}}^"],
  ["{{^ and {{y}}", "{{token}}^ and {{y}}"],
  ['{"a":{{^}', '{"a":{{token}}^}'],
  ["\\{{^", "\\{{{{token}}^"],
])("%s becomes %s", (before, after) => {
  const [text, caret] = withSuggestion(before.replace("^", ""), before.indexOf("^"), "token");
  expect(`${text.slice(0, caret)}^${text.slice(caret)}`).toBe(after);
});
