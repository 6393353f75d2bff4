"""Prints the threads that waited longest for a CPU: python3 latency.py trace.dat"""

import sqlite3
import sys

import pandas

connection = sqlite3.connect(":memory:")
connection.enable_load_extension(True)
connection.load_extension("libweft")

(warnings,) = connection.execute("select weft_open(?)", [sys.argv[1]]).fetchone()
if warnings:
    print(warnings, file=sys.stderr)

delays = pandas.read_sql_query("select name, tid, count, max_ns from report_latency", connection)
print(delays.nlargest(3, "max_ns").to_string(index=False))
