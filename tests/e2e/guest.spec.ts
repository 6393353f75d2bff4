// Recording that takes root or Debian's own kernel, in a virtual machine. Its launcher lies beside the checkout.
import { expect } from "@playwright/test";
import { existsSync, readFileSync } from "node:fs";
import { firstCause, PLANTED, sum, test } from "./recording";
import { inProject, json, output, run } from "./weft";

const guest = inProject("../shared/tools/guest");

test.skip(
  !existsSync(guest) || run("qemu-system-x86_64", ["--version"]).status !== 0,
  "../shared/tools/guest or qemu is not here",
);

test("as root, and as a user at each level of paranoia", ({ folder }) => {
  test.setTimeout(400_000);
  const script = `set -e; cp weft known /tmp; cd /tmp; user="setpriv --reuid 65534 --regid 65534 --clear-groups"
    $user ./weft record -o strict.weft ./known 2>strict.txt
    sysctl -q kernel.perf_event_paranoid=2
    $user ./weft record -o user.weft --count task-clock ./known
    ./weft record -o root.weft ./known
    trace-cmd record -C mono -e sched_switch -o theirs.dat ./weft record -a -e 'syscalls:sys_enter_pipe*' -o all.weft ./known
    sysctl -q kernel.perf_event_max_sample_rate=200
    ./weft record -F 200 -o throttled.weft ./known 2>throttled.txt
    cp *.weft *.txt *.dat /data`;
  output(guest, ["-c", "2", folder.path, script]);
  const file = (name: string) => `${folder.path}/${name}`;
  const query = (sql: string, name: string) => json("sql", sql, file(name));

  expect(readFileSync(file("strict.txt"), "utf8")).toContain("sudo sysctl kernel.perf_event_paranoid=2");
  expect(readFileSync(file("throttled.txt"), "utf8")).toContain("warning: the kernel throttled sampling");
  expect(json("report", "threads", file("strict.weft"), "--thread", "napper")[0].sleeping_ns).toBeGreaterThan(0.8e9);
  const counted = sum(
    json("report", "counters", file("user.weft"), "--by", "thread", "--counter", "task_clock"),
    "value",
  );
  expect(counted / sum(json("report", "threads", file("user.weft")), "running_ns")).toBeCloseTo(1, 0);
  expect(json("report", "latency", file("root.weft"), "--thread", "napper")[0].count).toBeGreaterThanOrEqual(20);
  expect(json("report", "calls", file("root.weft"), "-e", "waits", "--function", "do_nanosleep")).toContainEqual(
    expect.objectContaining({ relation: "itself", samples: 20 }),
  );

  expect(json("why", file("root.weft"), "--thread", "napper")[0].cause).toBe("usleep in napper, ended by a timer");

  const runs = `select cpu, tid, end_state from sched join thread using (utid)
    where name in ('ping', 'pong', 'napper', 'work er-1 [2]') order by tid, ts`;
  expect(query(runs, "all.weft").length).toBeGreaterThan(500);
  expect(query(runs, "all.weft")).toEqual(query(runs, "theirs.dat"));
  expect(
    query(
      "select count(*) pipes from ftrace_event join thread t using (utid) where ftrace_event.name like 'sys_enter_pipe%' and t.name = 'known'",
      "all.weft",
    ),
  ).toEqual([{ pipes: 2 }]);
});

// The guest has no disk to wait for.
test("as root, the first cause of a regression is the planted one", ({ folder }) => {
  test.setTimeout(400_000);
  const kinds = ["work", "lock", "cpu", "faults"] as const;
  const script = `cp weft regressions /tmp; cd /tmp; for kind in ${kinds.join(" ")}; do
    ./weft bench -n 4 --explain "./regressions $kind old" "./regressions $kind new" >/data/$kind.txt; done`;
  output(guest, ["-c", "2", folder.path, script]);
  for (const kind of kinds)
    expect(firstCause(readFileSync(`${folder.path}/${kind}.txt`, "utf8"))).toMatch(PLANTED[kind]);
});
