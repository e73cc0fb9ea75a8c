//! `wasm-glue MODULE NAME web|nodejs FOLDER`: what the `wasm-bindgen` command does with a module.
//!
//! That command must be of the very version that the module was built with, and takes minutes to
//! install. This builds only its library, at the version in `Cargo.lock`.

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [module, name, target, folder] = &arguments[..] else {
        bail!("usage: wasm-glue MODULE NAME web|nodejs FOLDER");
    };
    let mut bindgen = Bindgen::new();
    match target.as_str() {
        "web" => bindgen.web(true)?.omit_default_module_path(true),
        "nodejs" => bindgen.nodejs(true)?,
        other => bail!("the target is web or nodejs, not {other}"),
    };
    bindgen.input_path(module).out_name(name).typescript(true).remove_name_section(true);
    bindgen.generate(folder)
}
