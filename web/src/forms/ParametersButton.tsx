import { SlidersHorizontal } from "lucide-react";
import type { ReactElement } from "react";
import { create } from "zustand";
import { Button } from "../ui/Button";
import { ParametersDialog } from "./parameters/ParametersDialog";

const useIsOpen = create<boolean>(() => false);

export function openParameters(): void {
  useIsOpen.setState(true);
}

export function ParametersButton(): ReactElement {
  const isOpen = useIsOpen();
  return (
    <>
      <Button icon={SlidersHorizontal} onClick={openParameters}>
        Parameters
      </Button>
      {isOpen && <ParametersDialog onClose={() => useIsOpen.setState(false)} />}
    </>
  );
}
