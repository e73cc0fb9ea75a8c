//! A real local model: Ollama and SmolLM2, fetched once and kept under `target/`.

use std::{
    fs::{self, File},
    io::Write,
    net::TcpListener,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use ladder::{Config, Ladder, Settings, llm_core::Service, ollama_service::Ollama};
use sha2::{Digest, Sha256};

use crate::{
    conda,
    shell::{self, command, output, works},
};

/// A model, and how it is imported.
pub struct Weights {
    /// The name that it is imported under.
    pub name: &'static str,
    repository: &'static str,
    sha256: &'static str,
    quantization: &'static str,
}

pub const SMALL: Weights = Weights {
    name: "smollm2-360m:q8",
    repository: "HuggingFaceTB/SmolLM2-360M-Instruct",
    sha256: "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
    quantization: "q8_0",
};
pub const TINY: Weights = Weights {
    name: "smollm2-135m:q8",
    repository: "HuggingFaceTB/SmolLM2-135M-Instruct",
    sha256: "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
    quantization: "q8_0",
};
/// A download of 3.4 GB.
pub const LARGE: Weights = Weights {
    name: "smollm2-1.7b:q4",
    repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    sha256: "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
    quantization: "q4_K_M",
};
pub const NAME: &str = SMALL.name;
pub const HOW_TO_INSTALL: &str = "install Ollama from https://ollama.com/download, or micromamba, mamba or conda, and run this again";

const WEIGHTS: &str = "model.safetensors";
const FILES: [&str; 6] = [
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "generation_config.json",
    WEIGHTS,
];

fn home() -> PathBuf {
    shell::target().join("local-model")
}

/// Keeps our server away from the user's own models and settings.
pub fn server_env() -> [(&'static str, PathBuf); 3] {
    [("HOME", home()), ("OLLAMA_MODELS", home().join("models")), ("OLLAMA_NO_CLOUD", "1".into())]
}

/// The Ollama on `PATH`, or else conda-forge's, installed if a package manager is at hand.
pub async fn find_ollama() -> Option<PathBuf> {
    let prefix = home().join("conda");
    let installed = prefix.join("bin/ollama");
    for program in [Path::new("ollama"), &installed] {
        if works(program).await {
            return Some(program.to_owned());
        }
    }
    conda::install(&prefix, &["ollama=*=cpu*"]).await.then_some(installed)
}

pub async fn require_ollama() -> Result<PathBuf> {
    find_ollama().await.with_context(|| format!("there is no Ollama; {HOW_TO_INSTALL}"))
}

/// A running server that has the model. Dropping it stops the server.
pub struct LocalModel {
    pub endpoint: String,
    pub program: PathBuf,
    host: String,
    server: Ollama,
}

impl LocalModel {
    pub async fn start(program: PathBuf) -> Result<Self> {
        fs::create_dir_all(home())?;
        let host = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
        let endpoint = format!("http://{host}/v1");
        let server = Ollama::new(&endpoint)?.with_program(&program);
        let server = server_env()
            .into_iter()
            .fold(server, |server, (name, value)| server.with_env(name, value));
        eprintln!("Starting Ollama on {host}");
        server.start().await?;
        let model = Self { endpoint, program, host, server };
        model.import(&SMALL).await?;
        Ok(model)
    }

    pub async fn import(&self, weights: &Weights) -> Result<()> {
        let Weights { name, repository, quantization, .. } = weights;
        if self.server.has_model(name).await? {
            return Ok(());
        }
        let folder = home().join("download").join(repository);
        fs::create_dir_all(&folder)?;
        for file in FILES {
            download(weights, file, &folder)
                .await
                .with_context(|| format!("cannot download {file} of {repository}"))?;
        }
        fs::write(folder.join("Modelfile"), "FROM .\n")?;
        eprintln!("Importing the model as {name}");
        let mut create = command(&self.program);
        create.args(["create", name, "-q", quantization, "-f", "Modelfile"]).current_dir(&folder);
        output(create.envs(server_env()).env("OLLAMA_HOST", &self.host)).await?;
        Ok(fs::remove_dir_all(folder)?)
    }

    /// A stage of these models, with time enough for a slow machine.
    pub fn ladder(&self, models: &[&str], native_format: bool) -> Result<Ladder> {
        let mut config = Config::default();
        config.endpoint = Some(self.endpoint.clone());
        config.native_format = Some(native_format);
        config.timeout_ms = Some(180_000);
        config.deadline_ms = Some(900_000);
        Ok(Ladder::for_models(&Settings::resolve(&config, |_| None, None)?, models)?)
    }

    pub async fn stop(self) {
        self.server.stop().await;
    }
}

async fn download(weights: &Weights, name: &str, folder: &Path) -> Result<()> {
    let path = folder.join(name);
    let partial = folder.join("partial");
    if path.exists() {
        return Ok(());
    }
    eprintln!("Downloading {name}");
    let client = reqwest::Client::builder().read_timeout(Duration::from_secs(300)).build()?;
    let mut response = client
        .get(format!("https://huggingface.co/{}/resolve/main/{name}", weights.repository))
        .send()
        .await?
        .error_for_status()?;
    let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    let bar = ProgressBar::new(response.content_length().unwrap_or(0)).with_style(style);
    let mut file = File::create(&partial)?;
    let mut hasher = Sha256::new();
    while let Some(chunk) = response.chunk().await? {
        file.write_all(&chunk)?;
        hasher.update(&chunk);
        bar.inc(chunk.len() as u64);
    }
    bar.finish_and_clear();
    let digest: String = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    ensure!(
        name != WEIGHTS || digest == weights.sha256,
        "its SHA-256 is {digest}, and not {}",
        weights.sha256
    );
    Ok(fs::rename(partial, path)?)
}
