// `jsonfix/schema`: the same functions, with a JSON Schema. It loads a larger module in place of the other.

import type { Completion, Indicators } from "./completion.js";
import type { Value } from "./decode.js";
import { Engine } from "./engine.js";
import { SchemaError, translating } from "./errors.js";
import { checkOptions, type LoadsOptions, type ParserOptions, type RepairOptions } from "./options.js";
import { BasePushParser } from "./push.js";
import type { Report } from "./report.js";
import * as wasm from "../wasm/schema.js";

export * from "./common.js";

/** A JSON Schema as plain data. It may be wrapped in a `response_format` or a tool's definition. */
export type JsonSchema = object | boolean;

const engine = new Engine(wasm);

/** Compiling takes far longer than a repair, and most programs pass the same few schemas again and again. */
const CACHED_SCHEMAS = 128;
/** It owns every compiled schema, so that no caller has to free one. The least recently used comes first. */
const cache = new Map<string, wasm.Schema>();

/** A validator's own object would pass as a schema that checks little or nothing. */
function isPlainData(schema: unknown): boolean {
  if (typeof schema !== "object" || schema === null) return typeof schema === "boolean";
  const prototype: unknown = Object.getPrototypeOf(schema);
  const isPlain = prototype === null || Object.getPrototypeOf(prototype) === null;
  return isPlain && !Object.keys(schema).includes("~standard");
}

function toSource(schema: JsonSchema): string {
  if (!isPlainData(schema)) {
    throw new SchemaError("the schema is not a plain object; pass a JSON Schema, such as z.toJSONSchema(type) gives");
  }
  try {
    return JSON.stringify(schema);
  } catch (cause) {
    throw new SchemaError(`the schema is not JSON: ${String(cause)}; use $ref for a cycle`, { cause });
  }
}

/** A JSON Schema that has been checked. */
export class Schema {
  readonly #source: string;
  readonly #formats: boolean;
  readonly #key: string;

  /**
   * With `formats: false`, formats such as `date` are not checked.
   *
   * @throws {SchemaError}
   */
  constructor(schema: JsonSchema, options: { formats?: boolean } = {}) {
    checkOptions(options, ["formats"]);
    this.#source = toSource(schema);
    this.#formats = options.formats ?? true;
    this.#key = `${this.#formats} ${this.#source}`;
    this.compiled();
  }

  /** @internal It stays valid until another schema is compiled. */
  compiled(): wasm.Schema {
    const compiled = cache.get(this.#key) ?? translating(() => new wasm.Schema(this.#source, this.#formats));
    cache.delete(this.#key);
    cache.set(this.#key, compiled);
    for (const [key, oldest] of cache) {
      if (cache.size <= CACHED_SCHEMAS) break;
      cache.delete(key);
      oldest.free();
    }
    return compiled;
  }
}

function compile(schema: Schema | JsonSchema): wasm.Schema {
  return (schema instanceof Schema ? schema : new Schema(schema)).compiled();
}

/**
 * The value in `text`, if it is whole, no guess, and fits `schema`. `T` is your word for the schema's type.
 *
 * @throws {JsonFixError} A `MismatchError` or `SchemaError`, or what `loads` throws without a schema.
 */
export function loads<T = Value>(text: string, schema: Schema | JsonSchema, options: LoadsOptions = {}): T {
  return engine.loads(text, options, compile(schema)) as T;
}

/**
 * The JSON in `text`, fitted to `schema`. A cut value or a guess that fits is reported, not refused.
 *
 * @throws {JsonFixError} A `CutError` if a cut value does not fit, or else as `loads`.
 */
export function repair(text: string, schema: Schema | JsonSchema, options: RepairOptions = {}): Report {
  return engine.repair(text, options, compile(schema));
}

/** What a worker's output says of its task. When in doubt, it is not done. */
export function status(text: string, indicators?: Indicators): Completion {
  return engine.status(text, indicators);
}

/** Takes a reply in chunks. Only the report of `finish` is fitted to `schema`. */
export class PushParser extends BasePushParser {
  constructor(schema: Schema | JsonSchema, options: ParserOptions = {}) {
    super(engine, options, compile(schema));
  }
}
