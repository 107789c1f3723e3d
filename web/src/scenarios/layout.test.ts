import { expect, test } from "vitest";
import { draw } from "./layout";

/** Each word is a link between two nodes of one letter. */
function drawn(words: string) {
  const ids = [...new Set(words.replaceAll(" ", ""))];
  const settings = "10mbit · 20ms · 1% loss";
  return draw({
    nodes: ids.map((id) => ({ id, role: "host", hosted: [] })),
    links: words.split(" ").map(([from, to], index) => {
      return { id: `link${index}`, from, to, forward: settings, reverse: settings };
    }),
  });
}

test("a dumbbell has its senders on one side and its receivers on the other", () => {
  const columns = new Map<number, string>();
  for (const [id, { x }] of drawn("aL bL LR Rc Rd").places) {
    columns.set(x, (columns.get(x) ?? "") + id);
  }
  expect([...columns.values()]).toEqual(["ab", "L", "R", "cd"]);
});

test.each(["ab ba ab", "ab bc ca", "aS bS cS dS eS", "ab ac bd cd", "ab cd"])(
  "no label of %s covers another",
  (words) => {
    const { links } = drawn(words);
    const clashes = links.filter((a) =>
      links.some(
        (b) =>
          a !== b &&
          Math.abs(a.middle.x - b.middle.x) < a.width &&
          Math.abs(a.middle.y - b.middle.y) < a.height,
      ),
    );
    expect([links.length, clashes]).toEqual([words.split(" ").length, []]);
  },
);
