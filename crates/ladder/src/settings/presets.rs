//! The providers and models that need no settings.

pub const OPENROUTER: &str = "openrouter";
pub const OLLAMA: &str = "ollama";
/// The name of the provider that the setting `endpoint` makes.
pub const CUSTOM: &str = "endpoint";
pub const OLLAMA_PORT: &str = ":11434";
pub const ENDPOINT_KEY: &str = "OPENAI_API_KEY";
pub const PERPLEXITY_KEYS: [&str; 3] =
    ["PERPLEXITY_API_KEY", "PERPLEXITY_API_KEY_PRIMARY", "PERPLEXITY_API_KEY_FALLBACK"];

pub struct Preset {
    pub name: &'static str,
    pub url: &'static str,
    pub keys: &'static [&'static str],
}

pub const PRESETS: [Preset; 7] = [
    Preset { name: "deepseek", url: "https://api.deepseek.com/v1", keys: &["DEEPSEEK_API_KEY"] },
    Preset {
        name: "gemini",
        url: "https://generativelanguage.googleapis.com/v1beta/openai",
        keys: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    },
    Preset { name: "groq", url: "https://api.groq.com/openai/v1", keys: &["GROQ_API_KEY"] },
    Preset { name: "mistral", url: "https://api.mistral.ai/v1", keys: &["MISTRAL_API_KEY"] },
    Preset { name: OLLAMA, url: "http://127.0.0.1:11434/v1", keys: &[] },
    Preset { name: "openai", url: "https://api.openai.com/v1", keys: &[ENDPOINT_KEY] },
    Preset {
        name: OPENROUTER,
        url: "https://openrouter.ai/api/v1",
        keys: &["OPENROUTER_API_KEY", "OPENROUTER_API_KEY_BACKUP1", "OPENROUTER_API_KEY_BACKUP2"],
    },
];

/// The named models are reported retired, so each list ends on OpenRouter's router of free models.
pub const STAGES: [(&str, &[&str]); 3] = [
    ("draft", &["openai/gpt-oss-120b:free", "google/gemma-3-27b-it:free", "openrouter/free"]),
    ("refine", &["deepseek/deepseek-r1-0528:free", "openrouter/free"]),
    ("repair", &["qwen/qwen3-4b:free", "openrouter/free"]),
];

/// The variables that hold keys under any settings.
pub fn usual_key_variables<'a>() -> impl Iterator<Item = &'a str> {
    PRESETS.iter().flat_map(|preset| preset.keys).copied().chain(PERPLEXITY_KEYS)
}

/// Whether OpenRouter charges nothing for the model, and so caps its use.
pub fn is_free(model: &str) -> bool {
    model.ends_with(":free") || model == "openrouter/free"
}

impl Preset {
    /// The URL that the service's own variable gives, and that variable.
    pub fn moved(&self, env: &dyn Fn(&str) -> Option<String>) -> Option<(String, &'static str)> {
        match self.name {
            OPENROUTER => env("OPENROUTER_BASE_URL").map(|url| (url, "OPENROUTER_BASE_URL")),
            OLLAMA => env("OLLAMA_HOST").map(|host| (ollama_url(&host), "OLLAMA_HOST")),
            _ => None,
        }
    }
}

/// `OLLAMA_HOST` may leave out the scheme, and then also the address or the port.
fn ollama_url(host: &str) -> String {
    let host = host.trim_end_matches('/').trim_end_matches("/v1");
    if host.contains("://") {
        return format!("{host}/v1");
    }
    let address = if host.starts_with(':') { "127.0.0.1" } else { "" };
    let has_port = host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    format!("http://{address}{host}{}/v1", if has_port { "" } else { OLLAMA_PORT })
}
