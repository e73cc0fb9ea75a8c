//! The connections to one endpoint.
//!
//! A connection is driven by the runtime that opened it, and stalls while that runtime is idle. So
//! each runtime has connections of its own.

use std::{
    collections::VecDeque,
    net::IpAddr,
    sync::{Mutex, PoisonError},
};

use reqwest::{Client, Url, redirect};
use tokio::runtime::{Handle, Id};

const USER_AGENT: &str = concat!("ladder/", env!("CARGO_PKG_VERSION"));
/// A program may start a runtime for each question, and does not say when one ends.
const MAX_RUNTIMES: usize = 64;

pub struct Pool {
    base: Url,
    /// The first is made before any runtime has used it.
    clients: Mutex<VecDeque<(Option<Id>, Client)>>,
}

impl Pool {
    pub fn new(base: &Url) -> reqwest::Result<Self> {
        Ok(Self { base: base.clone(), clients: Mutex::new([(None, client(base)?)].into()) })
    }

    /// The client for the current runtime.
    pub fn current(&self) -> reqwest::Result<Client> {
        let runtime = Handle::try_current().ok().map(|handle| handle.id());
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        for (owner, client) in clients.iter_mut() {
            if owner.is_none() || *owner == runtime {
                *owner = runtime;
                return Ok(client.clone());
            }
        }
        let client = client(&self.base)?;
        clients.truncate(MAX_RUNTIMES - 1);
        clients.push_front((runtime, client.clone()));
        Ok(client)
    }
}

fn client(base: &Url) -> reqwest::Result<Client> {
    // A redirect could take the key, or the prompt, to another host.
    let mut builder = Client::builder().redirect(redirect::Policy::none()).user_agent(USER_AGENT);
    if is_loopback(base) {
        builder = builder.no_proxy();
        #[cfg(feature = "https")]
        if base.scheme() == "http" {
            // A local server must work on a machine with no CA store.
            builder = builder.tls_certs_only([]);
        }
    }
    builder.build()
}

fn address(url: &Url) -> Option<IpAddr> {
    let address: IpAddr = url.host_str()?.trim_matches(['[', ']']).parse().ok()?;
    Some(address.to_canonical())
}

fn is_loopback(url: &Url) -> bool {
    url.host_str() == Some("localhost")
        || address(url).is_some_and(|address| address.is_loopback() || address.is_unspecified())
}

/// Whether `url` is on this machine or its network. Hosted services are never plain HTTP.
pub fn is_local(url: &Url) -> bool {
    is_loopback(url) || url.scheme() == "http"
}
