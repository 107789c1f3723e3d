/** Whether the server can be reached. */

import { create } from "zustand";

/** It is `deaf` if commands get through and events do not, as behind some proxies. */
export type Connection = "connecting" | "connected" | "deaf" | "gone" | "signed-out";

export const useConnection = create<Connection>(() => "connecting");

/** Calls `listener` whenever events begin to flow, since those of the time before are not replayed. */
export function onConnected(listener: () => void): () => void {
  return useConnection.subscribe((connection) => connection === "connected" && listener());
}
