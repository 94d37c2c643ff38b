"""Check each day's orders, and go on only if they pass."""

from datetime import datetime, timezone

from airflow.sdk import DAG, task
from airflow.timetables.interval import CronDataIntervalTimetable

from assay_provider.operators import AssayOperator

with DAG(
    "orders_quality",
    # Each run is about the day that has just ended.
    schedule=CronDataIntervalTimetable("@daily", timezone="UTC"),
    start_date=datetime(2020, 1, 1, tzinfo=timezone.utc),
    params={"min_orders": 1},
):
    check = AssayOperator(
        task_id="check",
        job="orders.toml",
        connections=["warehouse"],
        variables={"min_orders": "{{ params.min_orders }}"},
        retries=1,
    )

    @task
    def publish(summary: dict[str, object]) -> None:
        print(f"The orders of {summary['reference_time']} can be used: {summary['counts']}")

    publish(check.output)  # type: ignore[arg-type]  # Airflow passes in the value
