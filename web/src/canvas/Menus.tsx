import type { ReactElement } from "react";
import type { Spot } from "../document/adding";
import { useCatalogue } from "../document/catalogue";
import { current, findNode, isTerminal } from "../document/graph";
import { useProblems } from "../document/problems";
import { summaryOf } from "../document/summary";
import { add, connect, goTo } from "./actions";
import { KeysDialog } from "./KeysDialog";
import { nameOf, titled } from "./looks";
import { type Choice, Picker } from "./Picker";
import { useCanvas } from "./store";

/** The one that is open. */
export function Menus(): ReactElement | null {
  const menu = useCanvas((state) => state.menu);
  switch (menu?.kind) {
    case "add":
      return <Picker title="Add a node" choices={types(menu.spot)} near={menu.near} />;
    case "find":
      return <Picker title="Find a node" choices={nodes()} near={menu.near} />;
    case "problems":
      return <Picker title="Go to a problem" choices={problems()} near={menu.near} />;
    case "keys":
      return <KeysDialog />;
    case undefined:
      return null;
  }
}

function types(spot: Spot): Choice[] {
  const addable = useCatalogue.getState().nodes.filter((it) => !isTerminal(it));
  return addable.map(({ type, label, description, group }) => ({
    type,
    title: label,
    detail: description.replaceAll("`", ""),
    group: titled(group),
    choose: () => add(type, spot),
  }));
}

/** An edge that has been begun ends at the node that is found. */
function nodes(): Choice[] {
  const { pending } = useCanvas.getState();
  return current().nodes.map((node) => ({
    type: node.type,
    title: nameOf(node),
    detail: summaryOf(node),
    choose: () => {
      if (pending) connect(pending, node.id);
      goTo(node.id);
    },
  }));
}

function problems(): Choice[] {
  return useProblems.getState().problems.map(({ node: id, message, help }) => {
    const node = id ? findNode(id) : undefined;
    return {
      type: node?.type,
      title: node ? nameOf(node) : "The experiment",
      detail: [message, help ?? []].flat().join(": "),
      choose: () => node && goTo(node.id),
    };
  });
}
