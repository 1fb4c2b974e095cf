"""Runs TPC-H in both dialects on a running server, compares the answers and reports the times.

Arguments: the jar of io.trino.tpch, which has the queries, and optionally the number of rounds.
TARN_DATA names the server's data directory. The tables are in lake.default, as `bench/sql load` leaves them.
"""

import json
import math
import os
import re
import sys
import time
import urllib.parse
import urllib.request
import zipfile
from pathlib import Path

connection = json.loads(Path(os.environ["TARN_DATA"], "private/connection.json").read_text())


def fetch_token() -> str:
    client_id, secret = connection["credential"].split(":", 1)
    form = {"grant_type": "client_credentials", "client_id": client_id, "client_secret": secret}
    with urllib.request.urlopen(connection["uri"] + "/v1/oauth/tokens", urllib.parse.urlencode(form).encode()) as reply:
        return str(json.load(reply)["access_token"])


def read_query(jar: zipfile.ZipFile, number: int, dialect: str) -> str:
    sql = jar.read(f"io/trino/tpch/queries/q{number}.sql").decode()
    sql = re.sub(r"(?s)CREATE OR REPLACE VIEW revenue AS(.*?);", r"WITH revenue AS (\1)", sql)
    if dialect == "duckdb":
        return re.sub(r"(?i)decimal '([\d.]+)'", r"\1", sql)
    sql = re.sub(r"(?i)date\(?\s*('[\d-]+')\)? \+ interval '(\d+)' (\w+)", r"DATE_ADD(DATE \1, INTERVAL \2 \3)", sql)
    sql = re.sub(r"(?i)date ('[\d-]+') - interval '(\d+)' (\w+)", r"DATE_SUB(DATE \1, INTERVAL \2 \3)", sql)
    return sql.replace("(c_custkey, c_count)", "").replace("count(o_orderkey)", "count(o_orderkey) AS c_count")


def run_query(token: str, sql: str, dialect: str) -> tuple[float, list[list[object]]]:
    body = json.dumps({"sql": sql, "dialect": dialect}).encode()
    headers = {"Authorization": "Bearer " + token, "Content-Type": "application/json"}
    start = time.perf_counter()
    with urllib.request.urlopen(urllib.request.Request(connection["uri"] + "/api/v1/query", body, headers)) as reply:
        text = reply.read()
    return 1000 * (time.perf_counter() - start), json.loads(text)["rows"]


def assert_same_rows(number: int, actual: list[list[object]], expected: list[list[object]]) -> None:
    """DuckDB divides decimals as doubles, and GoogleSQL rounds the quotient to nine digits."""
    for actual_row, expected_row in zip(actual, expected, strict=True):
        for left, right in zip(actual_row, expected_row, strict=True):
            is_close = isinstance(right, float) and math.isclose(float(str(left)), right, rel_tol=1e-12, abs_tol=1e-9)
            assert left == right or is_close, f"Query {number} gives {actual_row}, and in DuckDB's dialect {expected_row}"


def main() -> None:
    jar, token = zipfile.ZipFile(sys.argv[1]), fetch_token()
    round_count = int(sys.argv[2]) if len(sys.argv) > 2 else 5
    times: dict[str, list[float]] = {"duckdb": [], "googlesql": []}
    for number in range(1, 23):
        rounds = [{name: run_query(token, read_query(jar, number, name), name) for name in times} for _ in range(round_count)]
        assert_same_rows(number, rounds[0]["googlesql"][1], rounds[0]["duckdb"][1])
        for name, best in times.items():
            best.append(min(results[name][0] for results in rounds))
    for name, best in times.items():
        mean = math.exp(sum(map(math.log, best)) / len(best))
        print(f"{name}: geometric mean {mean:.0f} ms, total {sum(best):.0f} ms of {[round(value) for value in best]}")


main()
