import assert from "node:assert/strict";
import { createRequire } from "node:module";
import test from "node:test";

import { CutError, GuessError, InputError, LimitError, loads, NoAnswerError, PushParser, repair, status } from "jsonfix";

function push(text) {
  const parser = new PushParser();
  parser.push(text);
  return parser.finish();
}

test("require gives the very same package", () => {
  const require = createRequire(import.meta.url);
  assert.equal(require("jsonfix").loads, loads);
  assert.equal(require("jsonfix/schema").CutError, CutError);
});

test("an integer that a number would round is a bigint", () => {
  const text = String.raw`{a: [-9007199254740993, 9007199254740991, 0.12345678901234567], s: "\" 12345678901234567890"}`;
  const a = [-9007199254740993n, 9007199254740991, 0.12345678901234566];
  assert.deepEqual(loads(text), { a, s: '" 12345678901234567890' });
  assert.equal(loads("12345678901234567890"), 12345678901234567890n);
});

test("a key named __proto__ is data", () => {
  const value = loads('{"__proto__": {"n": 12345678901234567890},}');
  assert.deepEqual(Object.entries(value), [["__proto__", { n: 12345678901234567890n }]]);
  assert.equal({}.n, undefined);
});

test("valid JSON is unchanged", () => {
  const text = ' {"é": 1.50} ';
  assert.deepEqual(repair(text).toJSON(), { text, certainty: "exact", ending: "complete", repairs: [], warnings: [] });
});

test("a cut or guessed value must be asked for", () => {
  for (const [text, kind, option, value] of [
    ['["a", "b', CutError, "allowCut", ["a", "b"]],
    ['["a", "b"', CutError, "allowCut", ["a", "b"]],
    ['["a", "b"', CutError, "stopped", ["a", "b"]],
    ["[1, NaN]", GuessError, "allowGuess", [1, null]],
  ]) {
    const isRefusal = (error) => error instanceof kind && error.report.text === repair(text).text;
    assert.throws(() => loads(text), isRefusal);
    assert.throws(() => loads(text), { message: new RegExp(`${option}: true`) });
    assert.deepEqual(loads(text, { [option]: true }), value);
  }
  assert.throws(() => loads("I cannot help with that [1].", { allowCut: true, allowGuess: true }), NoAnswerError);
});

test("places are indices of the string", () => {
  const text = `\ufeff${"😀".repeat(40)} {név: '😀', "n": [1,]}`;
  const found = repair(text).repairs.map(({ kind, start, end }) => [kind, text.slice(start, end)]);
  assert.deepEqual(found.slice(-3), [["unquoted_key", "név"], ["quote_style", "'😀'"], ["trailing_comma", ","]]);
});

test("a value that needs no change is cut from the caller's own string", () => {
  assert.equal(repair('😀 é:\n```json\n{"a": "😀"}\n```').text, '{"a": "😀"}');
});

test("a meant backslash is kept, unless escapes are literal", () => {
  const text = String.raw`["😀 \frac{1}{2}", "one\ntwo"]`;
  assert.deepEqual(loads(text), ["😀 \\frac{1}{2}", "one\ntwo"]);
  assert.deepEqual(loads(text, { latex: true }), loads(text));
  const literal = repair(text, { literalEscapes: true });
  assert.equal(literal.text, text);
  assert.deepEqual(literal.warnings.map(({ start, end }) => text.slice(start, end)), ["\\frac"]);
});

test("an option that is unknown or of the wrong type is refused", () => {
  assert.throws(() => loads("[]", { type: "object" }), { name: "InputError", message: /jsonfix\/schema/ });
  for (const options of [{ allowCut: "no" }, { maxBytes: -1 }, { maxBytes: 2 ** 32 }, { maxDepth: 257 }]) {
    assert.throws(() => loads("[]", options), InputError);
  }
  assert.throws(() => new PushParser({ maxDepth: 257 }), InputError);
});

test("bad text is an ordinary error, and the module goes on working", () => {
  for (const read of [loads, repair, push, status]) {
    for (const text of ['["\ud83d"]', '["a"] \ud83d']) {
      assert.throws(() => read(text), { name: "InputError", message: /lone surrogate/ });
    }
    assert.throws(() => read(" ".repeat(65 << 20)), LimitError);
    assert.throws(() => read(null), TypeError);
  }
  for (const read of [loads, repair, push]) {
    assert.throws(() => read("[".repeat(100_000)), { name: "LimitError", message: /maxDepth/ });
  }
  assert.equal(status("[".repeat(100_000) + "]".repeat(100_000)).status, "unknown");
  assert.throws(() => loads("[1, 2] 😀", { maxBytes: 7 }), LimitError);
  assert.deepEqual(loads("[1, 2]", { maxBytes: 6 }), [1, 2]);
});

test("the push parser offers items and the value so far", () => {
  const parser = new PushParser();
  assert.equal(parser.partial(), undefined);
  assert.deepEqual(parser.push('Here: {"birds": ["wr'), []);
  assert.deepEqual(parser.partial(), { birds: ["wr"] });
  const bytes = new TextEncoder().encode('en", "é"');
  assert.deepEqual(parser.push(bytes.slice(0, -2)), [{ type: "item", path: "/birds", index: 0, value: "wren" }]);
  parser.push(bytes.slice(-2));
  const { events, report } = parser.finish({ stopped: true });
  assert.deepEqual(events, [{ type: "item", path: "/birds", index: 1, value: "é" }]);
  assert.deepEqual([report.value, report.ending], [{ birds: ["wren", "é"] }, "unclosed"]);
  assert.throws(() => parser.push("]"), { name: "InputError", message: /has finished/ });
});

test("a draft in reasoning is taken back", () => {
  const parser = new PushParser();
  parser.push('["draft"] ');
  assert.deepEqual(parser.push('</think> ["final"]').map((event) => event.type), ["restart", "item"]);
});

test("status takes indicators, and reads an agent's output", () => {
  assert.equal(status("Estado: LISTO", { keys: ["estado"], values: { done: ["listo"] } }).status, "done");
  assert.throws(() => status("Done.", { done: ["listo"] }), InputError);
  const found = status('{"type": "result", "subtype": "success", "result": "Two tests still fail."}');
  assert.deepEqual([found.status, found.run.isEnded, found.obstacle], ["failed", true, null]);
});
