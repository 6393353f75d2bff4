// weft record beside perf record.
import { statSync } from "node:fs";
import { join } from "node:path";
import { built, figure, inOrdinaryFolder, percentile, weft } from "./measure.js";

const ROUNDS = 11;
// Linux 7.3 refuses an ordinary user who does not leave out kernel call chains.
const PERF_DWARF = "perf record --no-bpf-event -B -N --user-callchains -F 999 --call-graph dwarf";

export function recording() {
  inOrdinaryFolder({ weft, marked: built("tests/marked"), fixed: built("tests/fixed_work") }, (run, folder) => {
    /** Medians, of commands that take turns: of their wall time or, with `printed`, of the number that they print. */
    const medians = (commands, printed, asRoot) => {
      const rounds = Array.from({ length: ROUNDS }, () =>
        commands.map((command) => run(command, asRoot)).map(({ ms, stdout }) => (printed ? Number(stdout) : ms)),
      );
      return commands.map((_, i) =>
        percentile(
          rounds.map((round) => round[i]),
          0.5,
        ),
      );
    };
    // It is as root that perf record takes a second. Like perf, weft is then to record only the command.
    for (const asRoot of process.getuid() === 0 ? [false, true] : [false]) {
      const [ours, perf, bare] = medians(
        ["./weft record --user-only -- true", "perf record true", "perf record --no-bpf-event -B -N true"],
        false,
        asRoot,
      );
      figure(`weft record -- true, as ${asRoot ? "root" : "an ordinary user"}`, ours, "ms");
      figure(`perf record true (${perf.toFixed(0)} ms), over that`, perf / ours, "x", asRoot && { atLeast: 20 });
      figure(`the same with --no-bpf-event -B -N (${bare.toFixed(0)} ms)`, bare / ours, "x", { atLeast: 3 });
    }

    const [alone, underWeft, underPerf] = medians(["./fixed", "./weft record ./fixed", `${PERF_DWARF} ./fixed`], true);
    const slowing = (time) => (time / alone - 1) * 100;
    figure("a CPU-bound program is slowed by perf with DWARF stacks", slowing(underPerf), "%");
    figure("and by weft", slowing(underWeft), "%", { atMost: Number((slowing(underPerf) + 1).toFixed(2)) });
    const [size, theirs] = ["recording.weft", "perf.data"].map((name) => statSync(join(folder, name)).size);
    figure(`perf's file, over weft's (${(size / 1024).toFixed(0)} KiB)`, theirs / size, "x", { atLeast: 10 });

    const [idle, recorded] = medians(["./marked 20000000", "./weft record ./marked 1000000"], true);
    figure("a mark, when nothing records", idle, "ns", { atMost: 5 });
    figure("a mark, under weft record", recorded, "ns", { atMost: 100 });
  });
}
