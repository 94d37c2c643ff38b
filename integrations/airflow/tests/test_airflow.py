"""The example DAG, from a wheel, under Airflow's own scheduler and API server, against PostgreSQL."""

import contextlib
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
import psutil
import psycopg
import pytest
from conftest import PROVIDER, engine_url

T = TypeVar("T")
Database = psycopg.Connection[tuple[Any, ...]]

PASSWORD = "hush#@/%41"
# The orders of 1 January pass, those of the 2nd do not, those of the 3rd cannot be read, and later ones take ten minutes.
ORDERS = """
CREATE TABLE placed AS
  SELECT id, DATE '2020-01-01' + day AS placed_on FROM generate_series(1, 3) AS id, generate_series(0, 4) AS day;
INSERT INTO placed VALUES (3, '2020-01-02');
CREATE VIEW orders AS SELECT *, CASE
  WHEN placed_on = '2020-01-03' THEN 1 / (id - id) WHEN placed_on > '2020-01-03' THEN (SELECT 1 FROM pg_sleep(600)) ELSE 5 END AS amount
FROM placed;
"""
# As the manual shows it.
SUMMARY = """
{"job": "orders", "reference_time": "2020-01-02T00:00:00Z", "status": "fail", "seconds": 0.04, "counts": {"pass": 1, "fail": 2},
 "problems": [{"source": "orders", "id": "enough", "status": "fail"}, {"source": "orders", "id": "unique", "status": "fail"}]}
"""


def eventually(find: Callable[[], T | None], seconds: float = 180) -> T:
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, f"nothing came in {seconds} s"
        time.sleep(0.3)
    return found


class Airflow:
    def __init__(self, home: Path, api: httpx.Client) -> None:
        self.home, self.api = home, api

    def call(self, method: str, path: str, **body: object) -> dict[str, Any]:
        response = self.api.request(method, "/api/v2/" + path, json=body or None)
        assert response.is_success, response.text
        return dict(response.json())

    def run_day(self, day: int, **conf: object) -> str:
        """Start the example for a day of January, and return the path of its check."""
        start, end, run = f"2020-01-0{day}T00:00:00Z", f"2020-01-0{day + 1}T00:00:00Z", secrets.token_hex(4)
        interval = {"logical_date": start, "data_interval_start": start, "data_interval_end": end}
        self.call("POST", "dags/orders_quality/dagRuns", dag_run_id=run, conf=conf, **interval)
        return f"dags/orders_quality/dagRuns/{run}/taskInstances/check"

    def ending(self, task: str) -> tuple[str, int]:
        """Wait for a task, and return its state and its number of tries."""

        def ended() -> tuple[str, int] | None:
            found = self.call("GET", task)
            return (found["state"], found["try_number"]) if found["state"] in ("success", "failed", "upstream_failed") else None

        return eventually(ended)

    def summary(self, task: str) -> dict[str, Any]:
        return dict(self.call("GET", task + "/xcomEntries/return_value")["value"])

    def log(self, task: str) -> str:
        _, dag, _, run, _, name = task.split("/")
        return "".join(path.read_text() for path in self.home.glob(f"logs/dag_id={dag}/run_id={run}/task_id={name}/*.log"))


@pytest.fixture(scope="module")
def database() -> Iterator[Database]:
    url, name = engine_url("postgres"), "airflow_" + secrets.token_hex(4)
    with psycopg.connect(url.geturl(), autocommit=True) as server:
        server.execute(f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data")
        server.execute(f"CREATE DATABASE {name}")
        try:
            with psycopg.connect(url.geturl(), dbname=name, autocommit=True) as own:
                own.execute(ORDERS)
                yield own
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")
            server.execute(f"DROP ROLE {name}")


def install(home: Path) -> Path:
    """Install as the manual says, but offline, with a check that Airflow is all that the wheel needs."""
    command, site = "pip install ./integrations/airflow", home / "site"
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", *command.split(), "-q", *offline, "--target", str(site)], cwd=PROVIDER.parents[1], check=True)
    [metadata] = site.glob("*.dist-info/METADATA")
    assert [line for line in metadata.read_text().splitlines() if "Requires-Dist" in line] == ["Requires-Dist: apache-airflow>=3.1,<4"]
    return site


@contextlib.contextmanager
def service(home: Path, environment: dict[str, str], *arguments: str) -> Iterator[None]:
    with open(home / f"{arguments[0]}.log", "w") as log:
        process = psutil.Popen(["airflow", *arguments], env=environment, cwd=home, stdout=log, stderr=log)
    try:
        yield
    finally:
        for member in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


@pytest.fixture(scope="module")
def airflow(tmp_path_factory: pytest.TempPathFactory, assay: Path, database: Database) -> Iterator[Airflow]:
    home = tmp_path_factory.mktemp("airflow")
    shutil.copytree(PROVIDER / "example", home / "dags")
    shutil.copy(PROVIDER / "tests/more_dags.py", home / "dags")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    info = database.info
    warehouse = f"postgres://{info.dbname}:{quote(PASSWORD, safe='')}@{info.host}:{info.port}/{info.dbname}"
    environment = {
        **os.environ,
        "PATH": os.pathsep.join([str(assay.parent), str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": str(install(home)),
        "AIRFLOW_HOME": str(home),
        "TMPDIR": str(home),  # a task that is killed leaves its folder behind
        "AIRFLOW_CONN_WAREHOUSE": warehouse,
        "AIRFLOW_CONN_WATCHED": warehouse + "?application_name=watched",
        "AIRFLOW__API__BASE_URL": f"http://127.0.0.1:{port}",
        "AIRFLOW__API_AUTH__JWT_SECRET": secrets.token_hex(64),
        "AIRFLOW__CORE__DEFAULT_TASK_RETRY_DELAY": "1",
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
        "AIRFLOW__CORE__PARALLELISM": "3",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": "True",
        "AIRFLOW__SCHEDULER__USE_JOB_SCHEDULE": "False",
        "AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL": "1",
    }
    for command in ("db migrate", "dags reserialize"):
        subprocess.run(["airflow", *command.split()], env=environment, cwd=home, check=True)
    with (
        service(home, environment, "api-server", "--host=127.0.0.1", f"--port={port}"),
        service(home, environment, "scheduler", "--skip-serve-logs"),
        httpx.Client(base_url=environment["AIRFLOW__API__BASE_URL"], timeout=60, trust_env=False) as api,
    ):

        def token() -> str | None:
            with contextlib.suppress(httpx.TransportError):
                return str(api.get("/auth/token").json()["access_token"])
            return None

        api.headers["Authorization"] = "Bearer " + eventually(token)
        yield Airflow(home, api)


def sleeping(database: Database, client: str = "assay orders") -> list[int]:
    """Return the server's processes that are in the middle of the slow query."""
    query = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep' AND application_name = %s"
    return [pid for (pid,) in database.execute(query, [client])]


def running_assay() -> psutil.Process:
    [found] = [child for child in psutil.Process().children(recursive=True) if child.name() == "assay"]
    return found


def test_airflow_knows_the_provider(airflow: Airflow) -> None:
    assert "airflow-provider-assay" in [provider["package_name"] for provider in airflow.call("GET", "providers")["providers"]]


def test_a_pass_lets_the_next_task_run(airflow: Airflow) -> None:
    check = airflow.run_day(1)
    assert airflow.ending(check) == ("success", 1)
    summary = airflow.summary(check)
    assert (summary["status"], summary["reference_time"], summary["counts"]) == ("pass", "2020-01-01T00:00:00Z", {"pass": 3})
    assert "--reference-date=2020-01-01" in airflow.log(check)
    assert airflow.ending(check.replace("check", "publish")) == ("success", 1)


def test_a_failed_check_is_not_retried(airflow: Airflow) -> None:
    check = airflow.run_day(2, min_orders=5)
    assert airflow.ending(check) == ("failed", 1)
    assert {**airflow.summary(check), "seconds": 0.04} == json.loads(SUMMARY)
    assert "expected >= 5" in airflow.log(check)
    assert airflow.ending(check.replace("check", "publish")) == ("upstream_failed", 0)


def test_an_error_is_retried(airflow: Airflow) -> None:
    check = airflow.run_day(3)
    assert airflow.ending(check) == ("failed", 2)
    assert airflow.summary(check)["status"] == "error"
    assert "division by zero" in airflow.log(check)


def test_marking_the_task_failed_cancels_the_query(airflow: Airflow, database: Database) -> None:
    check = airflow.run_day(4)
    eventually(lambda: sleeping(database))
    process = running_assay()
    assert "hush" in process.environ()["ASSAY_CONN_WAREHOUSE"] and "hush" not in " ".join(process.cmdline())
    airflow.call("PATCH", check, new_state="failed")
    eventually(lambda: not sleeping(database) and not process.is_running(), seconds=30)
    assert "hush" not in airflow.log(check) + json.dumps(airflow.call("GET", check))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a process that its parent has died")
def test_killing_the_task_outright_cancels_the_query(airflow: Airflow, database: Database) -> None:
    check = airflow.run_day(5)
    backends = set(eventually(lambda: sleeping(database)))
    task = running_assay().parent()
    assert task
    task.kill()
    eventually(lambda: backends.isdisjoint(sleeping(database)), seconds=30)  # the retry has others
    airflow.call("PATCH", check, new_state="failed")


def test_a_timeout_cancels_the_query_and_a_run_needs_no_interval(airflow: Airflow, database: Database) -> None:
    run = airflow.call("POST", "dags/more/dagRuns", dag_run_id="run", logical_date=None)
    timed, now, at = (f"dags/more/dagRuns/run/taskInstances/{name}" for name in ("timed", "now", "at"))
    eventually(lambda: sleeping(database, "watched"))
    assert airflow.ending(timed) == ("failed", 1)
    assert not sleeping(database, "watched") and "AirflowTaskTimeout" in airflow.log(timed)
    assert airflow.ending(now) == ("failed", 1)  # there are no orders today
    assert airflow.summary(now)["reference_time"][:19] == run["run_after"][:19]
    assert airflow.ending(at) == ("success", 1)
    assert airflow.summary(at)["reference_time"] == "2020-01-01T05:00:00Z"
