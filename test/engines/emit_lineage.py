"""Emits runs whose duration follows their input, through whichever transport the environment configures."""

import sys
from datetime import datetime, timedelta, timezone

import attr
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import Job, Run, RunEvent, RunState
from openlineage.client.facet_v2 import RunFacet, sql_job
from openlineage.client.uuid import generate_new_uuid


@attr.define
class RuncastFacet(RunFacet):
    inputs: dict[str, float]


def emit_runs(namespace: str, count: int) -> None:
    client = OpenLineageClient()
    job = Job(namespace=namespace, name="load", facets={"sql": sql_job.SQLJobFacet(query="SELECT 'hunter2'")})
    for index in range(count):
        rows = 100 + index * 37 % 900
        run = Run(runId=str(generate_new_uuid()), facets={"runcast": RuncastFacet(inputs={"rows": rows})})
        started = datetime(2026, 3, 1, tzinfo=timezone.utc) + timedelta(hours=index)
        for state, time in [(RunState.START, started), (RunState.COMPLETE, started + timedelta(seconds=rows / 10))]:
            client.emit(RunEvent(eventType=state, eventTime=time.isoformat(), run=run, job=job))


if __name__ == "__main__":
    emit_runs(sys.argv[1], int(sys.argv[2]))
