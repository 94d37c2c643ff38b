"""What the example does not show: a timeout, and a run with no interval."""

from datetime import timedelta

from airflow.sdk import DAG

from assay_provider.operators import AssayOperator

with DAG("more", params={"name": "orders"}):
    AssayOperator(
        task_id="timed",
        job="{{ params.name }}.toml",
        connections={"warehouse": "watched"},
        reference_date="2020-01-04",
        execution_timeout=timedelta(seconds=10),
    )
    AssayOperator(task_id="now", job="orders.toml", connections="warehouse")
    AssayOperator(task_id="at", job="orders.toml", connections="warehouse", reference_time="{{ macros.datetime(2020, 1, 1, 6) }}+01:00")
