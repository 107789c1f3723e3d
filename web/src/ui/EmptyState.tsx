import type { LucideIcon } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import "./EmptyState.css";

interface Props {
  icon: LucideIcon;
  title: string;
  children: ReactNode;
}

/** In the middle of a pane that has nothing to show: why, and what to do. */
export function EmptyState({ icon: Icon, title, children }: Props): ReactElement {
  return (
    <div className="empty-state stack">
      <Icon aria-hidden />
      <h2>{title}</h2>
      {children}
    </div>
  );
}
