// From valid JSON to JavaScript's values.

/** A JSON value. An integer that a `number` would round is a `bigint`. */
export type Value = null | boolean | number | bigint | string | Value[] | { [key: string]: Value };

type Container = Record<string, unknown>;

/** Every integer of up to 15 digits is safe. */
const LONG_DIGITS = /\d{16}/;
/** A pattern for a whole string would overflow the matcher's stack on a long one. */
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;

function quoteUnsafeIntegers(json: string): string {
  let inString = false;
  return json.replace(ESCAPE_QUOTE_OR_NUMBER, (token) => {
    if (token === '"') inString = !inString;
    const isUnsafe = !inString && /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
    return isUnsafe ? `"${token}"` : token;
  });
}

/** @internal */
export function decode(json: string): Value {
  const value = JSON.parse(json) as Value;
  const quoted = LONG_DIGITS.test(json) ? quoteUnsafeIntegers(json) : json;
  if (quoted.length === json.length) return value;

  // Node 20 does not show a reviver the source, so the digits come from a second reading.
  const root = { value };
  const pending: [Container, Container][] = [[root, { value: JSON.parse(quoted) }]];
  for (const [rounded, exact] of pending) {
    for (const [key, member] of Object.entries(rounded)) {
      const other = exact[key];
      if (typeof member === "number" && typeof other === "string") {
        rounded[key] = BigInt(other);
      } else if (typeof member === "object" && member !== null) {
        pending.push([member as Container, other as Container]);
      }
    }
  }
  return root.value;
}
