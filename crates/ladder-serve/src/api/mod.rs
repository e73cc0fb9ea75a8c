//! A small codec for each API. All read into one request, and write from one stream of events.

mod blocks;
mod chat_reply;
mod chat_request;
mod codec;
mod messages_reply;
mod messages_request;
pub mod object;
mod parts;
mod responses_reply;
mod responses_request;
mod responses_tools;

use axum::{
    http::header,
    response::{IntoResponse, Response},
};

pub use self::codec::{Encoder, Incoming, take_model};
use self::object::Object;
use crate::failure::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Chat,
    Responses,
    Messages,
}

impl Api {
    pub fn read(self, body: &[u8]) -> Result<Incoming, Failure> {
        let read = match self {
            Self::Chat => chat_request::read,
            Self::Responses => responses_request::read,
            Self::Messages => messages_request::read,
        };
        Object::body(body).and_then(read).map_err(Failure::bad_request)
    }

    pub fn fail(self, failure: &Failure) -> Response {
        let body = match self {
            Self::Chat | Self::Responses => chat_reply::error(failure),
            Self::Messages => messages_reply::error(failure),
        };
        (failure.status, failure.headers(), json(body.to_string())).into_response()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        Api::Chat.fail(&self)
    }
}

pub fn json(body: String) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], body).into_response()
}
