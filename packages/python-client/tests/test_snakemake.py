"""What needs neither Snakemake nor a running system. The rest is in test/engines."""

import pytest
from runcast.snakemake._link import Link
from runcast.snakemake._resources import limits_of
from runcast.snakemake._slurm import Accounted, resize_in


def test_a_broken_endpoints_file_is_said_once_and_nothing_of_it_is_shown(tmp_path, monkeypatch, caplog):
    (tmp_path / "endpoints.json").write_text('{"token": "hunter2"')
    monkeypatch.delenv("RUNCAST_URL", raising=False)
    monkeypatch.setenv("RUNCAST_DATA_DIR", str(tmp_path))
    link = Link()

    assert [link.call(lambda client: client.call("limits", {}), if_refused="") for _ in range(2)] == [None, None]
    assert caplog.text.count("jobs keep their own resources") == 1
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize(
    ("resources", "limits"),
    [
        ({"runtime": 2, "mem_mb": 10}, {"seconds": 120, "memoryBytes": 10_000_000}),
        ({"mem_mb": 1000, "mem_mb_per_cpu": 10, "_cores": 4}, {"memoryBytes": 40_000_000}),
        ({"runtime": "<TBD>", "mem_mb": 10, "tasks": 8}, {}),
    ],
)
def test_a_jobs_own_limits(resources, limits):
    assert limits_of(resources) == limits


@pytest.mark.parametrize(
    ("job", "ending"),
    [
        (Accounted(states=["TIMEOUT", "CANCELLED"]), {"status": "failed", "endReason": "timeout"}),
        (Accounted(states=["FAILED", "OUT_OF_MEMORY"]), {"status": "failed", "endReason": "memory"}),
        (Accounted(states=["CANCELLED"], peak_bytes=101), {"status": "failed", "endReason": "memory"}),
        (Accounted(states=["CANCELLED"], peak_bytes=50), {"status": "cancelled"}),
        (Accounted(states=["FAILED"], peak_bytes=50), {"status": "failed", "endReason": "error"}),
    ],
)
def test_why_a_slurm_job_ended(job, ending):
    assert job.ending({"memoryBytes": 100}) == ending


def test_the_resizers_decision_is_read_from_the_comment():
    marked = "rule_a runcast:reported,resize,own.seconds=600"
    assert resize_in(marked) is None
    assert resize_in(f"{marked},set.seconds=60,advice.seconds=60,advice.reason=Two%20runs.,advice.mode=on") == (
        {"seconds": 60, "reason": "Two runs.", "mode": "on"},
        {"seconds": 60},
    )
