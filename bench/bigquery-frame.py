"""Times a data frame of a million rows through BigQuery's protocol, on the server that tarn reaches.

Run it with a Python that has google-cloud-bigquery, pandas and db-dtypes, and with tarn on the PATH.
It creates and drops the table default.frame_benchmark.
"""

import json
import subprocess
import time

from google.cloud import bigquery
from google.oauth2.credentials import Credentials

ROW_COUNT = 1_000_000
TABLE = "default.frame_benchmark"


def run_tarn(*arguments: str) -> str:
    return subprocess.run(["tarn", *arguments], check=True, capture_output=True, text=True).stdout


settings = json.loads(run_tarn("connect", "bigquery", "--json"))
client = bigquery.Client(
    settings["project"], Credentials(settings["token"]), client_options={"api_endpoint": settings["api-endpoint"]}
)
request_seconds = []
client._http.hooks["response"].append(lambda response, **_: request_seconds.append(response.elapsed.total_seconds()))
run_tarn(
    "sql",
    f"CREATE TABLE {TABLE} AS SELECT range AS id, 'customer ' || range % 50000 AS customer, range / 7 AS score,"
    f" DATE '2024-01-01' + (range % 365)::INTEGER AS day, to_timestamp(1700000000 + range) AS seen_at FROM range({ROW_COUNT})",
)
try:
    for _ in range(2):
        request_seconds.clear()
        start = time.perf_counter()
        frame = client.query_and_wait(f"SELECT * FROM `{TABLE}`").to_dataframe(create_bqstorage_client=False)
        total_seconds = time.perf_counter() - start
        assert len(frame) == frame.id.nunique() == ROW_COUNT
        print(f"{total_seconds:.1f} s, of which {sum(request_seconds):.1f} s waiting for Tarn in {len(request_seconds)} requests")
finally:
    run_tarn("sql", f"DROP TABLE {TABLE}")
