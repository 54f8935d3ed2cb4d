"""The vectors that the TypeScript client passes too. `npm test` starts the servers and runs this file."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from runcast import Client, DeadlineError, RefusedError, UnavailableError

VECTORS = Path(__file__).parents[3] / "test/clients/vectors.json"
CALLS = json.loads(VECTORS.read_text(encoding="utf-8").replace("$client", "python"))["calls"]
CASES = [
    pytest.param(call, transport, id=f"{transport}: {call['name']}")
    for transport in ("http", "redis")
    for call in CALLS
    if call.get("only", transport) == transport
]
FAILURES = {"refused": RefusedError, "deadline": DeadlineError, "unavailable": UnavailableError}
METHODS = {"predictMany": "predict_many", "predictSeconds": "predict_seconds"}


def client_for(transport, situation="running"):
    endpoints = json.loads(os.environ["RUNCAST_TEST_SITUATIONS"])[situation]
    return Client(**{transport: endpoints[transport]}, token=endpoints["token"], timeout_seconds=30)


def listed_part(actual, expected):
    if isinstance(expected, dict):
        return {name: listed_part(actual[name], member) for name, member in expected.items()}
    if isinstance(expected, list):
        return [listed_part(*pair) for pair in zip(actual, expected, strict=True)]
    return round(actual, 6) if isinstance(actual, float) else actual


@pytest.mark.parametrize(("call", "transport"), CASES)
def test_vector(call, transport):
    options = {**call.get("options", {}), "timeout_seconds": call.get("timeoutMs", 30_000) / 1000}
    with client_for(transport, call.get("situation", "running")) as client:
        method = getattr(client, METHODS.get(call["operation"], call["operation"]))
        if "failure" in call:
            with pytest.raises(FAILURES[call["failure"]], match=call["message"]):
                method(call["input"], **options)
        else:
            assert listed_part(method(call["input"], **options), call["result"]) == call["result"]


@pytest.mark.parametrize("transport", ["http", "redis"])
def test_threads_get_their_own_answers(transport):
    ids = [str(number) for number in range(100)]
    with client_for(transport) as client, ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda id: client.predict({"id": id, "task": "any"})["id"], ids)) == ids
