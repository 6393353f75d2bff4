-- Run on every shard. The cluster "fleet" is defined in the servers' remote_servers.
CREATE DATABASE IF NOT EXISTS weft;

CREATE TABLE IF NOT EXISTS weft.sched_local (
    trace String,
    ts Int64,
    dur Int64,
    cpu UInt16,
    pid Int64,
    tid Int64,
    thread String,
    end_state String
) ENGINE = MergeTree ORDER BY (trace, cpu, ts);

-- All rows of one trace go to one shard.
CREATE TABLE IF NOT EXISTS weft.sched AS weft.sched_local
ENGINE = Distributed(fleet, weft, sched_local, cityHash64(trace));
