import { render, type JSX } from "preact";
import { Gone, textOf } from "./api";
import { Dialogs } from "./Dialogs";
import { followHistory } from "./history";
import { listenToKeys } from "./keys";
import "./main.css";
import { Message, Notices, Progress } from "./Notices";
import { acceptDrops, awaitImport, progress } from "./opening";
import { Outline } from "./outline";
import { Overview } from "./Overview";
import { Panel } from "./Panel";
import { Ruler } from "./Ruler";
import { Session } from "./session";
import { Toolbar } from "./Toolbar";
import { loadTrace } from "./trace";
import { Tracks } from "./Tracks";

function Viewer({ session }: { session: Session }): JSX.Element {
  return (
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
      <Dialogs session={session} />
    </>
  );
}

function show(contents?: JSX.Element): void {
  render(
    <>
      <Progress />
      <Message />
      {contents}
    </>,
    document.body,
  );
}

let session: Session | null = null;
acceptDrops(() => session);
show();
// A failure fails the calls below too.
void awaitImport("status", "the trace")
  .catch(() => null)
  .finally(() => progress.set(null));
try {
  const [trace, outline] = await Promise.all([loadTrace(), Outline.load()]);
  session = new Session(trace, outline);
  document.title = `${session.trace.title} · weft`;
  followHistory(session);
  listenToKeys(session);
  show(<Viewer session={session} />);
} catch (error) {
  show(
    <div class="progress" role="alert">
      <b>{textOf(error)}</b>
      {error instanceof Gone
        ? "Run it again, and open the address that it prints."
        : "Run weft again with another file."}
    </div>,
  );
}
progress.set(null);
