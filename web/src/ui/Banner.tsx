import type { ReactElement, ReactNode } from "react";
import { Notice, type Tone } from "./Tone";

interface BannerProps {
  tone: Tone;
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}

export function Banner({ tone, title, actions, children }: BannerProps): ReactElement {
  return (
    <Notice tone={tone}>
      <div className="row">
        <div className="grow">
          <strong>{title}</strong> {children}
        </div>
        {actions}
      </div>
    </Notice>
  );
}
