"""Other Python SDKs, on their defaults, against two proxies: one before a scripted upstream, one before Ollama."""

import os
import sys
import unittest
from typing import Literal

import agents
import anthropic
import instructor
import openai
import pydantic_ai
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

SCRIPTED, REAL = sys.argv[1:3]
os.environ.update(OPENAI_BASE_URL=SCRIPTED, ANTHROPIC_BASE_URL=SCRIPTED.removesuffix("/v1"))
os.environ.update(OPENAI_API_KEY="unused", ANTHROPIC_API_KEY="unused")
agents.set_tracing_disabled(True)


class Person(BaseModel):
    name: str
    age: int


class Mood(BaseModel):
    mood: Literal["glad", "sad"]


MARIA = Person(name="Maria", age=41)


def get_weather(city: str) -> str:
    """Gives the weather in a city."""
    return f"19 degrees in {city}"


class Responses(unittest.TestCase):
    client = openai.OpenAI(_strict_response_validation=True)

    def test_typed_output(self) -> None:
        self.assertEqual(
            self.client.responses.parse(model="sloppy", input="Who?", text_format=Person).output_parsed, MARIA
        )

    def test_tool_loop(self) -> None:
        parameters: dict[str, object] = {"type": "object", "properties": {"city": {"type": "string"}}}
        tools: list[openai.types.responses.ToolParam] = [
            {"type": "function", "name": "get_weather", "parameters": parameters, "strict": False}
        ]
        with self.client.responses.stream(model="caller", input="Weather?", tools=tools) as stream:
            call = stream.get_final_response().output[-1]
        assert call.type == "function_call"
        history: openai.types.responses.ResponseInputParam = [
            {"role": "user", "content": "Weather?"},
            {"type": "function_call", "call_id": call.call_id, "name": call.name, "arguments": call.arguments},
            {"type": "function_call_output", "call_id": call.call_id, "output": get_weather("Lisbon")},
        ]
        self.assertEqual(
            self.client.responses.create(model="caller", input=history, tools=tools).output_text, "It is mild."
        )

    def test_stream(self) -> None:
        events = self.client.responses.create(model="talker", input="Hello?", stream=True)
        self.assertEqual(
            [event.delta for event in events if event.type == "response.output_text.delta"], ["Hello", " there."]
        )
        with self.assertRaises(openai.APIError):
            list(self.client.responses.create(model="breaker", input="Hello?", stream=True))

    def test_embeddings(self) -> None:
        self.assertEqual(openai.OpenAI().embeddings.create(model="vectors", input="Hello").data[0].embedding, [0.5])


# These two SDKs share one HTTP client, which cannot outlive an event loop, so each has a single test.
class Agents(unittest.IsolatedAsyncioTestCase):
    async def test_typed_output_tool_loop_and_stream(self) -> None:
        result = await agents.Runner.run(agents.Agent(name="a", model="sloppy", output_type=Person), "Who?")
        self.assertEqual(result.final_output, MARIA)

        agent = agents.Agent(name="a", model="caller", tools=[agents.function_tool(get_weather)])
        self.assertEqual((await agents.Runner.run(agent, "Weather?")).final_output, "It is mild.")

        streamed = agents.Runner.run_streamed(agent, "Weather?")
        async for _ in streamed.stream_events():
            pass
        self.assertEqual(streamed.final_output, "It is mild.")


class PydanticAi(unittest.IsolatedAsyncioTestCase):
    async def test_typed_output_tool_loop_and_stream(self) -> None:
        self.assertEqual((await pydantic_ai.Agent("openai:sloppy", output_type=Person).run("Who?")).output, MARIA)

        result = await pydantic_ai.Agent("openai:caller", tools=[get_weather]).run("Weather?")
        self.assertEqual(result.output, "It is mild.")

        async with pydantic_ai.Agent("openai:talker").run_stream("Hello?") as streamed:
            self.assertEqual(await streamed.get_output(), "Hello there.")


class Place(BaseModel):
    city: str


class Instructor(unittest.TestCase):
    def test_typed_output(self) -> None:
        client = instructor.from_openai(openai.OpenAI())
        person = client.create(model="sloppy", response_model=Person, messages=[{"role": "user", "content": "Who?"}])
        self.assertEqual(person.model_dump(), MARIA.model_dump())

    def test_a_call_in_the_text(self) -> None:
        client = instructor.from_openai(openai.OpenAI())
        place = client.create(model="caller", response_model=Place, messages=[{"role": "user", "content": "Where?"}])
        self.assertEqual(place.city, "Lisbon")

    def test_stream(self) -> None:
        client = instructor.from_openai(openai.OpenAI(default_headers={"x-ladder-stream": "eager"}))
        stream = client.create_partial(
            model="dripper", response_model=Person, messages=[{"role": "user", "content": "Who?"}]
        )
        people = [(person.name, person.age) for person in stream]
        self.assertIn(("Mar", None), people)
        self.assertEqual(people[-1], ("Maria", 41))

    def test_with_a_real_model(self) -> None:
        client = instructor.from_openai(openai.OpenAI(base_url=REAL))
        for text in ["I won!", "I lost my keys.", "What a lovely day."]:
            mood = client.create(
                model="draft", response_model=Mood, messages=[{"role": "user", "content": f"The mood of: {text}"}]
            )
            self.assertIsInstance(mood, Mood)


class LangChain(unittest.TestCase):
    def test_typed_output(self) -> None:
        self.assertEqual(ChatOpenAI(model="sloppy").with_structured_output(Person).invoke("Who?"), MARIA)

    def test_tool_loop(self) -> None:
        weather = tool(get_weather)
        model = ChatOpenAI(model="caller").bind_tools([weather])
        history: list[BaseMessage] = [HumanMessage("Weather?")]
        turn = model.invoke(history)
        self.assertEqual(model.invoke([*history, turn, weather.invoke(turn.tool_calls[0])]).content, "It is mild.")

    def test_stream(self) -> None:
        self.assertEqual(
            [chunk.text for chunk in ChatOpenAI(model="talker").stream("Hello?") if chunk.text], ["Hello", " there."]
        )


class Anthropic(unittest.TestCase):
    client = anthropic.Anthropic(_strict_response_validation=True)
    ask: tuple[anthropic.types.MessageParam] = ({"role": "user", "content": "Well?"},)

    def test_typed_output(self) -> None:
        reply = self.client.messages.parse(model="sloppy", max_tokens=99, messages=self.ask, output_format=Person)
        self.assertEqual(reply.parsed_output, MARIA)
        self.assertGreater(self.client.messages.count_tokens(model="sloppy", messages=self.ask).input_tokens, 0)

    def test_tool_loop(self) -> None:
        tools = [anthropic.beta_tool(get_weather)]
        runner = self.client.beta.messages.tool_runner(
            model="caller", max_tokens=99, messages=[{"role": "user", "content": "Weather?"}], tools=tools, stream=True
        )
        (block,) = runner.until_done().content
        self.assertEqual(block.type == "text" and block.text, "It is mild.")

    def test_stream(self) -> None:
        with self.client.messages.stream(model="talker", max_tokens=99, messages=self.ask) as stream:
            self.assertEqual(list(stream.text_stream), ["Hello", " there."])
        with self.assertRaises(anthropic.APIError):
            list(self.client.messages.create(model="breaker", max_tokens=99, messages=self.ask, stream=True))


unittest.main(argv=sys.argv[:1])
