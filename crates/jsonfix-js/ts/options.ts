// The options of a call. TypeScript checks them for some callers, and this for the rest.

import { InputError } from "./errors.js";

/** The options of a push parser. */
export interface ParserOptions {
  /** Read escapes as JSON does, even where the text shows that a backslash was meant. */
  literalEscapes?: boolean;
  /** @deprecated It has no effect, since the backslashes of LaTeX commands are kept by default. */
  latex?: boolean;
  /** Refuse longer text. The default is 64 MiB of UTF-8. */
  maxBytes?: number;
  /** Refuse deeper nesting. The default is 128, and the most 256. */
  maxDepth?: number;
  /** Refuse text with more values and repairs. The default is 8,000,000. */
  maxParts?: number;
}

/** What is known of how a text ended. */
export interface FinishOptions {
  /** The model said that it had finished, so a value that lacks only closing brackets is whole. */
  stopped?: boolean;
}

/** The options of `repair`. */
export interface RepairOptions extends ParserOptions, FinishOptions {}

/** The options of `loads`. */
export interface LoadsOptions extends RepairOptions {
  /** Return what there is of a value whose end is missing. */
  allowCut?: boolean;
  /** Return the likeliest reading where another came close, or data was dropped. */
  allowGuess?: boolean;
}

/** @internal */
export const PARSER_OPTIONS = ["literalEscapes", "latex", "maxBytes", "maxDepth", "maxParts"];
/** @internal */
export const REPAIR_OPTIONS = ["stopped", ...PARSER_OPTIONS];
/** @internal */
export const LOADS_OPTIONS = ["allowCut", "allowGuess", ...REPAIR_OPTIONS];

/** WebAssembly would wrap a larger number round. */
const LARGEST_LIMIT = 2 ** 32 - 1;

function isLimit(value: unknown): boolean {
  return typeof value === "number" && Number.isInteger(value) && value >= 0 && value <= LARGEST_LIMIT;
}

/** @internal An option that went unnoticed, such as a schema, would pass values that the caller meant to refuse. */
export function checkOptions(options: object, known: readonly string[]): void {
  if (typeof options !== "object" || options === null) {
    throw new TypeError(`the options must be an object, not ${String(options)}`);
  }
  for (const [name, value] of Object.entries(options)) {
    if (!known.includes(name)) {
      const remedy = `use ${known.join(", ")}. A schema is an argument of the functions in "jsonfix/schema"`;
      throw new InputError(`there is no option ${name} here; ${remedy}`);
    }
    const takesNumber = name.startsWith("max");
    if (value !== undefined && !(takesNumber ? isLimit(value) : typeof value === "boolean")) {
      const wanted = takesNumber ? `a whole number from 0 to ${LARGEST_LIMIT}` : "true or false";
      throw new InputError(`${name} is ${String(value)}; set it to ${wanted}`);
    }
  }
}
