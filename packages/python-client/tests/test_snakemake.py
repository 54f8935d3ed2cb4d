"""What needs neither Snakemake nor a running system. The rest is in test/engines."""

from runcast.snakemake import advised


def test_a_broken_endpoints_file_leaves_the_rules_own_resources_and_shows_nothing_of_it(tmp_path, monkeypatch, capsys):
    (tmp_path / "endpoints.json").write_text('{"token": "hunter2"')
    monkeypatch.delenv("RUNCAST_URL", raising=False)
    monkeypatch.setenv("RUNCAST_DATA_DIR", str(tmp_path))
    resources = advised(runtime=60, mem_mb=4000)
    job = {"wildcards": {"sample": "liver"}, "input": [], "threads": 1, "attempt": 1, "rulename": "align"}

    assert {name: evaluate(**job) for name, evaluate in resources.items()} == {"runtime": 60, "mem_mb": 4000}
    printed = capsys.readouterr().err
    assert printed.count("jobs keep their own resources") == 1
    assert "hunter2" not in printed
