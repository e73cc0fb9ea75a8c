//! The model families, as data. To add one, add its row here and a call of it to `test-support`.
//!
//! A space in a marker stands for any white space or none. DeepSeek's bars are U+FF5C.

use self::Shape::{Envelope, Gemma, Named, Python, Tagged};
use super::{
    cursor::Markers,
    json::Header,
    tagged::{LineBreaks, Tags},
};

/// How one call is written.
#[derive(Clone, Copy)]
pub enum Shape {
    /// JSON that holds the name and the arguments, or a list of such.
    Envelope,
    /// The name, and then the arguments as JSON.
    Named(&'static Header),
    /// A tag around each argument, whose value is raw text.
    Tagged(&'static Tags),
    /// A Python call, or a list of them.
    Python,
    /// Gemma's object, with this token around its strings.
    Gemma(&'static str),
}

/// The markers around a family's calls, and the shapes that are seen between them.
pub struct Family {
    pub markers: Markers,
    pub shapes: &'static [Shape],
}

const fn family(open: &'static str, close: &'static str, shapes: &'static [Shape]) -> Family {
    Family { markers: Markers { open, close }, shapes }
}

/// A call with a marker of its own is also read without its family's, as in the first row that has it.
#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    // Hermes, Qwen2.5 and Qwen3; Qwen3-Coder; GLM 4.5 to 4.7 and Laguna
    family("<tool_call>", "</tool_call>", &[Envelope, Tagged(&QWEN), Tagged(&GLM), Named(&PLAIN), Python]),
    // Seed-OSS
    family("<seed:tool_call>", "</seed:tool_call>", &[Tagged(&SEED)]),
    // MiniMax M2
    family("<minimax:tool_call>", "</minimax:tool_call>", &[Tagged(&INVOKE)]),
    // OLMo 3, and models that write MiniMax's tags
    family("<function_calls>", "</function_calls>", &[Tagged(&INVOKE), Python, Envelope]),
    // Gemma 4
    family("<|tool_call>", "<tool_call|>", &[Gemma(GEMMA_QUOTE)]),
    // FunctionGemma
    family("<start_function_call>", "<end_function_call>", &[Gemma("<escape>")]),
    // Kimi K2
    family("<|tool_calls_section_begin|>", "<|tool_calls_section_end|>", &[Named(&KIMI)]),
    // DeepSeek R1, V3 and V3.1
    family("<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>", &[Named(&DEEPSEEK)]),
    // DeepSeek V3.2
    family("<｜DSML｜function_calls>", "</｜DSML｜function_calls>", &[Tagged(&DSML)]),
    // DeepSeek V4
    family("<｜DSML｜tool_calls>", "</｜DSML｜tool_calls>", &[Tagged(&DSML)]),
    // Mistral
    family("[TOOL_CALLS]", "", &[Envelope, Named(&MISTRAL)]),
    // Llama 3
    family("<|python_tag|>", "", &[Envelope, Python]),
    // Llama 4
    family("<|python_start|>", "<|python_end|>", &[Envelope, Python]),
    // LFM2 and LFM2.5
    family("<|tool_call_start|>", "<|tool_call_end|>", &[Envelope, Python]),
    // Granite 3
    family("<|tool_call|>", "<|/tool_call|>", &[Envelope]),
    // Granite 20B
    family("<function_call>", "</function_call>", &[Envelope]),
    // Phi-4-mini and FireFunction v2
    family("functools", "", &[Envelope]),
    // Nemotron Nano v2
    family("<TOOLCALL>", "</TOOLCALL>", &[Envelope, Python]),
    // Jamba, Hunyuan A13B and Apriel
    family("<tool_calls>", "</tool_calls>", &[Envelope]),
    // LongCat
    family("<longcat_tool_call>", "</longcat_tool_call>", &[Envelope]),
    // InternLM2
    family("<|action_start|> <|plugin|>", "<|action_end|>", &[Envelope]),
    // Command R7B and Command A
    family("<|START_ACTION|>", "<|END_ACTION|>", &[Envelope]),
];

pub const GEMMA_QUOTE: &str = "<|\"|>";

/// The closers of tagged values, which a server's own parser may leave in one.
pub const VALUE_CLOSERS: [&str; 3] = [QWEN.value_close, DSML.value_close, GLM.value_close];

/// The name, and nothing but white space before the arguments.
pub const PLAIN: Header = Header { call: Markers { open: "", close: "" }, id: "", arguments: "" };

const MISTRAL: Header = Header { id: "[CALL_ID]", arguments: "[ARGS]", ..PLAIN };

const KIMI: Header = Header {
    call: Markers { open: "<|tool_call_begin|>", close: "<|tool_call_end|>" },
    arguments: "<|tool_call_argument_begin|>",
    ..PLAIN
};

const DEEPSEEK: Header = Header {
    call: Markers { open: "<｜tool▁call▁begin｜>", close: "<｜tool▁call▁end｜>" },
    arguments: "<｜tool▁sep｜>",
    ..PLAIN
};

const QWEN: Tags = Tags {
    call: Markers { open: "<function=", close: "</function>" },
    key: Markers { open: "<parameter=", close: ">" },
    value_open: "",
    value_close: "</parameter>",
    line_breaks: LineBreaks::Framing,
};

const SEED: Tags = Tags { line_breaks: LineBreaks::Data, ..QWEN };

const INVOKE: Tags = Tags {
    call: Markers { open: "<invoke name=", close: "</invoke>" },
    key: Markers { open: "<parameter name=", close: ">" },
    value_open: "",
    value_close: "</parameter>",
    line_breaks: LineBreaks::FramingIfLeading,
};

const DSML: Tags = Tags {
    call: Markers { open: "<｜DSML｜invoke name=", close: "</｜DSML｜invoke>" },
    key: Markers { open: "<｜DSML｜parameter name=", close: ">" },
    value_open: "",
    value_close: "</｜DSML｜parameter>",
    line_breaks: LineBreaks::Data,
};

const GLM: Tags = Tags {
    call: Markers { open: "", close: "</tool_call>" },
    key: Markers { open: "<arg_key>", close: "</arg_key>" },
    value_open: "<arg_value>",
    value_close: "</arg_value>",
    line_breaks: LineBreaks::Data,
};
