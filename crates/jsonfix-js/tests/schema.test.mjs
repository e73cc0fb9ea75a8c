import assert from "node:assert/strict";
import test from "node:test";

import { CutError, loads, MismatchError, PushParser, repair, Schema, SchemaError } from "jsonfix/schema";

const GUESTS = { type: "object", properties: { guests: { type: "integer" } }, required: ["guests"] };

test("a schema fits and refuses", () => {
  assert.deepEqual(loads("Booked: {Guests: '4'}", GUESTS), { guests: 4 });
  const isMismatch = (error) => error instanceof MismatchError && error.violations[0].path === "/guests";
  assert.throws(() => loads('{"guests": "many"}', GUESTS), isMismatch);
  assert.throws(() => loads('{"name": "Ma', GUESTS, { allowCut: true }), CutError);
});

test("formats are checked unless turned off", () => {
  const day = { type: "string", format: "date" };
  assert.equal(loads('"soon"', new Schema(day, { formats: false })), "soon");
  assert.throws(() => loads('"soon"', day), MismatchError);
});

test("what is not a usable JSON Schema is refused", () => {
  const cycle = { type: "array" };
  cycle.items = cycle;
  const validators = [Object.assign(Object.create({}), { type: "object" }), { type: "object", "~standard": {} }];
  for (const schema of [undefined, "{}", [], { name: "string" }, { type: 3 }, cycle, ...validators]) {
    assert.throws(() => loads("{}", schema), SchemaError);
  }
});

test("a schema and a parser outlive many other schemas", () => {
  const schema = new Schema(GUESTS);
  const parser = new PushParser(schema);
  for (let number = 0; number < 300; number++) assert.deepEqual(loads(`[${number}]`, { const: [number] }), [number]);
  parser.push("{guests: '4'}");
  assert.deepEqual(parser.finish().report.value, { guests: 4 });
  assert.deepEqual(loads("{guests: '5'}", schema), { guests: 5 });
});

test("the deepest value allowed does not overflow the stack", () => {
  const tree = { anyOf: [{ type: "integer" }, { type: "array", items: { $ref: "#" } }] };
  const nested = (depth, leaf) => "[".repeat(depth) + leaf + "]".repeat(depth);
  assert.throws(() => repair(nested(256, '"1"'), tree, { maxDepth: 256 }), MismatchError);
  assert.throws(() => repair(nested(127, '"one"'), tree), MismatchError);
  assert.equal(repair(nested(127, '"1"'), tree).certainty, "sure");
});
