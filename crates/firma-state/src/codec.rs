//! How a state becomes the bytes that a store keeps.

use std::io;

use async_trait::async_trait;

use crate::{FormatError, Revision, State};

/// Turns states into stored bytes and back, as by encrypting them.
#[async_trait(?Send)]
pub trait Codec: Send {
    /// What `bytes` hold.
    async fn decode(&self, bytes: &[u8]) -> Result<Decoded, FormatError>;

    /// The bytes for `state` under this lineage and serial.
    async fn encode(&self, state: &State, revision: &Revision) -> io::Result<Vec<u8>>;
}

/// What a [`Codec`] has read.
#[derive(Default)]
pub struct Decoded {
    /// `None` if there were no bytes.
    pub state: Option<State>,
    /// Whether the codec no longer writes that form, so that even the same content is stored again.
    pub is_outdated: bool,
}

/// The state's text as it is.
pub struct Clear;

#[async_trait(?Send)]
impl Codec for Clear {
    async fn decode(&self, bytes: &[u8]) -> Result<Decoded, FormatError> {
        Ok(Decoded {
            state: State::parse(bytes)?,
            is_outdated: false,
        })
    }

    async fn encode(&self, state: &State, revision: &Revision) -> io::Result<Vec<u8>> {
        Ok(state.to_text_as(revision).into())
    }
}
