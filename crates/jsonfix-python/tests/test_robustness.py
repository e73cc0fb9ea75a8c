"""Bad input, threads and other processes."""

import multiprocessing
import pickle
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import jsonfix
import pydantic
import pytest


class Point(pydantic.BaseModel):
    x: int


def push(text):
    parser = jsonfix.PushParser()
    parser.push(text)
    return parser.finish()


READERS = [jsonfix.loads, jsonfix.repair, push]


@pytest.mark.parametrize("read", [*READERS, jsonfix.status])
def test_bad_text_is_an_ordinary_exception(read):
    with pytest.raises(jsonfix.InputError, match="lone surrogate"):
        read('["\ud83d"]')
    with pytest.raises(jsonfix.LimitError):
        read(" " * (65 << 20))
    with pytest.raises(TypeError):
        read(None)


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("text", ["[" * 100_000, "[" * 100_000 + "]" * 100_000], ids=["open", "valid"])
def test_deep_nesting_is_an_ordinary_exception(read, text):
    with pytest.raises(jsonfix.LimitError, match="max_depth"):
        read(text)


def test_deep_fields_of_a_status_are_an_ordinary_exception():
    with pytest.raises(jsonfix.LimitError):
        jsonfix.status("[" * 1_000_000 + "]" * 1_000_000)


def test_the_deepest_values_allowed_meet_a_schema_on_a_small_stack():
    tree = {"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#"}}]}
    outcomes = []

    def fit():
        for depth, leaf in [(127, "1"), (127, '"1"'), (127, '"one"'), (256, '"1"')]:
            try:
                outcomes.append(jsonfix.repair("[" * depth + leaf + "]" * depth, tree, max_depth=256).certainty)
            except jsonfix.MismatchError:
                outcomes.append("mismatch")

    # The size that macOS gives to threads.
    previous = threading.stack_size(512 << 10)
    thread = threading.Thread(target=fit)
    thread.start()
    threading.stack_size(previous)
    thread.join()
    assert outcomes == ["exact", "sure", "mismatch", "mismatch"]
    with pytest.raises(jsonfix.InputError, match="256 or less"):
        jsonfix.loads("[]", max_depth=257)


def test_an_escaped_lone_surrogate_is_read_as_json_reads_it():
    assert jsonfix.loads(r'["\ud83d"]') == ["\ud83d"]


@pytest.mark.skipif(not hasattr(sys, "get_int_max_str_digits"), reason="this Python has no such limit")
def test_an_integer_over_pythons_limit_names_the_remedy():
    with pytest.raises(jsonfix.LimitError, match="set_int_max_str_digits"):
        jsonfix.loads("[" + "7" * 5000 + "]")


def test_other_threads_run_during_a_large_repair():
    text = "[" + "{a: 'b'}," * 500_000 + "]"
    reports = []
    thread = threading.Thread(target=lambda: reports.append(jsonfix.repair(text)))
    previous = sys.getswitchinterval()
    # Now this thread gets the GIL back only if the other gives it up, or ends.
    sys.setswitchinterval(1000)
    try:
        thread.start()
        was_still_working = not reports
        thread.join()
    finally:
        sys.setswitchinterval(previous)
    assert was_still_working
    assert reports[0].ending == "complete"


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_results_errors_and_schemas_pickle(protocol):
    def copy(value):
        return pickle.loads(pickle.dumps(value, protocol))

    report = jsonfix.repair("é {a: 1,}")
    assert copy(copy(report)) == report
    assert (copy(report).value, copy(report).repairs) == ({"a": 1}, report.repairs)
    for value in [jsonfix.status("Status: done"), push("[1, 2")]:
        assert copy(value) == value

    assert jsonfix.loads("{x: '1'}", copy(jsonfix.Schema(Point))) == Point(x=1)
    assert jsonfix.loads('"soon"', copy(jsonfix.Schema({"format": "date"}, formats=False))) == "soon"

    for text, schema in [("", None), ('["a', None), ("[NaN, 1]", None), ('{"x": "y"}', Point)]:
        with pytest.raises(jsonfix.JsonFixError) as caught:
            jsonfix.loads(text, schema)
        error = caught.value
        assert (type(copy(error)), copy(error).args, vars(copy(error))) == (type(error), error.args, vars(error))


def test_it_works_in_a_pool_of_processes():
    schema = jsonfix.Schema({"type": "array", "items": {"type": "integer"}})
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(jsonfix.repair, "['1',]", schema).result().value == [1]
        error = pool.submit(partial(jsonfix.loads, schema=schema), "[1, 2,").exception()
    assert isinstance(error, jsonfix.CutError)
    assert error.report.text == "[1, 2]"
