import { render, type JSX } from "preact";
import { useState } from "preact/hooks";
import { trouble } from "./api";
import { listenToKeys } from "./keys";
import "./main.css";
import { Overview } from "./Overview";
import { Panel } from "./Panel";
import { Ruler } from "./Ruler";
import { Session } from "./session";
import { Toolbar } from "./Toolbar";
import { loadTrace } from "./trace";
import { Tracks } from "./Tracks";
import { useValue } from "./value";

function Notices({ session }: { session: Session }): JSX.Element {
  const failure = useValue(trouble);
  const [warnings, setWarnings] = useState(session.trace.warnings);
  return (
    <div>
      {failure && (
        <div class="notice failure" role="alert">
          {failure}
        </div>
      )}
      {warnings.map((warning) => (
        <div key={warning} class="notice" role="note">
          <span>
            <b>Warning:</b> {warning}
          </span>
          <button
            class="link"
            aria-label="Dismiss"
            onClick={() => setWarnings(warnings.filter((other) => other !== warning))}
          >
            ×
          </button>
        </div>
      ))}
    </div>
  );
}

try {
  const session = new Session(await loadTrace());
  document.title = `${session.trace.title} · weft`;
  listenToKeys(session);
  render(
    <>
      <Toolbar session={session} />
      <Notices session={session} />
      {session.hasTimeline && (
        <>
          <Overview session={session} />
          <Ruler session={session} />
          <Tracks session={session} />
        </>
      )}
      <Panel session={session} />
    </>,
    document.body,
  );
} catch (error) {
  render(
    <div class="notice failure" role="alert">
      {error instanceof Error ? error.message : String(error)}
    </div>,
    document.body,
  );
}
