import datetime

import jsonfix
import pydantic
import pytest

GUESTS = {"type": "object", "properties": {"guests": {"type": "integer"}}, "required": ["guests"]}


class Booking(pydantic.BaseModel):
    day: datetime.date
    guests: int

    @pydantic.field_validator("guests")
    @classmethod
    def is_even(cls, guests):
        if guests % 2:
            raise ValueError("tables are for two")
        return guests


def test_values_keep_their_order_and_big_integers():
    value = jsonfix.loads(f"{{z: {10**40 + 1}, a: [1.0, -0.5, None],}}")
    assert list(value.items()) == [("z", 10**40 + 1), ("a", [1.0, -0.5, None])]
    assert isinstance(value["a"][0], float)


def test_valid_json_is_handed_back():
    text = ' {"é": 1.50} '
    report = jsonfix.repair(text)
    assert report.text is text
    assert (report.certainty, report.ending, report.repairs, report.warnings) == ("exact", "complete", (), ())
    assert report.value is report.value
    assert jsonfix.loads("42") == 42


@pytest.mark.parametrize(
    ("text", "error", "keyword", "value"),
    [
        ('["a", "b', jsonfix.CutError, "allow_cut", ["a", "b"]),
        ('["a", "b"', jsonfix.CutError, "allow_cut", ["a", "b"]),
        ("[1, 25", jsonfix.CutError, "stopped", [1, 25]),
        ("[1, NaN]", jsonfix.GuessError, "allow_guess", [1, None]),
    ],
)
def test_a_cut_or_guessed_value_must_be_asked_for(text, error, keyword, value):
    with pytest.raises(error) as caught:
        jsonfix.loads(text)
    assert isinstance(caught.value, ValueError)
    assert caught.value.report.value == value
    assert jsonfix.loads(text, **{keyword: True}) == value


def test_prose_is_no_answer_whatever_is_allowed():
    with pytest.raises(jsonfix.NoAnswerError, match="ask the model again"):
        jsonfix.loads("I cannot help with that [1].", allow_cut=True, allow_guess=True)


def test_places_are_indices_of_the_str():
    text = "😀" * 40 + " {név: '😀', \"n\": [1,]}"
    found = [(repair.kind, text[repair.start : repair.end]) for repair in jsonfix.repair(text).repairs]
    assert found == [("prose", "😀" * 40), ("unquoted_key", "név"), ("quote_style", "'😀'"), ("trailing_comma", ",")]


def test_a_meant_backslash_is_kept_unless_escapes_are_literal():
    text = r'["é \frac{1}{2}", "C:\temp\report.txt", "one\ntwo"]'
    assert jsonfix.loads(text) == [r"é \frac{1}{2}", r"C:\temp\report.txt", "one\ntwo"]
    assert jsonfix.loads(text, latex=True) == jsonfix.loads(text)
    assert jsonfix.repair(text).certainty == "sure"
    literal = jsonfix.repair(text, literal_escapes=True)
    assert literal.text == text
    assert [text[warning.start : warning.end] for warning in literal.warnings] == [r"\frac", "\\", "\\"]


def test_bytes_that_are_not_utf_8_are_refused():
    parser = jsonfix.PushParser()
    parser.push(b'["caf\xe9"]')
    with pytest.raises(jsonfix.InputError, match="not UTF-8"):
        parser.finish()


def test_a_dict_schema_fits_and_refuses():
    assert jsonfix.loads("Booked: {Guests: '4'}", GUESTS) == {"guests": 4}
    with pytest.raises(jsonfix.MismatchError) as caught:
        jsonfix.loads('{"guests": "many"}', GUESTS)
    assert [violation.path for violation in caught.value.violations] == ["/guests"]
    with pytest.raises(jsonfix.CutError):
        jsonfix.loads('{"name": "Ma', GUESTS, allow_cut=True)
    with pytest.raises(jsonfix.MismatchError):
        jsonfix.loads("[1]", False)


def test_a_dict_that_is_changed_is_compiled_again():
    schema = {"type": "array"}
    assert jsonfix.loads("[1, 2]", schema) == [1, 2]
    schema["maxItems"] = 1
    with pytest.raises(jsonfix.MismatchError):
        jsonfix.loads("[1, 2]", schema)


def test_formats_are_checked_unless_turned_off():
    day = {"type": "string", "format": "date"}
    assert jsonfix.loads('"soon"', jsonfix.Schema(day, formats=False)) == "soon"
    with pytest.raises(jsonfix.MismatchError):
        jsonfix.loads('"soon"', day)


def test_a_model_is_returned_and_its_validators_count():
    booking = jsonfix.loads("{Day: '2026-03-14', guests: '4'}", Booking)
    assert booking == Booking(day=datetime.date(2026, 3, 14), guests=4)
    with pytest.raises(jsonfix.MismatchError, match="at /guests: .*tables are for two") as caught:
        jsonfix.loads("{day: '2026-03-14', guests: 3}", Booking)
    assert isinstance(caught.value.__cause__, pydantic.ValidationError)


@pytest.mark.parametrize("schema", [{"name": "string"}, {"type": 3}, {"enum": {1, 2}}, {"const": float("nan")}])
def test_a_schema_that_cannot_be_used_is_refused(schema):
    with pytest.raises(jsonfix.SchemaError):
        jsonfix.loads("{}", schema)


@pytest.mark.parametrize("schema", [int, "{}", list[Booking]])
def test_what_is_no_schema_is_refused(schema):
    with pytest.raises(TypeError, match="a dict or the class of a pydantic 2 model"):
        jsonfix.loads("{}", schema)


def test_the_push_parser_offers_items_and_the_value_so_far():
    parser = jsonfix.PushParser()
    assert parser.partial() is None
    assert parser.push('Here: {"birds": ["wr') == []
    assert parser.partial() == {"birds": ["wr"]}
    assert parser.push('en", "é'.encode()[:-1]) == [jsonfix.Item("/birds", 0, "wren")]
    parser.push("é".encode()[1:] + b'"')
    events, report = parser.finish(stopped=True)
    assert events == [jsonfix.Item("/birds", 1, "é")]
    assert (report.value, report.ending) == ({"birds": ["wren", "é"]}, "unclosed")
    with pytest.raises(jsonfix.InputError, match="has finished"):
        parser.push("]")


def test_a_draft_in_reasoning_is_taken_back():
    parser = jsonfix.PushParser()
    assert parser.push('["draft"] ') == [jsonfix.Item("", 0, "draft")]
    assert parser.push('</think> ["final"]') == [jsonfix.Restart(), jsonfix.Item("", 0, "final")]


def test_status_takes_indicators_and_reads_an_agents_output():
    assert jsonfix.status("Estado: LISTO", {"keys": ["estado"], "values": {"done": ["listo"]}}).status == "done"
    with pytest.raises(jsonfix.InputError, match="unknown field"):
        jsonfix.status("Done.", {"done": ["listo"]})
    found = jsonfix.status('{"type": "result", "subtype": "success", "result": "Two tests still fail."}')
    assert (found.status, found.basis, found.run.message) == ("failed", "inferred", "Two tests still fail.")


def test_a_model_may_have_an_infinite_default():
    class Bound(pydantic.BaseModel):
        most: float = float("inf")

    assert jsonfix.loads("{most: 3}", Bound).most == 3
