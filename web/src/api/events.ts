/** The server's events, over one socket that is opened again whenever it is lost. */

import { useConnection } from "./connection";
import { parseExactly } from "./exact";
import type { Events } from "./generated";
import { ApiError, invoke } from "./invoke";

const RETRY_MS = 1000;

const events = new EventTarget();

/** Returns what ends the subscription. */
export function onEvent<Name extends keyof Events>(
  name: Name,
  listener: (payload: Events[Name]) => void,
): () => void {
  const handle = (event: Event): void => listener((event as CustomEvent<Events[Name]>).detail);
  events.addEventListener(name, handle);
  return () => events.removeEventListener(name, handle);
}

export function connect(): void {
  const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/api/events?batched=true`);
  socket.onopen = () => useConnection.setState("connected");
  socket.onmessage = (message: MessageEvent<string>) => {
    const batch = parseExactly(message.data) as { event: string; payload: unknown }[];
    for (const { event, payload } of batch)
      events.dispatchEvent(new CustomEvent(event, { detail: payload }));
  };
  socket.onclose = () => setTimeout(() => void reconnect(), RETRY_MS);
}

/** A refused socket does not say why, but a refused command does. */
async function reconnect(): Promise<void> {
  try {
    await invoke("app_info");
    const neverOpened = ["connecting", "deaf"].includes(useConnection.getState());
    useConnection.setState(neverOpened ? "deaf" : "connecting");
    connect();
  } catch (error) {
    useConnection.setState(
      error instanceof ApiError && error.status === 401 ? "signed-out" : "gone",
    );
    setTimeout(() => void reconnect(), RETRY_MS);
  }
}
