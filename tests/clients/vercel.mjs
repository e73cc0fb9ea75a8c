// The Vercel AI SDK, on its defaults, against a proxy before a scripted upstream.

import assert from "node:assert/strict";
import process from "node:process";
import { test } from "node:test";

import { createOpenAI } from "@ai-sdk/openai";
import { generateObject, generateText, stepCountIs, streamObject, streamText, tool } from "ai";
import { z } from "zod";

const openai = createOpenAI({ baseURL: process.argv[2], apiKey: "unused" });
const schema = z.object({ name: z.string(), age: z.number() });
const maria = { name: "Maria", age: 41 };
const tools = {
  get_weather: tool({ inputSchema: z.object({ city: z.string() }), execute: ({ city }) => `19 degrees in ${city}` }),
};

test("typed output", async () => {
  assert.deepEqual((await generateObject({ model: openai("sloppy"), schema, prompt: "Who?" })).object, maria);
});

test("a tool loop, whole and streamed", async () => {
  const loop = { model: openai("caller"), tools, prompt: "Weather?", stopWhen: stepCountIs(3) };
  assert.equal((await generateText(loop)).text, "It is mild.");
  assert.equal(await streamText(loop).text, "It is mild.");
});

test("an object that grows", async () => {
  const headers = { "x-ladder-stream": "eager" };
  const result = streamObject({ model: openai("dripper"), schema, prompt: "Who?", headers });
  const names = [];
  for await (const person of result.partialObjectStream) names.push(person.name);
  assert.ok(names.includes("Mar"));
  assert.deepEqual(await result.object, maria);
});

test("a broken stream", async () => {
  const kinds = [];
  const result = streamText({ model: openai("breaker"), prompt: "Hello?", onError: () => {} });
  for await (const part of result.fullStream) kinds.push(part.type);
  assert.ok(kinds.includes("error"));
});
