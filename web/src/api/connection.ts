/** Whether the server can be reached. */

import { create } from "zustand";

export type Connection = "connecting" | "connected" | "gone" | "signed-out";

export const useConnection = create<Connection>(() => "connecting");

/** Calls `listener` whenever events begin to flow, since those of the time before are not replayed. */
export function onConnected(listener: () => void): () => void {
  return useConnection.subscribe((connection) => connection === "connected" && listener());
}
