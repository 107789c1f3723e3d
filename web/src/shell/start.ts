/** What happens once, as the page loads. */

import { create } from "zustand";
import { onConnected } from "../api/connection";
import { connect } from "../api/events";
import { type Result, invoke } from "../api/invoke";
import { type Catalogue, useCatalogue } from "../document/catalogue";
import { useDocument } from "../document/store";
import { openLast, refresh } from "../files/opening";
import { startSaving } from "../files/saving";
import { watchRuns } from "../run/session";

/** Nothing, until the server has answered. */
export const useInfo = create<Result<"app_info"> | undefined>(() => undefined);

export function start(): void {
  useDocument.subscribe((state, before) => {
    if (state.experiment.name !== before.experiment.name) {
      document.title = [state.experiment.name, "wiretrial"].filter(Boolean).join(" · ");
    }
  });
  startSaving();
  watchRuns();
  // What fails here is tried again at the next connection, or said by the next save.
  let loading = load().catch(() => undefined);
  onConnected(() => (loading = loading.then(load).catch(() => undefined)));
  addEventListener("focus", () => void refresh().catch(() => undefined));
  connect();
}

async function load(): Promise<void> {
  const info = await invoke("app_info");
  useInfo.setState(info, true);
  if (useDocument.getState().opening > 0) return;
  useCatalogue.setState((await invoke("experiment_catalogue")) as unknown as Catalogue);
  await openLast(info.data_dir);
}
