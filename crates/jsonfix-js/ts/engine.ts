// The calls into one of the two WebAssembly modules, which differ only in that one has schemas.

import { type Completion, type Indicators, toCompletion } from "./completion.js";
import { decode, type Value } from "./decode.js";
import { fromFailure, translating } from "./errors.js";
import { checkOptions, LOADS_OPTIONS, type LoadsOptions, REPAIR_OPTIONS, type RepairOptions } from "./options.js";
import { type Kinds, LazyReport, type Report } from "./report.js";
import type * as core from "../wasm/core.js";

/** @internal */
export interface CompiledSchema {
  applyTo(settings: core.Settings): void;
}

type Module = Pick<typeof core, "Settings" | "Stream" | "loneSurrogate" | "repairKinds" | "status">;

/** Node and browsers both have it, and TypeScript's own library does not. */
declare const TextEncoder: new () => {
  encode(text: string): Uint8Array;
  encodeInto(text: string, bytes: Uint8Array): { written: number };
};

const encoder = new TextEncoder();
const scratch = new Uint8Array(1 << 16);
/** The most bytes of UTF-8 for one unit of UTF-16. */
const MOST_BYTES = 3;

/** The UTF-8 of `text`, valid until the next call. wasm-bindgen would copy it a character at a time. */
function toUtf8(text: string): Uint8Array {
  if (text.length * MOST_BYTES > scratch.length) return encoder.encode(text);
  return scratch.subarray(0, encoder.encodeInto(text, scratch).written);
}

/** @internal */
export class Engine {
  readonly #kinds: Kinds;
  /** The settings of every call that has no options and no schema. */
  readonly #defaults: core.Settings;

  constructor(readonly wasm: Module) {
    this.#kinds = JSON.parse(wasm.repairKinds()) as Kinds;
    this.#defaults = this.settings({});
  }

  repair(text: string, options: RepairOptions, schema?: CompiledSchema): Report {
    checkOptions(options, REPAIR_OPTIONS);
    return this.#read(text, options, schema, false);
  }

  loads(text: string, options: LoadsOptions, schema?: CompiledSchema): Value {
    checkOptions(options, LOADS_OPTIONS);
    return this.#read(text, options, schema, true).value;
  }

  status(text: string, indicators?: Indicators): Completion {
    this.checkText(text);
    const own = indicators === undefined ? undefined : JSON.stringify(indicators);
    return toCompletion(decode(translating(() => this.wasm.status(text, own))));
  }

  checkText(text: unknown): void {
    if (typeof text !== "string") {
      throw new TypeError(`the text must be a string, not ${text === null ? "null" : typeof text}`);
    }
    if (!text.isWellFormed()) throw fromFailure(this.wasm.loneSurrogate());
  }

  /** The caller frees them, or hands them to a stream. */
  settings(options: LoadsOptions, schema?: CompiledSchema): core.Settings {
    const { stopped = false, literalEscapes = false, allowCut = false, allowGuess = false } = options;
    const { maxBytes, maxDepth, maxParts } = options;
    const settings = new this.wasm.Settings(stopped, literalEscapes, allowCut, allowGuess, maxBytes, maxDepth, maxParts);
    schema?.applyTo(settings);
    return settings;
  }

  /** Copies `native` out and frees it. Throws if `loads` refuses its value. */
  report(native: core.Report, source: string): Report {
    try {
      const report = new LazyReport(native, source, this.#kinds);
      const refusal = native.refusal();
      if (refusal !== undefined) throw fromFailure(refusal, report);
      return report;
    } finally {
      native.free();
    }
  }

  #read(text: string, options: LoadsOptions, schema: CompiledSchema | undefined, strict: boolean): Report {
    this.checkText(text);
    const isPlain = schema === undefined && Object.keys(options).length === 0;
    const settings = isPlain ? this.#defaults : this.settings(options, schema);
    try {
      // A module's memory never shrinks, so it is given only as much as it needs to refuse a huge text.
      const enough = toUtf8(text.slice(0, settings.byteLimit() + 1));
      const native = translating(() => settings.repair(enough, strict));
      return this.report(native, text);
    } finally {
      if (!isPlain) settings.free();
    }
  }
}
