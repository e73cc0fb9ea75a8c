//! `ladder serve`.

use std::{
    net::{SocketAddr, ToSocketAddrs},
    num::NonZeroUsize,
    path::PathBuf,
    time::Duration,
};

use futures_util::FutureExt;
use ladder_serve::{Error, Options, Server};

use crate::{
    failure::{Failure, Outcome},
    input::Input,
    interrupt::interruption,
    options::ModelArgs,
    output,
};

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen. Any address but loopback needs a token, from LADDER_TOKEN or --token-file
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8642", value_parser = address)]
    listen: SocketAddr,
    /// A file with the token that clients must send as their API key [default: LADDER_TOKEN, if set]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The largest request
    #[arg(long, value_name = "BYTES", default_value = "16777216")]
    max_body_bytes: NonZeroUsize,
    /// The most bytes of large requests at once; more wait for up to a minute, and then get HTTP 429
    #[arg(long, value_name = "BYTES", default_value = "134217728")]
    max_bytes_in_flight: NonZeroUsize,
    /// The most completions at once; more get HTTP 429
    #[arg(long = "concurrency", value_name = "N", default_value = "1024")]
    max_concurrency: NonZeroUsize,
    /// After a model that a client names, try this stage's
    #[arg(long, value_name = "STAGE")]
    fallback: Option<String>,
    /// Stream JSON as far as it is settled, and end in an error if it must be taken back
    #[arg(long)]
    eager_stream: bool,
    /// Keep to a client's token limit even if it sends `x-ladder-max-tokens: soft`
    #[arg(long)]
    hard_max_tokens: bool,
    /// Close a connection that sends no request, or takes none of its reply, for this long
    #[arg(long, value_name = "MS", default_value_t = 65_000, value_parser = clap::value_parser!(u64).range(1..))]
    idle_timeout_ms: u64,
    #[command(flatten)]
    models: ModelArgs,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = text.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("give a host and a port, such as 127.0.0.1:8642")
}

/// Each completion needs two connections, and the usual limit is 1,024 open files.
fn allow_more_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let maximum = getrlimit(Resource::Nofile).maximum;
        // Where this fails, the proxy takes fewer clients at once.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    }
}

pub async fn run(args: &Args) -> Outcome {
    let saved =
        args.token_file.as_deref().map(|path| Input::open(Some(path))?.text()).transpose()?;
    let mut options = Options::default();
    options.token =
        saved.or_else(|| std::env::var("LADDER_TOKEN").ok()).map(|token| token.trim().to_owned());
    options.max_body_bytes = args.max_body_bytes.get();
    options.max_concurrency = args.max_concurrency.get();
    options.max_bytes_in_flight = args.max_bytes_in_flight.get();
    options.fallback.clone_from(&args.fallback);
    options.eager_stream = args.eager_stream;
    options.hard_max_tokens = args.hard_max_tokens;
    options.idle_timeout = Duration::from_millis(args.idle_timeout_ms);
    options.default_stage = args.models.stage().to_owned();
    // A stage that does not exist is better refused now than in each request.
    args.models.chosen()?;
    allow_more_files();
    let server =
        Server::bind(args.listen, args.models.settings()?, options).map_err(
            |error| match error {
                Error::Unguarded(_) => {
                    Failure::Usage(format!("{error} (the token is LADDER_TOKEN, or --token-file)"))
                }
                error => Failure::Usage(error.to_string()),
            },
        )?;

    // The first poll starts listening for signals, which must come before the address is announced.
    let mut first = interruption().map(drop).boxed().shared();
    _ = (&mut first).now_or_never();
    output::note(&format!("Listening on http://{}/v1", server.address()));
    let second = async {
        first.clone().await;
        let mut second = interruption().boxed();
        let early = (&mut second).now_or_never();
        output::note("Finishing the requests under way; signal again to stop at once.");
        match early {
            Some(failure) => failure,
            None => second.await,
        }
    };
    tokio::select! {
        served = server.run(first.clone()) => served.map_err(|error| Failure::NoResult(error.to_string())),
        failure = second => Err(failure),
    }
}
