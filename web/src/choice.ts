/** Which ids of one kind are shown: all but these, or only these. */
export interface Choice {
  only: boolean;
  ids: ReadonlySet<number>;
}

export const EVERYTHING: Choice = { only: false, ids: new Set() };

export function isChosen(choice: Choice, id: number): boolean {
  return choice.ids.has(id) === choice.only;
}

export function toggled(choice: Choice, id: number): Choice {
  const ids = new Set(choice.ids);
  if (!ids.delete(id)) ids.add(id);
  return { only: choice.only, ids };
}

export function choiceParameter(choice: Choice): string {
  return `${choice.only ? "only" : "hide"}:${[...choice.ids].join(",")}`;
}
