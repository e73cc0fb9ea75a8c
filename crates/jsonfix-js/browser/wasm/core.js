// Stands in for wasm/core.js, which reads the module from disk. Bundlers know this form of URL, and copy the file.
import init from "./core-glue.js";

await init({ module_or_path: new URL("../../wasm/core_bg.wasm", import.meta.url) });

export * from "./core-glue.js";
