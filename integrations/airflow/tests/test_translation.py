"""Connections, intervals and results, as they pass between Airflow and Assay."""

import json
import os
import subprocess
from datetime import datetime
from pathlib import Path
from typing import Any

import pendulum
import pytest
from airflow.exceptions import AirflowFailException
from airflow.sdk import Connection
from conftest import engine_url

from assay_provider.connections import url_of, variable_name
from assay_provider.operators import reference_flag, summarise


def connection(fields: dict[str, Any], **extra: object) -> Connection:
    return Connection(conn_id="c", extra=json.dumps(extra), **fields)


@pytest.mark.parametrize(
    ("fields", "extra", "url"),
    [
        (
            {"conn_type": "postgres", "host": "::1", "port": 5, "login": "a@b", "password": "p#/%41 ", "schema": "d?"},
            {"sslmode": "require", "cursor": "dictcursor", "assay": {"search_path": "a b"}},
            "postgres://a%40b:p%23%2F%2541%20@[::1]:5/d%3F?sslmode=require&search_path=a%20b",
        ),
        ({"conn_type": "postgres", "host": "/run/pg", "port": 5, "schema": "d"}, {}, "postgres:///d?host=%2Frun%2Fpg&port=5"),
        ({"conn_type": "clickhouse", "host": "h"}, {"secure": "False"}, "clickhouse+http://h"),
        ({"conn_type": "clickhouse", "host": "h"}, {"secure": True, "verify": False}, "clickhouse+https://h?skip_verify=true"),
        ({"conn_type": "clickhouse", "host": "h", "port": 9440}, {"secure": True}, "clickhouse://h:9440?secure=true"),
        (
            {"conn_type": "trino", "host": "h", "login": "u", "schema": "s"},
            {"protocol": "https", "auth": "jwt", "jwt__token": "t", "verify": "/ca.pem"},
            "trino+https://u@h/hive/s?accessToken=t&SSLCertPath=%2Fca.pem",
        ),
    ],
)
def test_urls(fields: dict[str, Any], extra: dict[str, object], url: str) -> None:
    assert url_of(connection(fields, **extra)) == url


@pytest.mark.parametrize(("kind", "extra", "reason"), [("mysql", {}, "type is mysql"), ("trino", {"auth": "kerberos"}, "Kerberos")])
def test_an_unusable_connection_is_named(kind: str, extra: dict[str, object], reason: str) -> None:
    with pytest.raises(AirflowFailException, match=f"connection c: .*{reason}"):
        url_of(connection({"conn_type": kind}, **extra))


@pytest.mark.parametrize(("engine", "schema", "table"), [("clickhouse", "system", "one"), ("trino", "runtime", "nodes")])
def test_the_other_engines_are_reached(assay: Path, engine: str, schema: str, table: str) -> None:
    url = engine_url(engine)
    port = int(os.environ["ASSAY_TEST_CLICKHOUSE_HTTP_PORT"]) if engine == "clickhouse" else url.port
    fields = {"conn_type": engine, "host": url.hostname, "port": port, "login": url.username, "password": url.password, "schema": schema}
    environment = {variable_name("my-lake"): url_of(connection(fields, catalog="system"))}
    subprocess.run([assay, "query", f"my-lake#{table}", "row_count() > 0"], env=environment, check=True)


@pytest.mark.parametrize(
    ("start", "end", "zone", "flag"),
    [
        ("2027-01-02T00:00+00:00", "2027-01-03T00:00+00:00", "UTC", "--reference-date=2027-01-02"),
        ("2027-03-27T23:00+00:00", "2027-03-28T22:00+00:00", "Europe/Berlin", "--reference-date=2027-03-28"),  # it has 23 hours
        ("2027-01-02T00:00+00:00", "2027-01-02T01:00+00:00", "UTC", "--reference-time=2027-01-02T00:00:00+00:00"),
        ("2027-01-02T06:00+01:00", "2027-01-03T06:00+01:00", "UTC", "--reference-time=2027-01-02T05:00:00+00:00"),
    ],
)
def test_an_interval_gives_a_day_or_its_start(start: str, end: str, zone: str, flag: str) -> None:
    assert reference_flag(datetime.fromisoformat(start), datetime.fromisoformat(end), pendulum.timezone(zone)) == flag


def test_a_summary_stays_small_and_puts_failures_first() -> None:
    warnings = [{"source": "s", "id": f"w{i}", "status": "warn", "message": "a cell"} for i in range(500)]
    result = {
        "job": "j",
        "reference_time": "t",
        "status": "fail",
        "seconds": 1,
        "checks": warnings,
        "diffs": [{"id": "d", "status": "fail"}],
    }
    summary = json.loads(text := json.dumps(summarise(result)))
    assert summary["counts"] == {"warn": 500, "fail": 1}
    assert summary["problems"][0] == {"source": None, "id": "d", "status": "fail"}
    assert len(text) < 1500 and "a cell" not in text
