"""The Rust tests' case files, which `cargo xtask packages` copies here with the manual's page."""

import doctest
import json
import re
from pathlib import Path

import jsonfix
import pytest

HERE = Path(__file__).parent


def cases(name):
    return [json.loads(line) for line in (HERE / "cases" / name).read_bytes().splitlines()]


def same(value, expected):
    """Equal as JSON, where true is not 1."""
    if isinstance(value, dict) and isinstance(expected, dict):
        return value.keys() == expected.keys() and all(same(value[key], expected[key]) for key in value)
    if isinstance(value, list) and isinstance(expected, list):
        return len(value) == len(expected) and all(map(same, value, expected))
    return value == expected and isinstance(value, bool) == isinstance(expected, bool)


@pytest.mark.parametrize("case", cases("repair.jsonl"), ids=lambda case: case["id"])
def test_a_repair_case(case):
    text = case["input"]
    schema = case.get("schema")
    if "expect" not in case:
        with pytest.raises((jsonfix.NoAnswerError, jsonfix.MismatchError, jsonfix.CutError)):
            jsonfix.repair(text, schema)
        return
    report = jsonfix.repair(text, schema)
    assert same(report.value, case["expect"])
    assert (report.ending == "cut") == case.get("truncated", False)
    assert same(jsonfix.loads(text, schema, allow_cut=True, allow_guess=True), case["expect"])

    parser = jsonfix.PushParser(schema)
    for character in text:
        parser.push(character)
    assert parser.finish()[1] == report


@pytest.mark.parametrize("name", ["completion.jsonl", "agent-messages.jsonl", "reports.jsonl"])
def test_every_status_case_is_read_rightly(name):
    for case in cases(name):
        found = jsonfix.status(case["input"])
        assert found.status != "done" if case["expect"] == "not done" else found.status == case["expect"], case
        if found.evidence:
            assert case["input"][found.evidence.start : found.evidence.end] == found.evidence.text


def test_the_examples_in_the_manual_print_what_it_says():
    sessions = re.findall(r"```pycon\n(.*?)```", (HERE / "python.md").read_text(encoding="utf-8"), re.DOTALL)
    examples = doctest.DocTestParser().get_doctest("\n".join(sessions), {}, "python.md", None, 0)
    results = doctest.DocTestRunner().run(examples)
    assert results.attempted > 0
    assert results.failed == 0
    assert doctest.testmod(jsonfix).failed == 0
