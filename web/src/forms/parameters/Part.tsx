import { Plus } from "lucide-react";
import { type ReactElement, type ReactNode, useRef } from "react";
import { flushSync } from "react-dom";
import { Button } from "../../ui/Button";

interface Props {
  title: string;
  help?: ReactNode;
  /** The wording of its button, and what that does. The new item's name is then ready for typing. */
  adding?: [string, () => void];
  children: ReactNode;
}

/** One subject of the Parameters dialog. */
export function Part({ title, help, adding, children }: Props): ReactElement {
  const element = useRef<HTMLElement>(null);

  function add(): void {
    flushSync(() => adding?.[1]());
    const names = element.current?.querySelectorAll<HTMLInputElement>(".name-input > input");
    const last = [...(names ?? [])].at(-1);
    last?.focus();
    last?.select();
  }

  return (
    <section ref={element} className="parameters-part" aria-label={title}>
      <div className="form-list-head row">
        <h3 className="grow">{title}</h3>
        {adding && (
          <Button look="quiet" icon={Plus} onClick={add}>
            {adding[0]}
          </Button>
        )}
      </div>
      {help && <p className="form-help">{help}</p>}
      {children}
    </section>
  );
}
