//! A `method` block: a way to encrypt, with the keys that it has been given so far.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use firma_syntax::Diagnostics;
use serde_json::json;

use crate::aes::Aes;
use crate::envelope::{Metadata, base64, bytes_at};
use crate::keys::Keys;
use crate::program::Program;

const MAGIC: &str = "OpenTofu-External-Encryption-Method";

pub(crate) struct Method {
    /// How messages name it.
    name: String,
    algorithm: Algorithm,
    keys: Option<Keys>,
    held: Mutex<Held>,
}

pub(crate) enum Algorithm {
    Unencrypted,
    AesGcm {
        aad: Vec<u8>,
    },
    External {
        encrypt: Program,
        decrypt: Program,
    },
    /// Its block has these errors.
    Unusable(String),
}

/// A key provider is asked once for each key.
#[derive(Default)]
struct Held {
    for_writing: Option<(Metadata, Vec<u8>)>,
    for_reading: BTreeMap<Metadata, Vec<u8>>,
}

impl Method {
    pub(crate) fn new(name: &str, algorithm: Algorithm, keys: Option<Keys>) -> Self {
        Self {
            name: name.into(),
            algorithm,
            keys,
            held: Mutex::default(),
        }
    }

    pub(crate) fn unusable(errors: &Diagnostics) -> Self {
        let first = errors.iter().find(|it| it.is_error());
        let reason = first.map(|it| format!("{}: {}", it.summary, it.detail));
        let reason = reason.unwrap_or_default().trim_end_matches('.').into();
        Self::new("the encryption settings", Algorithm::Unusable(reason), None)
    }

    pub(crate) fn encrypts(&self) -> bool {
        !matches!(self.algorithm, Algorithm::Unencrypted)
    }

    pub(crate) fn check_usable(&self) -> io::Result<()> {
        match &self.algorithm {
            Algorithm::Unusable(reason) => Err(self.named(io::Error::other(reason.clone()))),
            _ => Ok(()),
        }
    }

    /// Shows that it can encrypt, and keeps the key.
    pub(crate) fn prepare(&self) -> io::Result<()> {
        self.encrypt(b"{}").map(drop)
    }

    pub(crate) fn encrypt(&self, clear: &[u8]) -> io::Result<(Metadata, Vec<u8>)> {
        let encrypt = || {
            let (metadata, key) = self.key_for_writing()?;
            let sealed = match &self.algorithm {
                Algorithm::Unencrypted => clear.into(),
                Algorithm::AesGcm { aad } => Aes::new(&key)?.seal(clear, aad)?,
                Algorithm::External { encrypt, .. } => transform(encrypt, &key, clear)?,
                Algorithm::Unusable(reason) => return Err(io::Error::other(reason.clone())),
            };
            Ok((metadata, sealed))
        };
        encrypt().map_err(|error| self.named(error))
    }

    pub(crate) fn decrypt(&self, metadata: &Metadata, sealed: &[u8]) -> io::Result<Vec<u8>> {
        let decrypt = || {
            let key = self.key_for_reading(metadata)?;
            let wrong = || io::Error::other("the key is wrong, or the data is damaged");
            let clear = match &self.algorithm {
                Algorithm::Unencrypted => sealed.into(),
                Algorithm::AesGcm { aad } => Aes::new(&key)?.open(sealed, aad).ok_or_else(wrong)?,
                Algorithm::External { decrypt, .. } => transform(decrypt, &key, sealed)?,
                Algorithm::Unusable(reason) => return Err(io::Error::other(reason.clone())),
            };
            // Only now is the metadata known to be that of someone who had the key.
            if self.keys.as_ref().is_some_and(|it| it.may_reuse(metadata)) {
                (self.held().for_writing).get_or_insert((metadata.clone(), key));
            }
            Ok(clear)
        };
        decrypt().map_err(|error| self.named(error))
    }

    fn key_for_writing(&self) -> io::Result<(Metadata, Vec<u8>)> {
        let Some(keys) = &self.keys else {
            return Ok(Default::default());
        };
        let mut held = self.held();
        if let Some(known) = &held.for_writing {
            return Ok(known.clone());
        }
        let mut metadata = Metadata::new();
        let key = keys.issue(&mut metadata)?;
        // A program may decrypt with another key than it encrypts with.
        if matches!(self.algorithm, Algorithm::AesGcm { .. }) && !metadata.is_empty() {
            held.for_reading.insert(metadata.clone(), key.clone());
        }
        Ok(held.for_writing.insert((metadata, key)).clone())
    }

    fn key_for_reading(&self, metadata: &Metadata) -> io::Result<Vec<u8>> {
        let Some(keys) = &self.keys else {
            return Ok(Vec::new());
        };
        let mut held = self.held();
        if let Some(known) = held.for_reading.get(metadata) {
            return Ok(known.clone());
        }
        let key = keys.recover(metadata)?;
        held.for_reading.insert(metadata.clone(), key.clone());
        Ok(key)
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn named(&self, error: io::Error) -> io::Error {
        io::Error::other(format!("in {}, {error}", self.name))
    }
}

fn transform(program: &Program, key: &[u8], payload: &[u8]) -> io::Result<Vec<u8>> {
    let mut input = json!({ "payload": base64(payload) });
    if !key.is_empty() {
        input["key"] = base64(key).into();
    }
    bytes_at(
        &program.run(MAGIC, &input)?,
        "payload",
        "the program's answer",
    )
}
