// Reading a value while its text is arriving.

import { decode, type Value } from "./decode.js";
import type { CompiledSchema, Engine } from "./engine.js";
import { translating } from "./errors.js";
import { checkOptions, type FinishOptions, PARSER_OPTIONS, type ParserOptions } from "./options.js";
import type { Report } from "./report.js";
import type * as core from "../wasm/core.js";

/** A complete item of an array that is not itself inside an array. */
export interface Item {
  readonly type: "item";
  /** A JSON Pointer to the array; empty when the array is the whole value. */
  readonly path: string;
  readonly index: number;
  readonly value: Value;
}

/** Later text overturned what came before: discard every earlier item and partial value. */
export interface Restart {
  readonly type: "restart";
}

/** What a chunk completed or overturned. */
export type ParseEvent = Item | Restart;

function toEvents(json: string | undefined): ParseEvent[] {
  return json === undefined ? [] : (decode(json) as unknown as ParseEvent[]);
}

function endsInHighSurrogate(text: string): boolean {
  return (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800;
}

/** What the push parsers of both entry points do. All that they offer before `finish` is provisional. */
export class BasePushParser {
  readonly #engine: Engine;
  readonly #stream: core.Stream;
  /** The first half of a surrogate pair, whose second is in the next chunk. */
  #held = "";

  /** @internal */
  constructor(engine: Engine, options: ParserOptions, schema?: CompiledSchema) {
    checkOptions(options, PARSER_OPTIONS);
    this.#engine = engine;
    this.#stream = translating(() => new engine.wasm.Stream(engine.settings(options, schema)));
  }

  /** Takes more text, or more UTF-8. Either may be split inside a character. */
  push(chunk: string | Uint8Array): ParseEvent[] {
    if (typeof chunk !== "string") return this.#pushBytes(chunk);
    const text = this.#held + chunk;
    const whole = endsInHighSurrogate(text) ? text.slice(0, -1) : text;
    this.#engine.checkText(whole);
    this.#held = text.slice(whole.length);
    return toEvents(translating(() => this.#stream.pushText(whole)));
  }

  /** The value so far, closed off, if one has begun. It takes time in proportion to the value's size. */
  partial(): Value | undefined {
    const json = translating(() => this.#stream.partial());
    return json === undefined ? undefined : decode(json);
  }

  /** Ends the text. Returns the last events, and what `repair` gives for all of it. */
  finish(options: FinishOptions = {}): { events: ParseEvent[]; report: Report } {
    checkOptions(options, ["stopped"]);
    this.#engine.checkText(this.#held);
    const native = translating(() => this.#stream.finish(options.stopped ?? false));
    const events = toEvents(native.takeEvents());
    // A stream's report always holds its own text.
    return { events, report: this.#engine.report(native, "") };
  }

  #pushBytes(chunk: Uint8Array): ParseEvent[] {
    // `instanceof` would refuse an array from another realm, such as a test runner's.
    if (!ArrayBuffer.isView(chunk) || chunk.BYTES_PER_ELEMENT !== 1) {
      throw new TypeError("a chunk must be a string or a Uint8Array");
    }
    this.#engine.checkText(this.#held);
    return toEvents(translating(() => this.#stream.pushBytes(chunk)));
  }
}
