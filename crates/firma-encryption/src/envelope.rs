//! OpenTofu's format for an encrypted state or plan.

use std::collections::BTreeMap;
use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use firma_environment::Saved;
use firma_state::Revision;
use serde::{Deserialize, Serialize};

const VERSION: &str = "v0";

/// What each key provider needs to give a key again: JSON in Base64, by the provider's name.
pub(crate) type Metadata = BTreeMap<String, String>;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Envelope {
    /// A state shows this and its lineage, for the servers that go by them.
    #[serde(skip_serializing_if = "Option::is_none")]
    serial: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lineage: Option<String>,
    meta: Option<Metadata>,
    encrypted_data: String,
    encryption_version: String,
}

/// What can be told of a file without a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// It is not encrypted.
    Clear,
    /// It is an encrypted state.
    EncryptedState,
    /// It is something else that is encrypted, such as a plan.
    EncryptedFile,
}

impl Form {
    /// That of the file with these `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        match Envelope::parse(bytes) {
            None => Self::Clear,
            Some(Envelope { lineage: None, .. }) => Self::EncryptedFile,
            Some(_) => Self::EncryptedState,
        }
    }
}

impl Envelope {
    pub(crate) fn new(metadata: Metadata, sealed: &[u8], revision: Option<&Revision>) -> Self {
        Self {
            serial: revision.map(|it| it.serial),
            lineage: revision.map(|it| it.lineage.clone()),
            meta: Some(metadata),
            encrypted_data: base64(sealed),
            encryption_version: VERSION.into(),
        }
    }

    /// `None` for anything else.
    pub(crate) fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes.without_bom()).ok()
    }

    pub(crate) fn contents(&self) -> io::Result<(Metadata, Vec<u8>)> {
        let version = &self.encryption_version;
        if version != VERSION {
            return Err(io::Error::other(format!(
                "it is encrypted in the format {version:?}, and firma reads {VERSION:?}"
            )));
        }
        let sealed = from_base64(&self.encrypted_data, "its encrypted data")?;
        Ok((self.meta.clone().unwrap_or_default(), sealed))
    }

    /// Whether what it shows is true of the state inside, which alone is authenticated.
    pub(crate) fn describes(&self, revision: &Revision) -> bool {
        let lineage = self.lineage.as_ref().filter(|it| !it.is_empty());
        self.serial.is_none_or(|it| it == revision.serial)
            && lineage.is_none_or(|it| *it == revision.lineage)
    }
}

pub(crate) fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

/// `what` names the text in the error.
pub(crate) fn from_base64(text: impl AsRef<[u8]>, what: &str) -> io::Result<Vec<u8>> {
    let invalid = |_| io::Error::other(format!("{what} is not Base64"));
    BASE64_STANDARD.decode(text).map_err(invalid)
}

/// The bytes that the JSON `object`, which `source` names, must have in Base64.
pub(crate) fn bytes_at(
    object: &serde_json::Value,
    name: &str,
    source: &str,
) -> io::Result<Vec<u8>> {
    let text = firma_cloud::field(object, name, source)?;
    from_base64(text, &format!("{name:?} in {source}"))
}
