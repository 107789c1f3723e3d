import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import type { Text } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import {
  type ReactElement,
  type Ref,
  useEffect,
  useEffectEvent,
  useImperativeHandle,
  useRef,
} from "react";
import type { Diagnostic } from "../api/generated";
import { type Place, placeIn } from "./marks";
import "./TextEditor.css";

const COLOURS = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.labelName, tags.typeName, tags.keyword], color: "var(--doubtful)" },
  { tag: [tags.punctuation, tags.meta], color: "var(--faint)" },
  { tag: tags.comment, color: "var(--faint)", fontStyle: "italic" },
]);

export interface TextEditorHandle {
  goTo: (place: Place) => void;
}

interface Props {
  ref: Ref<TextEditorHandle>;
  path: string;
  text: string;
  /** Of `text` as it is now; until they are known, the old marks move with the text. */
  problems?: Diagnostic[];
  onChange: (text: string) => void;
}

/** Make a new one for each file. */
export default function TextEditor({ ref, path, text, problems, onChange }: Props): ReactElement {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  /** The `text` that the view holds. Another one was read from the file. */
  const shown = useRef("");

  const changed = useEffectEvent((doc: Text) => {
    shown.current = doc.toString();
    onChange(shown.current);
  });

  const open = useEffectEvent(() => {
    shown.current = text;
    return new EditorView({
      parent: parent.current ?? undefined,
      doc: text,
      extensions: [
        lineNumbers(),
        lintGutter(),
        history(),
        highlightActiveLine(),
        bracketMatching(),
        yaml(),
        syntaxHighlighting(COLOURS),
        keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab]),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "Scenario text", tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, state, transactions }) => {
          if (docChanged && !transactions.some((it) => it.isUserEvent("load"))) changed(state.doc);
        }),
      ],
    });
  });

  useEffect(() => {
    const opened = (view.current = open());
    return () => opened.destroy();
  }, []);

  useEffect(() => {
    if (!view.current || text === shown.current) return;
    shown.current = text;
    const changes = { from: 0, to: view.current.state.doc.length, insert: text };
    view.current.dispatch({ changes, userEvent: "load" });
  }, [text]);

  useEffect(() => {
    if (!view.current || !problems) return;
    const { state } = view.current;
    const marks = problems.flatMap((problem) => {
      const place = placeIn(path, problem);
      const message = [problem.message, problem.help].filter(Boolean).join("\n");
      return place ? [{ ...rangeOf(state.doc, place), severity: "error" as const, message }] : [];
    });
    view.current.dispatch(setDiagnostics(state, marks));
  }, [path, problems]);

  useImperativeHandle(ref, () => ({
    goTo(place) {
      if (!view.current) return;
      const { from, to } = rangeOf(view.current.state.doc, place);
      view.current.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
      view.current.focus();
    },
  }));

  return <div ref={parent} className="text-editor" />;
}

function rangeOf(doc: Text, place: Place): { from: number; to: number } {
  const line = doc.line(Math.min(place.line, doc.lines));
  const from = line.from + [...line.text].slice(0, place.column - 1).join("").length;
  return { from, to: Math.min(from + place.marked.length, line.to) };
}
