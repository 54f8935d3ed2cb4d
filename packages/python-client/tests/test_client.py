"""What is particular to Python. The behaviour that both clients share is in test_vectors.py."""

import json
import socket
import threading
import time
from contextlib import suppress
from datetime import datetime, timezone
from decimal import Decimal

import pytest
from runcast import Client, DeadlineError, UnavailableError
from runcast._encoding import encode


def test_encodes_what_schedulers_hold():
    started = datetime(2026, 3, 1, 10, tzinfo=timezone.utc)
    document = {"startedAt": started, "inputs": {"a": float("nan"), "b": Decimal("1.5"), "c": True}, "p": (1,)}
    assert json.loads(encode(document)) == {
        "startedAt": "2026-03-01T10:00:00+00:00",
        "inputs": {"a": None, "b": 1.5, "c": True},
        "p": [1],
    }


def test_the_deadline_holds_against_a_server_that_trickles():
    def trickle(listener):
        connection, _ = listener.accept()
        with connection, suppress(OSError):
            for byte in b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nX: " + b"x" * 50 + b"\r\n\r\n{}":
                connection.send(bytes([byte]))
                time.sleep(0.05)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, args=[listener], daemon=True).start()
        client = Client(http=f"http://127.0.0.1:{listener.getsockname()[1]}")
        with pytest.raises(DeadlineError):
            client.predict({"task": "align"}, timeout_seconds=0.3)


def test_discovery_names_the_missing_file(tmp_path):
    with pytest.raises(UnavailableError, match=r"endpoints\.json does not exist"):
        Client.discover(tmp_path)


def test_discovery_looks_in_the_data_folder_that_commands_use(tmp_path, monkeypatch):
    monkeypatch.delenv("RUNCAST_URL", raising=False)
    monkeypatch.setenv("RUNCAST_DATA_DIR", str(tmp_path / "elsewhere"))
    with pytest.raises(UnavailableError, match="elsewhere"):
        Client.discover()


@pytest.mark.parametrize(
    "options", [{"http": "http://u:hunter2@localhost"}, {"http": "http://localhost", "token": "hunter2\n"}]
)
def test_a_bad_address_or_token_is_not_quoted(options):
    with pytest.raises(ValueError) as refusal:
        Client(**options)
    assert "hunter2" not in str(refusal.value)
