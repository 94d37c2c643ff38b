"""The operator that runs a job."""

import json
import os
import shlex
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from airflow.exceptions import AirflowException, AirflowFailException
from airflow.sdk import BaseOperator, Connection, Context

from assay_provider.connections import url_of, variable_name
from assay_provider.process import Process

CHECK_FAILED = 1
MOST_PROBLEMS = 20


class AssayOperator(BaseOperator):
    """Run an Assay job. A failed check fails the task for good; a job that could not be run is retried.

    :param job: The job file. A relative path starts from the DAG's folder.
    :param connections: The Airflow connection for each of the job's, or a list of those that have the same name in both.
    :param variables: The job's variables.
    :param reference_date: The day that the run is about. By default, this or the time comes from the data interval.
    :param reference_time: The time that the run is about.
    :param arguments: More arguments of ``assay run``, such as ``["--fail-on", "warn"]``.
    :param executable: The ``assay`` command.
    """

    template_fields = ("job", "connections", "variables", "reference_date", "reference_time", "arguments", "executable")

    def __init__(
        self,
        *,
        job: str | os.PathLike[str],
        connections: Mapping[str, str] | Sequence[str] = (),
        variables: Mapping[str, object] | None = None,
        reference_date: str | date | None = None,
        reference_time: str | datetime | None = None,
        arguments: Sequence[str] = (),
        executable: str = "assay",
        **kwargs: Any,  # noqa: ANN401
    ) -> None:
        super().__init__(**kwargs)
        if reference_date is not None and reference_time is not None:
            raise ValueError("give reference_date or reference_time, not both")
        if isinstance(arguments, str):
            raise TypeError('arguments must be a list, such as ["--fail-on", "warn"]')
        self.job = os.fspath(job) if isinstance(job, os.PathLike) else job
        self.connections = connections
        self.variables = variables
        self.reference_date = reference_date
        self.reference_time = reference_time
        self.arguments = arguments
        self.executable = executable
        self._process: Process | None = None

    def execute(self, context: Context) -> dict[str, object] | None:
        """Run the job, and return its summary."""
        self._process = Process()
        if not shutil.which(self.executable):
            raise AirflowException(f"The command {self.executable} is not on this worker; install Assay, or set executable to its path")
        environment = {**os.environ, **self._connection_variables()}
        with TemporaryDirectory(prefix="assay-") as folder:
            report = Path(folder, "result.json")
            command = self._command(context, report)
            self.log.info("Running %s", shlex.join(command))
            status = self._process.run(command, environment, lambda line: self.log.info("%s", line))
            summary = summarise(json.loads(report.read_text("utf-8"))) if report.exists() and report.stat().st_size else None
        if status == 0:
            return summary
        if self._process.stopped:
            raise AirflowException("Assay was stopped")
        if summary and self.do_xcom_push:  # a task that raises returns nothing
            context["ti"].xcom_push(key="return_value", value=summary)
        if status == CHECK_FAILED and summary:
            raise AirflowFailException(f"The data did not pass the checks of {self.job}: {summary['counts']}")
        raise AirflowException(f"Assay could not run all of {self.job} (exit status {status}); the log above says why")

    def on_kill(self) -> None:
        """Have Assay cancel its queries and end."""
        if self._process:
            self._process.stop()

    def _connection_variables(self) -> dict[str, str]:
        given = [self.connections] if isinstance(self.connections, str) else self.connections
        ids = given if isinstance(given, Mapping) else {name: name for name in given}
        return {variable_name(name): url_of(Connection.get(conn_id)) for name, conn_id in ids.items()}

    def _command(self, context: Context, report: Path) -> list[str]:
        variables = [f"--var={name}={_text(value)}" for name, value in (self.variables or {}).items()]
        job = str(Path(self.dag.folder, self.job).absolute())
        return [self.executable, "run", job, self._reference(context), *variables, f"--report={report}", *map(_text, self.arguments)]

    def _reference(self, context: Context) -> str:
        if self.reference_date is not None:
            return f"--reference-date={self.reference_date}"
        if self.reference_time is not None:
            return f"--reference-time={_text(self.reference_time)}"
        run = context["dag_run"]
        return reference_flag(run.data_interval_start or run.logical_date or run.run_after, run.data_interval_end, self.dag.timezone)


def reference_flag(start: datetime, end: datetime | None, zone: tzinfo) -> str:
    """Return the flag for an interval. One calendar day in the DAG's zone is that date, so freshness counts from its end."""
    first = start.astimezone(zone).replace(tzinfo=None)
    if end and first.time() == time() and end.astimezone(zone).replace(tzinfo=None) == first + timedelta(days=1):
        return f"--reference-date={first.date()}"
    return f"--reference-time={start.astimezone(timezone.utc).isoformat()}"


def summarise(result: dict[str, Any]) -> dict[str, object]:
    """Return what a downstream task may need. It has no messages or segments, which can quote the data."""
    verdicts = [verdict for kind in ("checks", "comparisons", "diffs") for verdict in result.get(kind, [])]
    problems = dict.fromkeys((v.get("source"), v["id"], v["status"]) for v in verdicts if v["status"] not in ("pass", "skip"))
    worst_first = sorted(problems, key=lambda problem: problem[2] == "warn")
    return {
        **{key: result[key] for key in ("job", "reference_time", "status", "seconds")},
        "counts": dict(Counter(verdict["status"] for verdict in verdicts)),
        "problems": [{"source": source, "id": name[:200], "status": status} for source, name, status in worst_first[:MOST_PROBLEMS]],
    }


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if isinstance(value, datetime) else str(value)
