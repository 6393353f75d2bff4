import { useMemo } from "preact/hooks";
import { getJson, Gone, textOf, type Parameters, type Table } from "./api";
import type { Session } from "./session";
import { useLatest } from "./useLatest";
import { useValue } from "./value";

export interface Answer extends Table {
  asked: Parameters;
}

/** Rows that were of other parameters must not stay. */
function failed(error: unknown): Table {
  if (error instanceof Gone) throw error;
  return { columns: [], rows: [], colours: {}, total: 0, note: textOf(error) };
}

/** A call's table. The last one stays while that for new parameters is on its way. */
export function useTable(call: string, asked: Parameters, isWanted = true): Answer | null {
  const load = async (): Promise<Answer> => ({ ...(await getJson<Table>(call, asked).catch(failed)), asked });
  return useLatest(JSON.stringify([call, asked, isWanted]), () => (isWanted ? load() : Promise.resolve(null)));
}

/** The selected range or the whole trace, and the tracks that it is limited to. */
export function useScope(session: Session): Parameters {
  const limited = useValue(session.tracks.limited);
  const rows = useMemo(() => session.tracks.limitedRows(), [limited]);
  return { ...(useValue(session.range) ?? session.whole), rows };
}

/** The samples that the first `levels` of the drill-down choose. */
export function useSamples({ profile }: Session, levels?: number): Parameters {
  useValue(profile.event);
  useValue(profile.levels);
  return profile.parameters(levels);
}
