// `jsonfix`: repairs the JSON that language models write, and says when it guessed.

import type { Completion, Indicators } from "./completion.js";
import type { Value } from "./decode.js";
import { Engine } from "./engine.js";
import type { LoadsOptions, ParserOptions, RepairOptions } from "./options.js";
import { BasePushParser } from "./push.js";
import type { Report } from "./report.js";
import * as wasm from "../wasm/core.js";

export * from "./common.js";

const engine = new Engine(wasm);

/**
 * The value in `text`, if it is whole and no guess. `T` is your word for its type, which is not checked.
 *
 * @throws {JsonFixError} A `NoAnswerError`, `CutError`, `GuessError`, `LimitError` or `InputError`.
 */
export function loads<T = Value>(text: string, options: LoadsOptions = {}): T {
  return engine.loads(text, options) as T;
}

/**
 * The JSON in `text`, with how sure and how whole it is. A cut value or a guess is reported, not refused.
 *
 * @throws {JsonFixError} A `NoAnswerError`, `LimitError` or `InputError`.
 */
export function repair(text: string, options: RepairOptions = {}): Report {
  return engine.repair(text, options);
}

/** What a worker's output says of its task. When in doubt, it is not done. */
export function status(text: string, indicators?: Indicators): Completion {
  return engine.status(text, indicators);
}

/** Takes a reply in chunks, and offers its array items as they complete and its value so far. */
export class PushParser extends BasePushParser {
  constructor(options: ParserOptions = {}) {
    super(engine, options);
  }
}
