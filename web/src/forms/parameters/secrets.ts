import { create } from "zustand";
import { invoke } from "../../api/invoke";

/** Goes up whenever a secret is set or deleted here, which changes what the engine answers. */
export const useSecretChanges = create<number>(() => 0);

export async function setSecret(name: string, value: string): Promise<void> {
  await invoke("secret_set", { name, value });
  useSecretChanges.setState((count) => count + 1);
}

export async function deleteSecret(name: string): Promise<void> {
  await invoke("secret_delete", { name });
  useSecretChanges.setState((count) => count + 1);
}
