//! Listening, and draining.

use std::{io, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use ladder::Settings;
use tokio::{
    net::{TcpListener, TcpSocket},
    time::{sleep, timeout},
};
use tokio_io_timeout::TimeoutStream;

use crate::{Options, routes, shared::Shared};

/// Connections that may wait to be accepted. The usual 128 would drop some of a burst.
const BACKLOG: u32 = 4096;
/// How long connections get after the last completion, when draining. One may never finish its request.
const LAST_BYTES: Duration = Duration::from_secs(5);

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

/// A proxy that is listening. It stores nothing, so any number can stand behind a load balancer.
#[derive(derive_more::Debug)]
#[debug("Server({address})")]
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
        let shared = Shared::new(settings, options)?;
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
        let Self { mut listener, shared, .. } = self;
        // Any longer is as good as never, and could overflow a clock.
        let idle = shared.options.idle_timeout.min(Duration::from_secs(365 * 24 * 3600));
        let service = TowerToHyperService::new(routes::router(shared.clone()));
        let connections = GracefulShutdown::new();
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(idle);
        let mut stop = pin!(stop);
        loop {
            let (connection, _) = tokio::select! {
                accepted = axum::serve::Listener::accept(&mut listener) => accepted,
                () = &mut stop => break,
            };
            // Without this, a small event can wait 40 ms for the client to acknowledge the one before.
            _ = connection.set_nodelay(true);
            let mut connection = TimeoutStream::new(connection);
            connection.set_write_timeout(Some(idle));
            let connection =
                http.serve_connection(TokioIo::new(Box::pin(connection)), service.clone());
            tokio::spawn(connections.watch(connection));
        }
        drop(listener);
        let overdue = async {
            let all = shared.places.acquire_many(shared.options.max_concurrency as u32);
            let _idle = timeout(shared.deadline(), all).await;
            sleep(LAST_BYTES).await;
        };
        tokio::select! {
            () = connections.shutdown() => {}
            () = overdue => {}
        }
        Ok(())
    }
}
