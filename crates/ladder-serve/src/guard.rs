//! Who may spend the user's keys.

use std::net::IpAddr;

use axum::http::{HeaderMap, StatusCode, header, uri::Authority};
use sha2::{Digest, Sha256};

use crate::failure::Failure;

pub struct Guard {
    /// Digests are compared, so that the time taken says nothing about the token.
    token: Option<[u8; 32]>,
}

fn is_local(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse::<IpAddr>().is_ok_and(|ip| ip.to_canonical().is_loopback())
    })
}

impl Guard {
    pub fn new(token: Option<&str>) -> Self {
        Self { token: token.map(|token| Sha256::digest(token).into()) }
    }

    pub fn check(&self, headers: &HeaderMap) -> Result<(), Failure> {
        let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host = text(header::HOST.as_str());
        let is_foreign = text(header::ORIGIN.as_str()).is_some_and(|origin| {
            origin.split_once("://").is_none_or(|(_, origin)| Some(origin) != host)
        }) || matches!(text("sec-fetch-site"), Some("cross-site" | "same-site"));
        if is_foreign {
            return Err(Failure::new(
                StatusCode::FORBIDDEN,
                "foreign_origin",
                "web pages of other origins may not use this proxy; call it from your server",
            ));
        }
        let Some(token) = &self.token else {
            // A page whose own name has been pointed at 127.0.0.1 has our origin, but not our name.
            if host.is_none_or(is_local) {
                return Ok(());
            }
            return Err(Failure::new(
                StatusCode::FORBIDDEN,
                "foreign_host",
                "with no token, this proxy answers only as localhost or 127.0.0.1; use that name, or set a token",
            ));
        };
        let given = text(header::AUTHORIZATION.as_str())
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let mut given = given.map(|(_, given)| given).into_iter().chain(text("x-api-key"));
        if given.any(|given| Sha256::digest(given.trim())[..] == token[..]) {
            return Ok(());
        }
        Err(Failure::new(
            StatusCode::UNAUTHORIZED,
            "invalid_api_key",
            "the token is missing or wrong; give the proxy's token as your API key",
        ))
    }
}
