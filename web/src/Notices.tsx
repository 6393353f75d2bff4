import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";
import { isGone, message } from "./api";
import { sentence } from "./format";
import { saveView } from "./history";
import { progress } from "./opening";
import type { Session } from "./session";
import { useValue } from "./value";

const GOOD_NEWS_MS = 2000;

function Notice(props: {
  kind: string;
  role: "alert" | "note" | "status";
  close: () => void;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class={`notice ${props.kind}`} role={props.role}>
      <span>{props.children}</span>
      <button class="link" aria-label="Dismiss" onClick={props.close}>
        ×
      </button>
    </div>
  );
}

export function Progress(): JSX.Element | null {
  const now = useValue(progress);
  return (
    now && (
      <div class="progress" role="status">
        {now.text}…{now.percent === undefined ? <progress key="unknown" /> : <progress max={100} value={now.percent} />}
      </div>
    )
  );
}

export function Message(): JSX.Element | null {
  const said = useValue(message);
  useEffect(() => {
    const timer = said?.isFailure === false ? setTimeout(() => message.set(null), GOOD_NEWS_MS) : 0;
    return () => clearTimeout(timer);
  }, [said]);
  return (
    said && (
      <Notice
        kind={said.isFailure ? "toast failure" : "toast"}
        role={said.isFailure ? "alert" : "status"}
        close={() => message.set(null)}
      >
        {said.isFailure ? said.text : sentence(said.text)}
      </Notice>
    )
  );
}

export function Notices({ session }: { session: Session }): JSX.Element {
  const dismissed = session.store.keep<number[]>("dismissed", [], [0]);
  const hidden = useValue(dismissed);
  return (
    <div class="notices">
      {useValue(isGone) && (
        <div class="notice failure" role="alert">
          <span>
            weft has stopped, or the connection to it. To go on from here,
            <button class="link" onClick={() => saveView(session)}>
              save this view
            </button>
            and drop the file on the page of a new weft.
          </span>
        </div>
      )}
      {session.trace.warnings.map(
        (warning, i) =>
          !hidden.includes(i) && (
            <Notice key={i} kind="" role="note" close={() => dismissed.set([...hidden, i])}>
              <b>Warning:</b> {warning}
            </Notice>
          ),
      )}
    </div>
  );
}
