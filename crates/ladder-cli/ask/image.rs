//! Images as parts of a user's turn.

use std::{io::Read, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use ladder::{
    Json,
    llm_core::{Content, text::excerpt},
};
use serde_json::json;

use crate::{
    failure::{Failure, Outcome},
    input::{Input, unreadable},
};

/// The limit of the most generous service.
const MAX_BYTES: u64 = 20 << 20;
const TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/// The part for an image file, or for a URL, which is the server's to fetch.
pub fn part(name: &str) -> Outcome<Json> {
    let is_url = ["https://", "http://", "data:image/"].iter().any(|start| name.starts_with(start));
    let url = if is_url { name.to_owned() } else { embedded(name)? };
    Ok(json!({"type": "image_url", "image_url": {"url": url}}).into())
}

fn embedded(path: &str) -> Outcome<String> {
    let name = excerpt(path, 200);
    let mut bytes = Vec::new();
    let file = Input::file(Path::new(path))?.reader;
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|error| unreadable(&name, &error))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Failure::Usage(format!("{name} is over the limit of 20 MiB; scale it down")));
    }
    let kind = infer::get(&bytes).map(|kind| kind.mime_type()).filter(|kind| TYPES.contains(kind));
    let kind = kind.ok_or_else(|| {
        Failure::Usage(format!("{name} is not a PNG, JPEG, GIF or WebP image; convert it to one"))
    })?;
    Ok(format!("data:{kind};base64,{}", BASE64_STANDARD.encode(bytes)))
}

/// `images`, and then `text`: a server that is short of context drops the first parts.
pub fn before(images: &[Json], text: String) -> Content {
    match images {
        [] => text.into(),
        images => Content::Parts(images.to_vec()).join(text.into()),
    }
}
