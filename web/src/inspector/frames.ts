import type { Frame } from "../api/generated";

/** An empty value lets every frame through. */
export interface Filter {
  text: string;
  proto: string;
  dir: string;
}

export const NO_FILTER: Filter = { text: "", proto: "", dir: "" };

/** The newest `most` of both lists, each once, newest first. */
export function merged(known: Frame[], more: Frame[], most: number): Frame[] {
  const seqs = new Set(known.map((it) => it.seq));
  const all = known.concat(more.filter((it) => !seqs.has(it.seq)));
  return all.sort((a, b) => b.seq - a.seq).slice(0, most);
}

export function filtered(frames: Frame[], { text, proto, dir }: Filter): Frame[] {
  const sought = text.trim().toLowerCase();
  const mentions = (it: Frame): boolean =>
    [it.summary, it.local, it.remote, it.source, it.verdict, it.detail].some((field) =>
      field?.toLowerCase().includes(sought),
    );
  return frames.filter(
    (it) => (!proto || it.proto === proto) && (!dir || it.dir === dir) && (!sought || mentions(it)),
  );
}
