//! One kind of file's method and fallbacks: what is written, and what may be read.

use std::sync::Arc;
use std::{io, thread};

use async_trait::async_trait;
use firma_state::{Codec, Decoded, FormatError, Revision, State};

use crate::envelope::Envelope;
use crate::method::Method;

/// Encrypts with its first method, and decrypts with any. With none, all stays in clear.
///
/// A call that is not `async` blocks while it waits for a key provider.
#[derive(Clone, Default)]
pub struct Cipher(Arc<[Arc<Method>]>);

/// The content of a file.
pub struct Decrypted {
    /// In clear.
    pub bytes: Vec<u8>,
    /// Whether it took a fallback to read it.
    pub is_outdated: bool,
}

impl Cipher {
    pub(crate) fn new(methods: impl IntoIterator<Item = Arc<Method>>) -> Self {
        Self(methods.into_iter().collect())
    }

    /// Whether what it writes is encrypted.
    pub fn encrypts(&self) -> bool {
        self.writer().is_some()
    }

    fn writer(&self) -> Option<&Method> {
        self.0.first().map(|it| &**it).filter(|it| it.encrypts())
    }

    /// Gets the key for writing, so that no later write depends on a key provider. Call it after
    /// reading, which may have given that key already.
    pub async fn prepare(&self) -> io::Result<()> {
        self.aside(|it| it.writer().map_or(Ok(()), Method::prepare))
            .await
    }

    /// What to store for `clear`.
    pub fn encrypt(&self, clear: Vec<u8>) -> io::Result<Vec<u8>> {
        self.encrypt_as(clear, None)
    }

    /// What to store for `state` under this lineage and serial.
    pub fn encrypt_state(&self, state: &State, revision: &Revision) -> io::Result<Vec<u8>> {
        self.encrypt_as(state.to_text_as(revision).into(), Some(revision))
    }

    fn encrypt_as(&self, clear: Vec<u8>, revision: Option<&Revision>) -> io::Result<Vec<u8>> {
        match self.seal(&clear, revision)? {
            Some(envelope) => Ok(serde_json::to_vec(&envelope)?),
            None => Ok(clear),
        }
    }

    /// `None` unless it [encrypts](Self::encrypts).
    pub(crate) fn seal(
        &self,
        clear: &[u8],
        revision: Option<&Revision>,
    ) -> io::Result<Option<Envelope>> {
        let sealed = self.writer().map(|it| it.encrypt(clear)).transpose()?;
        Ok(sealed.map(|(metadata, sealed)| Envelope::new(metadata, &sealed, revision)))
    }

    /// The content of a file that holds `stored`.
    pub fn decrypt(&self, stored: Vec<u8>) -> io::Result<Decrypted> {
        match Envelope::parse(&stored) {
            Some(envelope) => self.open(&envelope),
            None => self.admit_clear().map(|()| Decrypted {
                bytes: stored,
                is_outdated: self.encrypts(),
            }),
        }
    }

    /// Fails unless a file that is not encrypted may be read. Anyone could have written it.
    pub fn admit_clear(&self) -> io::Result<()> {
        if self.0.is_empty() || self.0.iter().any(|it| !it.encrypts()) {
            return Ok(());
        }
        self.0[0].check_usable()?;
        Err(io::Error::other(
            "it is not encrypted, and the configuration says that it should be; to accept it, add \
             a fallback block with a method of the type \"unencrypted\"",
        ))
    }

    pub(crate) fn open(&self, envelope: &Envelope) -> io::Result<Decrypted> {
        let (metadata, sealed) = envelope.contents()?;
        let mut reasons = Vec::new();
        for (position, method) in self.0.iter().enumerate().filter(|it| it.1.encrypts()) {
            match method.decrypt(&metadata, &sealed) {
                Ok(bytes) => {
                    let is_outdated = position > 0;
                    return Ok(Decrypted { bytes, is_outdated });
                }
                Err(error) => reasons.push(error.to_string()),
            }
        }
        Err(io::Error::other(match reasons.is_empty() {
            true => FormatError::Encrypted.to_string(),
            false => format!("it cannot be decrypted: {}", reasons.join("; ")),
        }))
    }

    /// Does `work` on a thread that nothing waits for, so that a run can be stopped meanwhile.
    pub(crate) async fn aside<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        if self.0.is_empty() {
            return work(self);
        }
        let ((sender, result), cipher) = (tokio::sync::oneshot::channel(), self.clone());
        let thread = thread::Builder::new().name("encryption".into());
        thread.spawn(move || drop(sender.send(work(&cipher))))?;
        result.await.map_err(io::Error::other)?
    }
}

#[async_trait(?Send)]
impl Codec for Cipher {
    async fn decode(&self, bytes: &[u8]) -> Result<Decoded, FormatError> {
        let undecrypted = |error: io::Error| FormatError::Undecrypted(error.to_string());
        let envelope = match State::parse(bytes) {
            Ok(None) => return Ok(Decoded::default()),
            Ok(state) => {
                self.admit_clear().map_err(undecrypted)?;
                let is_outdated = self.encrypts();
                return Ok(Decoded { state, is_outdated });
            }
            Err(FormatError::Encrypted) => Envelope::parse(bytes),
            Err(error) => return Err(error),
        };
        let damaged =
            || FormatError::Undecrypted("the fields around its encrypted data are damaged".into());
        let envelope = envelope.ok_or_else(damaged)?;
        let opened = self
            .aside(move |it| Ok((it.open(&envelope)?, envelope)))
            .await;
        let (Decrypted { bytes, is_outdated }, envelope) = opened.map_err(undecrypted)?;
        let state = State::parse(&bytes)?.filter(|it| envelope.describes(&it.revision()));
        Ok(Decoded {
            state: Some(state.ok_or_else(damaged)?),
            is_outdated,
        })
    }

    async fn encode(&self, state: &State, revision: &Revision) -> io::Result<Vec<u8>> {
        let (text, revision) = (state.to_text_as(revision), revision.clone());
        self.aside(move |it| it.encrypt_as(text.into(), Some(&revision)))
            .await
    }
}
