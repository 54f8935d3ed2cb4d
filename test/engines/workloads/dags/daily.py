import time
from datetime import datetime
from pathlib import Path

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import Param, dag, get_current_context, task
from airflow.sdk.exceptions import AirflowSkipException

# One scheduled run, also if the test runs past midnight.
DAY = datetime(2024, 1, 1)
PARAMS = {"rows": 100, "mode": Param("full", enum=["full", "changes"]), "login": "hunter2"}


@dag(schedule="@daily", start_date=DAY, end_date=DAY, catchup=True, params=PARAMS)
def daily():
    @task
    def extract():
        pass

    # This template can be rendered only once the task has run.
    @task(map_index_template="{{ loaded }}")
    def load(table):
        get_current_context()["loaded"] = table
        time.sleep({"users": 1, "orders": 4}[table])

    @task
    def optional():
        raise AirflowSkipException

    @task
    def gated(ti=None):
        """Runs for as long as its gate's file is there."""
        while (Path(__file__).parent.parent / f"{ti.task_id}.gate").exists():
            time.sleep(0.2)

    extracted = extract()
    extracted >> optional()
    report, publish = (gated.override(task_id=name)() for name in ["report", "publish"])
    extracted >> load.expand(table=["users", "orders"]) >> EmptyOperator(task_id="join") >> report >> publish


daily()
