// What a repair says about itself.

import { decode, type Value } from "./decode.js";
import type * as core from "../wasm/core.js";

/** `exact`: valid as it stood. `sure`: one reasonable reading. `guess`: several, or data was dropped. */
export type Certainty = "exact" | "sure" | "guess";

/** `unclosed`: only closing brackets were missing. `cut`: the text stops inside a value. */
export type Ending = "complete" | "unclosed" | "cut";

/** One change, which was made to `text.slice(start, end)` of the input. */
export interface Repair {
  readonly kind: string;
  readonly start: number;
  readonly end: number;
  readonly description: string;
}

/** @internal The name and description of each kind of repair, by its number. */
export type Kinds = readonly (readonly [string, string])[];

const CERTAINTIES = ["exact", "sure", "guess"] as const;
const ENDINGS = ["complete", "unclosed", "cut"] as const;
/** The numbers before those of the repairs: certainty, ending, the text's start and end, and their count. */
const HEAD = 5;

function unpack(numbers: Uint32Array, kinds: Kinds): Repair[] {
  const repairs: Repair[] = [];
  for (let at = 0; at < numbers.length; at += 3) {
    const [kind, description] = kinds[numbers[at] as number] as Kinds[number];
    repairs.push({ kind, start: numbers[at + 1] as number, end: numbers[at + 2] as number, description });
  }
  return repairs;
}

/** A value, and how it was got from the text. */
export interface Report {
  /** The value as JSON, with the input's key order and digits. */
  readonly text: string;
  /** The value, built on first use. */
  readonly value: Value;
  readonly certainty: Certainty;
  readonly ending: Ending;
  /** Every change, in order of position. */
  readonly repairs: readonly Repair[];
  /** The backslashes that look meant as text, in valid JSON that was read with `literalEscapes`. */
  readonly warnings: readonly Repair[];
}

/** @internal A report that builds its objects only for a caller who looks at them. */
export class LazyReport implements Report {
  readonly text: string;
  readonly certainty: Certainty;
  readonly ending: Ending;
  readonly #kinds: Kinds;
  readonly #numbers: Uint32Array;
  #value: Value | undefined;
  #repairs: Repair[] | undefined;
  #warnings: Repair[] | undefined;

  constructor(native: core.Report, source: string, kinds: Kinds) {
    this.#numbers = native.takeNumbers();
    this.text = native.takeText() ?? source.slice(this.#numbers[2], this.#numbers[3]);
    this.certainty = CERTAINTIES[this.#numbers[0] as number] as Certainty;
    this.ending = ENDINGS[this.#numbers[1] as number] as Ending;
    this.#kinds = kinds;
  }

  get #repairsEnd(): number {
    return HEAD + 3 * (this.#numbers[4] as number);
  }

  get value(): Value {
    return (this.#value ??= decode(this.text));
  }

  get repairs(): Repair[] {
    return (this.#repairs ??= unpack(this.#numbers.subarray(HEAD, this.#repairsEnd), this.#kinds));
  }

  get warnings(): Repair[] {
    return (this.#warnings ??= unpack(this.#numbers.subarray(this.#repairsEnd), this.#kinds));
  }

  /** It leaves out `value`, which `text` holds, and whose `bigint`s JSON.stringify would refuse. */
  toJSON(): Omit<Report, "value"> {
    const { text, certainty, ending, repairs, warnings } = this;
    return { text, certainty, ending, repairs, warnings };
  }
}
