"""OpenAI's Python package against two proxies: one before a scripted upstream, one before Ollama."""

import sys
import unittest
from typing import Literal

import openai
from openai.types.chat import ChatCompletionMessageParam
from pydantic import BaseModel

SCRIPTED, REAL = (openai.OpenAI(base_url=url, api_key="unused", max_retries=0) for url in sys.argv[1:3])
ASK: list[ChatCompletionMessageParam] = [{"role": "user", "content": "What is the mood of: I won!"}]


class Person(BaseModel):
    name: str
    age: int


class Place(BaseModel):
    city: str


class Mood(BaseModel):
    mood: Literal["glad", "sad"]


TOOLS = [openai.pydantic_function_tool(Place, name="get_weather")]


class Client(unittest.TestCase):
    def test_typed_parsing(self) -> None:
        raw = SCRIPTED.chat.completions.with_raw_response.parse(model="sloppy", messages=ASK, response_format=Person)
        self.assertEqual(raw.parse().choices[0].message.parsed, Person(name="Maria", age=41))
        self.assertEqual(raw.headers["x-ladder-rung"], "local_repair")

    def test_typed_streaming(self) -> None:
        with SCRIPTED.chat.completions.stream(model="sloppy", messages=ASK, response_format=Person) as stream:
            self.assertEqual(stream.get_final_completion().choices[0].message.parsed, Person(name="Maria", age=41))

    def test_plain_streaming(self) -> None:
        chunks = SCRIPTED.chat.completions.create(model="draft", messages=ASK, stream=True)
        self.assertEqual([chunk.choices[0].delta.content for chunk in chunks], ["", "Hello", " there.", None])

    def test_tools(self) -> None:
        with SCRIPTED.chat.completions.stream(model="caller", messages=ASK, tools=TOOLS) as stream:
            (call,) = stream.get_final_completion().choices[0].message.tool_calls or []
        self.assertEqual(call.function.parsed_arguments, Place(city="Lisbon"))
        made: ChatCompletionMessageParam = {
            "role": "assistant",
            "tool_calls": [{"id": call.id, "type": "function", "function": {"name": "get_weather", "arguments": "{}"}}],
        }
        result: ChatCompletionMessageParam = {"role": "tool", "tool_call_id": call.id, "content": "19"}
        reply = SCRIPTED.chat.completions.create(model="caller", messages=[*ASK, made, result], tools=TOOLS)
        self.assertEqual(reply.choices[0].message.content, "It is mild.")

    def test_errors(self) -> None:
        with self.assertRaises(openai.NotFoundError):
            SCRIPTED.chat.completions.create(model="missing", messages=ASK)
        with self.assertRaises(openai.InternalServerError) as invalid:
            SCRIPTED.chat.completions.parse(model="talker", messages=ASK, response_format=Person)
        self.assertEqual(invalid.exception.code, "no_valid_answer")
        with self.assertRaises(openai.APIError):
            list(SCRIPTED.chat.completions.create(model="breaker", messages=ASK, stream=True))

    def test_with_a_real_model(self) -> None:
        self.assertIn("draft", [model.id for model in REAL.models.list()])
        reply = REAL.chat.completions.parse(model="draft", messages=ASK, response_format=Mood, max_tokens=60)
        self.assertIsInstance(reply.choices[0].message.parsed, Mood)

    # It comes last, since the proxy remembers the limit.
    def test_with_a_spent_limit(self) -> None:
        with self.assertRaises(openai.RateLimitError):
            SCRIPTED.chat.completions.create(model="limited", messages=ASK)


unittest.main(argv=sys.argv[:1])
