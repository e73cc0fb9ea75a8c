// The Rust tests' case files, which `cargo xtask packages` copies here with the manual's page.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import test from "node:test";

import * as core from "jsonfix";
import * as withSchema from "jsonfix/schema";

const read = (name) => readFileSync(new URL(name, import.meta.url), "utf8");
const cases = (name) => read(`cases/${name}`).trim().split("\n").map((line) => JSON.parse(line));

/** As JSON.parse reads the labels, which rounds big integers. */
const rounded = (value) => JSON.parse(JSON.stringify(value, (_, it) => (typeof it === "bigint" ? Number(it) : it)));

test("every repair case, whole and one UTF-16 unit at a time", () => {
  for (const { id, input, schema, expect, truncated = false } of cases("repair.jsonl")) {
    const [jsonfix, ...rest] = schema === undefined ? [core] : [withSchema, schema];
    if (expect === undefined) {
      assert.throws(() => jsonfix.repair(input, ...rest), { name: /^(NoAnswer|Mismatch|Cut)Error$/ }, id);
      continue;
    }
    const report = jsonfix.repair(input, ...rest);
    assert.deepEqual(rounded(report.value), rounded(expect), id);
    assert.equal(report.ending === "cut", truncated, id);
    assert.deepEqual(jsonfix.loads(input, ...rest, { allowCut: true, allowGuess: true }), report.value, id);

    const parser = new jsonfix.PushParser(...rest);
    for (const unit of input.split("")) parser.push(unit);
    assert.deepEqual(parser.finish().report.toJSON(), report.toJSON(), id);
  }
});

for (const name of ["completion.jsonl", "agent-messages.jsonl", "reports.jsonl"]) {
  test(`every case of ${name} is read rightly`, () => {
    for (const { input, expect } of cases(name)) {
      const { status, evidence } = core.status(input);
      assert.ok(expect === "not done" ? status !== "done" : status === expect, input);
      if (evidence) assert.equal(input.slice(evidence.start, evidence.end), evidence.text);
    }
  });
}

test("the examples in the manual print what it says", () => {
  const examples = [...read("javascript.md").matchAll(/```js\n(.*?)\n```\n\n```text\n(.*?)```/gs)];
  assert.ok(examples.length > 0);
  for (const [, input, printed] of examples) {
    const env = { PATH: process.env.PATH };
    assert.equal(execFileSync(process.execPath, ["--input-type=module"], { input, env, encoding: "utf8" }), printed);
  }
});
