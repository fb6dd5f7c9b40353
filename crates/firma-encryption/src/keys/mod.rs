//! Key providers. Each gives a new key with metadata, and the same key again for that metadata.

mod aws_kms;
mod azure_vault;
mod external;
mod gcp_kms;
mod openbao;
mod pbkdf2;

use std::io;
use std::ops::RangeInclusive;

use firma_cloud::arguments::{Arguments, wrong};
use firma_http::{Request, Url};
use firma_value::schema::Block;
use serde_json::Value;

use crate::envelope::{Metadata, base64, from_base64};

/// How messages name what a provider has stored, and what its server says.
const METADATA: &str = "the key's metadata";
const ANSWER: &str = "the server's answer";

pub(crate) const KINDS: &[Kind] = &[
    aws_kms::KIND,
    azure_vault::KIND,
    external::KIND,
    gcp_kms::KIND,
    openbao::KIND,
    pbkdf2::KIND,
];

/// A type of key provider.
pub(crate) struct Kind {
    pub(crate) name: &'static str,
    /// Without `chain`.
    pub(crate) schema: fn() -> Block,
    /// Whether `chain` can name the provider whose key it starts from.
    pub(crate) chains: bool,
    /// Checks the arguments, of which `chain` is only true or false, but reaches no server.
    pub(crate) prepare: fn(Arguments<'_>) -> io::Result<Box<dyn Provider>>,
}

/// Its calls block. `chained` is the key of the provider in its `chain`, if it has one.
pub(crate) trait Provider: Send + Sync {
    /// A new key, and its metadata.
    fn issue(&self, chained: Option<&[u8]>) -> io::Result<(Vec<u8>, Value)>;

    fn recover(&self, metadata: &Value, chained: Option<&[u8]>) -> io::Result<Vec<u8>>;

    /// Whether it cannot be asked for the key of a file that has no metadata under its name.
    fn needs_metadata(&self) -> bool {
        true
    }

    /// Whether the key with this metadata is as good for writing as a new one.
    fn may_reuse(&self, _metadata: &Value) -> bool {
        false
    }
}

/// The value of a `keys` or `chain` argument.
pub(crate) enum Keys {
    /// Bytes that the configuration spells out.
    Given {
        encryption: Vec<u8>,
        decryption: Option<Vec<u8>>,
    },
    Provided(Source),
}

/// A `key_provider` block.
pub(crate) struct Source {
    pub(crate) address: String,
    /// What its metadata is stored under: its alias, or else its address.
    pub(crate) name: String,
    pub(crate) provider: Box<dyn Provider>,
    pub(crate) chain: Option<Box<Keys>>,
}

impl Keys {
    /// A key for writing. What it takes to get it again is added to `metadata`.
    pub(crate) fn issue(&self, metadata: &mut Metadata) -> io::Result<Vec<u8>> {
        let source = match self {
            Self::Given { encryption, .. } => return Ok(encryption.clone()),
            Self::Provided(source) => source,
        };
        let chained = source
            .chain
            .as_ref()
            .map(|it| it.issue(metadata))
            .transpose()?;
        let issued = source.provider.issue(chained.as_deref());
        let (key, own) = issued.map_err(|error| source.failed(&error))?;
        match metadata.insert(source.name.clone(), base64(own.to_string())) {
            None => Ok(key),
            Some(_) => Err(wrong(format!(
                "two key providers have the encrypted_metadata_alias {:?}",
                source.name
            ))),
        }
    }

    /// The key for reading a file with this `metadata`.
    pub(crate) fn recover(&self, metadata: &Metadata) -> io::Result<Vec<u8>> {
        let source = match self {
            Self::Given { decryption, .. } => {
                return (decryption.clone()).ok_or_else(|| wrong("no decryption_key is given"));
            }
            Self::Provided(source) => source,
        };
        let own = source.metadata_in(metadata)?;
        let chained = source
            .chain
            .as_ref()
            .map(|it| it.recover(metadata))
            .transpose()?;
        let key = source.provider.recover(&own, chained.as_deref());
        key.map_err(|error| source.failed(&error))
    }

    /// See [`Provider::may_reuse`]. The key of a chain is always new, like that at its start.
    pub(crate) fn may_reuse(&self, metadata: &Metadata) -> bool {
        let Self::Provided(source @ Source { chain: None, .. }) = self else {
            return false;
        };
        let own = source.metadata_in(metadata);
        metadata.len() == 1 && own.is_ok_and(|it| source.provider.may_reuse(&it))
    }
}

impl Source {
    fn metadata_in(&self, metadata: &Metadata) -> io::Result<Value> {
        match metadata.get(&self.name) {
            Some(text) => serde_json::from_slice(&from_base64(text, METADATA)?)
                .map_err(|_| wrong(format!("{METADATA} is not JSON"))),
            None if self.provider.needs_metadata() => {
                let (name, names) = (&self.name, Vec::from_iter(metadata.keys()));
                Err(wrong(format!(
                    "the key is from {name:?}, and the file has its key from {names:?}"
                )))
            }
            None => Ok(Value::Null),
        }
    }

    fn failed(&self, error: &io::Error) -> io::Error {
        io::Error::other(format!("{} gives no key: {error}", self.address))
    }
}

/// A number of bytes in the argument `name`, which must be set unless there is a `default`.
fn length(
    arguments: Arguments<'_>,
    name: &str,
    default: Option<u32>,
    allowed: RangeInclusive<u32>,
) -> io::Result<usize> {
    let length = arguments.count(name, &[])?.or(default);
    let (least, most) = (allowed.start(), allowed.end());
    let invalid = || wrong(format!("{name} must be from {least} to {most}"));
    Ok(length
        .filter(|it| allowed.contains(it))
        .ok_or_else(invalid)? as usize)
}

/// A call that may be sent twice, since no key provider stores anything for it.
fn post(url: Url, content_type: &str, body: &Value) -> Request {
    let request = Request::new("POST", url).header("Content-Type", content_type);
    request.body(body.to_string()).repeatable(true)
}
