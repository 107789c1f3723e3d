import type { ReactElement } from "react";
import { Dialog } from "../ui/Dialog";
import { MODIFIER as MOD } from "./keys";
import { closeMenu } from "./store";

const KEYS = [
  ["Add a node", "A, or double-click the canvas"],
  ["Select a node or a connection", "Tab to it, then Enter"],
  ["Edit the selected node", "Enter again"],
  ["Select several", "Shift+click, Shift+Enter, Shift+drag"],
  ["Connect", "Enter on an output, then on a node"],
  ["Move by 5 or 20 px", "Arrows, Shift+arrows"],
  ["Delete", "Delete, Backspace"],
  ["Send now, Listen now", `${MOD}+Enter`],
  ["Undo, redo", `${MOD}+Z, ${MOD}+Shift+Z`],
  ["Select all, duplicate", `${MOD}+A, ${MOD}+D`],
  ["Copy, cut, paste", `${MOD}+C, ${MOD}+X, ${MOD}+V`],
  ["Find a node", `${MOD}+F`],
  ["Fit, 100 %", `${MOD}+0, ${MOD}+1`],
  ["Zoom", `+, -, ${MOD}+wheel`],
  ["Suggest a value in a field", "{{, Ctrl+Space"],
  ["Leave a field, cancel", "Esc"],
];

export function KeysDialog(): ReactElement {
  return (
    <Dialog title="Keyboard shortcuts" onClose={closeMenu}>
      <table tabIndex={0}>
        <tbody>
          {KEYS.map(([action, keys]) => (
            <tr key={action}>
              <th scope="row">{action}</th>
              <td>{keys}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Dialog>
  );
}
