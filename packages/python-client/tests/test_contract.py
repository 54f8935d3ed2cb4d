"""The typed dictionaries are written by hand, so they are held to the generated schemas."""

import json
from pathlib import Path
from typing import get_type_hints, is_typeddict

import pytest
from runcast import Event, Prediction, Request, planning

SCHEMAS = Path(__file__).parents[3] / "docs/generated"


def fields_of_type(typed):
    hints = get_type_hints(typed).items()
    return {name: fields_of_type(hint) if is_typeddict(hint) else None for name, hint in hints}, typed.__required_keys__


def fields_of_schema(schema):
    members = schema["properties"].items()
    fields = {name: fields_of_schema(member) if "properties" in member else None for name, member in members}
    return fields, set(schema.get("required", []))


@pytest.mark.parametrize("typed", [Event, Request, Prediction])
def test_fields_match_the_schema(typed):
    schema = json.loads((SCHEMAS / f"{typed.__name__.lower()}.schema.json").read_text(encoding="utf-8"))
    assert fields_of_type(typed) == fields_of_schema(schema)


@pytest.mark.parametrize(
    ("route", "takes", "gives"),
    [
        ("limits", planning.LimitsRequest, planning.LimitAdvice),
        ("machines", planning.MachinesRequest, planning.MachineChoice),
        ("forecast", planning.ForecastRequest, planning.WorkflowForecast),
        ("overruns", planning.OverrunsRequest, planning.Overruns),
    ],
)
def test_planning_fields_match_the_api_description(route, takes, gives):
    operation = json.loads((SCHEMAS / "openapi.json").read_text(encoding="utf-8"))["paths"][f"/v1/{route}"]["post"]
    for typed, body in [(takes, operation["requestBody"]), (gives, operation["responses"]["200"])]:
        schema = body["content"]["application/json"]["schema"]
        assert fields_of_type(typed) == fields_of_schema(schema.get("anyOf", [schema])[0])
