// Other people's files, which lie beside the checkout and are not part of it.
import { expect, test } from "@playwright/test";
import { existsSync, readFileSync } from "node:fs";
import { inProject, json } from "./weft";

const folder = inProject("../shared/traces");
const READABLE = /\.dat$|ftrace-text\/|\.ftrace\.txt$|hitrace-text/;
const BUSY_TIME = "select sum(dur) as value from sched join thread using (utid) where tid != 0 and dur >= 0";

test.skip(!existsSync(`${folder}/answers.tsv`), "../shared/traces is not here");

test("public and recorded traces give their known answers", () => {
  const rows = readFileSync(`${folder}/answers.tsv`, "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split("\t"))
    .filter(([file]) => READABLE.test(file));
  expect(rows.length).toBeGreaterThan(60);
  for (const [file, measure, value] of rows) {
    const path = `${folder}/${file}`;
    const found = measure === "busy_ns" ? json("sql", BUSY_TIME, path)[0].value : json("info", path)[measure];
    expect.soft(found, `${measure} of ${file}`).toBe(Number(value));
  }
});
