//! Listening, and draining.

use std::{fmt, io, net::SocketAddr, sync::Arc, time::Duration};

use axum::serve::ListenerExt;
use ladder::{Ladder, Settings};
use tokio::{
    net::{TcpListener, TcpSocket},
    sync::{Notify, Semaphore},
    time::{sleep, timeout},
};

use crate::{guard::Guard, metrics::Metrics, routes};

/// Connections that may wait to be accepted. The usual 128 would drop some of a burst.
const BACKLOG: u32 = 4096;
/// How long connections get after the last completion, when draining. One may never finish its request.
const LAST_BYTES: Duration = Duration::from_secs(5);

/// How the proxy guards the keys that it spends. Start from the default and set fields.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// What clients must send as their API key. Any address but loopback needs one.
    pub token: Option<String>,
    /// The stage for a request that names no model. Default `draft`.
    pub default_stage: String,
    /// The largest request. Default 16 MiB.
    pub max_body_bytes: usize,
    /// The most completions at once; more get HTTP 429. Default 1,024.
    pub max_concurrency: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            token: None,
            default_stage: "draft".into(),
            max_body_bytes: 16 << 20,
            max_concurrency: 1024,
        }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Options");
        shown
            .field("max_body_bytes", &self.max_body_bytes)
            .field("max_concurrency", &self.max_concurrency)
            .finish_non_exhaustive()
    }
}

/// Why the proxy cannot run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Others could reach the address, and there is no token.
    #[error(
        "{0} can be reached from other machines, which could then spend your keys; set a token, or listen on 127.0.0.1"
    )]
    Unguarded(SocketAddr),
    /// The token cannot be sent in a header.
    #[error("the token is empty, or has a space or a character beyond ASCII in it; choose another")]
    Token,
    /// The settings give no upstream.
    #[error(transparent)]
    Settings(#[from] ladder::Error),
    /// The address cannot be listened on.
    #[error("cannot listen on {0}: {1}; choose another address or port")]
    Listen(SocketAddr, #[source] io::Error),
}

/// What all requests share.
pub struct Shared {
    pub settings: Settings,
    /// It has no models: each request picks its own.
    pub ladder: Ladder,
    pub options: Options,
    pub guard: Guard,
    pub places: Arc<Semaphore>,
    pub metrics: Metrics,
}

/// A proxy that is listening. It stores nothing, so any number can stand behind a load balancer.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    shared: Arc<Shared>,
}

fn listen(address: SocketAddr) -> io::Result<(SocketAddr, TcpListener)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this would let another program take the port over.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    Ok((socket.local_addr()?, socket.listen(BACKLOG)?))
}

impl Server {
    /// Listens on `address`. It must be called within a Tokio runtime.
    pub fn bind(
        address: SocketAddr,
        settings: Settings,
        mut options: Options,
    ) -> Result<Self, Error> {
        match &options.token {
            None if !address.ip().to_canonical().is_loopback() => {
                return Err(Error::Unguarded(address));
            }
            Some(token)
                if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) =>
            {
                return Err(Error::Token);
            }
            _ => {}
        }
        options.max_concurrency = options.max_concurrency.min(1 << 24);
        let shared = Shared {
            ladder: Ladder::for_models(&settings, &[] as &[&str])?,
            guard: Guard::new(options.token.take().as_deref()),
            places: Arc::new(Semaphore::new(options.max_concurrency)),
            metrics: Metrics::default(),
            settings,
            options,
        };
        let (address, listener) = listen(address).map_err(|error| Error::Listen(address, error))?;
        Ok(Self { listener, address, shared: shared.into() })
    }

    /// The address, with the port that was chosen for 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop` ends. Then it takes no new connection, and waits for the requests that are
    /// under way, at most as long as one request may take.
    pub async fn run(self, stop: impl Future<Output = ()> + Send + 'static) -> Result<(), Error> {
        let (patience, stopped) =
            (self.shared.ladder.router().policy().deadline, Arc::new(Notify::new()));
        let (tell, places, all) = (
            stopped.clone(),
            self.shared.places.clone(),
            self.shared.options.max_concurrency as u32,
        );
        // Without this, a small event can wait 40 ms for the client to acknowledge the one before.
        let listener = self.listener.tap_io(|connection| _ = connection.set_nodelay(true));
        let serving =
            axum::serve(listener, routes::router(self.shared)).with_graceful_shutdown(async move {
                stop.await;
                tell.notify_one();
            });
        let overdue = async {
            stopped.notified().await;
            let _idle = timeout(patience, places.acquire_many(all)).await;
            sleep(LAST_BYTES).await;
        };
        tokio::select! {
            served = serving => served.map_err(|error| Error::Listen(self.address, error)),
            () = overdue => Ok(()),
        }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}
