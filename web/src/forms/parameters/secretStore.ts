import { create } from "zustand";
import { invoke } from "../../api/invoke";
import { validateSoon } from "../../document/validation";

/** Goes up whenever a secret is set or deleted here, which changes what the engine answers. */
export const useSecretChanges = create<number>(() => 0);

function changed(): void {
  useSecretChanges.setState((count) => count + 1);
  validateSoon();
}

export async function setSecret(name: string, value: string): Promise<void> {
  await invoke("secret_set", { name, value });
  changed();
}

export async function deleteSecret(name: string): Promise<void> {
  await invoke("secret_delete", { name });
  changed();
}
