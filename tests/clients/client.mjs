// OpenAI's Node package against two proxies: one before a scripted upstream, one before Ollama.

import assert from "node:assert/strict";
import { argv } from "node:process";
import { test } from "node:test";

import OpenAI from "openai";
import { zodFunction, zodResponseFormat } from "openai/helpers/zod";
import { z } from "zod";

const [scripted, real] = argv.slice(2).map((baseURL) => new OpenAI({ baseURL, apiKey: "unused", maxRetries: 0 }));
const chat = scripted.chat.completions;
/** @type {OpenAI.ChatCompletionMessageParam[]} */
const messages = [{ role: "user", content: "What is the mood of: I won!" }];
const person = zodResponseFormat(z.object({ name: z.string(), age: z.number() }), "person");

test("typed parsing, streamed and not", async () => {
  const request = { model: "sloppy", messages, response_format: person };
  for (const reply of [await chat.parse(request), await chat.stream(request).finalChatCompletion()]) {
    assert.deepEqual(reply.choices[0].message.parsed, { name: "Maria", age: 41 });
  }
});

test("plain streaming", async () => {
  assert.equal(await chat.stream({ model: "draft", messages }).finalContent(), "Hello there.");
});

test("the client's own tool loop", async () => {
  /** @type {string[]} */
  const cities = [];
  const parameters = z.object({ city: z.string() });
  const tool = zodFunction({ name: "get_weather", parameters, function: ({ city }) => cities.push(city) });
  const content = await chat.runTools({ model: "caller", messages, tools: [tool], stream: true }).finalContent();
  assert.deepEqual([content, cities], ["It is mild.", ["Lisbon"]]);
});

test("errors", async () => {
  await assert.rejects(chat.create({ model: "missing", messages }), OpenAI.NotFoundError);
  await assert.rejects(chat.parse({ model: "talker", messages, response_format: person }), { code: "no_valid_answer" });
  await assert.rejects(chat.stream({ model: "breaker", messages }).finalContent(), OpenAI.APIError);
  await assert.rejects(chat.create({ model: "limited", messages }), OpenAI.RateLimitError);
});

test("a real model", async () => {
  const reply = await real.chat.completions.stream({ model: "draft", messages, max_tokens: 10 }).finalChatCompletion();
  assert.ok(reply.choices[0].message.content && reply.usage?.completion_tokens);
});
