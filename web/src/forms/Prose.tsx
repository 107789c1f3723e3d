import type { ReactElement } from "react";

/** The engine's sentences, which put literal words between backticks. */
export function Prose({ text }: { text: string }): ReactElement {
  const pieces = text.split(/`([^`]*)`/);
  return (
    <>
      {pieces.map((piece, index) => (index % 2 ? <code key={index}>{piece || '""'}</code> : piece))}
    </>
  );
}
