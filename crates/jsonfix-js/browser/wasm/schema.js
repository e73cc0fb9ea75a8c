// Stands in for wasm/schema.js, which reads the module from disk. Bundlers know this form of URL, and copy the file.
import init from "./schema-glue.js";

await init({ module_or_path: new URL("../../wasm/schema_bg.wasm", import.meta.url) });

export * from "./schema-glue.js";
