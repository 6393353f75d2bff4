// The search over slices, and what the details have for one alone.
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { covering, getJson, inBackground, type Parameters } from "./api";
import { formatDuration, formatNumber } from "./format";
import { SearchBox } from "./SearchBox";
import type { Flow, Session } from "./session";

const FLOWS_LISTED = 12;

interface Match {
  id: number;
  position: number;
  count: number;
}

export function SliceSearch({ session }: { session: Session }): JSX.Element {
  const last = useRef<{ text: string; position: number } | null>(null);
  async function find(text: string, backwards: boolean): Promise<string> {
    const where: Parameters =
      last.current?.text === text
        ? { position: last.current.position, step: backwards ? -1 : 1 }
        : { ...covering(session.view.get()), step: backwards ? -1 : 0 };
    const match = await getJson<Match | null>("find-slice", { text, ...where });
    if (!match) return "Not found";
    last.current = { text, position: match.position };
    await session.pickSlice(match.id);
    return `${formatNumber(match.position + 1)} of ${formatNumber(match.count)}`;
  }
  return <SearchBox session={session} id="slice-search" label="Search slices" find={find} />;
}

export function FlowLinks({ session, flows }: { session: Session; flows: Flow[] }): JSX.Element {
  return (
    <>
      <h3>Flows</h3>
      <ul class="flows" aria-label="Flows">
        {flows.slice(0, FLOWS_LISTED).map((flow, i) => (
          <li key={i}>
            <span class="faint">{flow.direction === "in" ? "from" : "to"}</span>
            <button class="link" title={flow.other} onClick={() => inBackground(session.pickSlice(flow.other_slice))}>
              {flow.other}
            </button>
            <span class="faint" title="From start to start">
              {formatDuration(flow.delay_ns)}
            </span>
          </li>
        ))}
      </ul>
      {flows.length > FLOWS_LISTED && <p class="faint">and more</p>}
    </>
  );
}
