//! The seal on a journal.
//!
//! A sealed part is text. Its first line says how to get its key. Each further line is what one
//! write has stored, under AES-256-GCM and in Base64. So an append stays an append, and a crash
//! tears only the last line. Each line is bound to the one before, and cannot be moved or dropped
//! from the middle.
//!
//! The key of an encrypted state's journal is random, and encrypted as the state is. On a server,
//! that of any other journal is derived from the state's lineage, which is random and is written
//! nowhere else.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;
use std::{fmt, io};

use async_trait::async_trait;
use firma_journal::{Part, Storage};
use ring::hkdf::{HKDF_SHA256, Salt};
use serde::{Deserialize, Serialize};

use crate::aes::{Aes, TAG_LENGTH, random};
use crate::envelope::{Envelope, base64, from_base64};
use crate::{Cipher, Decrypted};

const FORMAT: u32 = 1;
/// A journal in clear begins with a checksum.
const START: u8 = b'{';
const KEY_LENGTH: usize = 32;

/// The state beside which a journal lies on a server.
#[async_trait(?Send)]
pub trait Lineage {
    /// That of the stored state, if there is one.
    async fn lineage(&self) -> io::Result<Option<String>>;
}

/// Seals all that goes to a [`Storage`], as far as there is a key, and opens all that comes back.
pub struct SealedJournal {
    storage: Box<dyn Storage>,
    cipher: Cipher,
    state: Option<Rc<dyn Lineage>>,
    /// The one that `cipher` has made. Encrypting a key may take a program or a server.
    seal: RefCell<Option<Seal>>,
    /// How each part goes on, if the last write to it has succeeded. `None` for one in clear.
    ends: RefCell<BTreeMap<Part, Option<End>>>,
    /// The recent writes, if they are stored in a form that is no longer written. They can lie
    /// unchanged for longer than a fallback is kept.
    outdated_recent: RefCell<Option<Vec<u8>>>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    firma_sealed_journal: u32,
    key: Key,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Key {
    Encrypted(Envelope),
    /// `check` tells another lineage from damage.
    OfLineage {
        salt: String,
        check: String,
    },
}

#[derive(Clone)]
struct Seal {
    first_line: Vec<u8>,
    aes: Aes,
}

/// The place after some lines.
struct End {
    aes: Aes,
    /// The tag of the last, which the next one authenticates.
    link: Vec<u8>,
}

impl Seal {
    fn new(key: Key, secret: &[u8]) -> io::Result<Self> {
        let mut first_line = serde_json::to_vec(&Header {
            firma_sealed_journal: FORMAT,
            key,
        })?;
        first_line.push(b'\n');
        let aes = Aes::new(secret)?;
        Ok(Self { first_line, aes })
    }

    fn of_lineage(lineage: &str) -> io::Result<Self> {
        let salt = base64(random(KEY_LENGTH)?);
        let (secret, check) = derive(lineage, &salt)?;
        Self::new(Key::OfLineage { salt, check }, &secret)
    }
}

/// A key, and a text that only this lineage gives.
fn derive(lineage: &str, salt: &str) -> io::Result<([u8; KEY_LENGTH], String)> {
    let secret = Salt::new(HKDF_SHA256, salt.as_bytes()).extract(lineage.as_bytes());
    let expand = |purpose: &str| {
        let mut bytes = [0; KEY_LENGTH];
        let filled =
            (secret.expand(&[purpose.as_bytes()], HKDF_SHA256)).and_then(|it| it.fill(&mut bytes));
        filled
            .map(|()| bytes)
            .map_err(|_| io::Error::other("no key can be derived"))
    };
    Ok((
        expand("firma journal key")?,
        base64(expand("firma journal check")?),
    ))
}

impl End {
    fn of_header(aes: Aes, part: Part) -> Self {
        let link = match part {
            Part::Log => b"log".into(),
            Part::Recent => b"recent".into(),
        };
        Self { aes, link }
    }

    fn seal(&mut self, clear: &[u8]) -> io::Result<Vec<u8>> {
        let sealed = self.aes.seal(clear, &self.link)?;
        self.pass(&sealed);
        Ok((base64(sealed) + "\n").into())
    }

    fn open(&mut self, line: &[u8]) -> Option<Vec<u8>> {
        let sealed = from_base64(line.trim_ascii_end(), "").ok()?;
        let clear = self.aes.open(&sealed, &self.link)?;
        self.pass(&sealed);
        Some(clear)
    }

    fn pass(&mut self, sealed: &[u8]) {
        self.link = sealed[sealed.len() - TAG_LENGTH..].into();
    }

    /// What `lines` hold, less a torn tail. The first came with the header, and is never torn.
    fn open_all(mut self, lines: &[&[u8]]) -> io::Result<Vec<u8>> {
        let mut clear = Vec::new();
        for index in 0..lines.len().max(1) {
            let line = lines.get(index).copied().unwrap_or_default();
            let is_last_append = index > 0 && index + 1 == lines.len();
            match self.open(line) {
                Some(bytes) => clear.extend(bytes),
                None if is_last_append && firma_journal::is_torn(line) => {}
                None => return Err(damaged(index + 2)),
            }
        }
        Ok(clear)
    }
}

fn damaged(line: usize) -> io::Error {
    io::Error::other(format!("line {line} is damaged: its seal is broken"))
}

#[derive(Debug)]
struct Orphan;

impl fmt::Display for Orphan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "its key is in a state that has since been replaced or deleted; put any version of \
             that state back with \"firma state push -force FILE\", or delete the journal to \
             forget what it holds",
        )
    }
}

impl std::error::Error for Orphan {}

/// Whether `error` says that a journal belongs to another state than the stored one.
pub fn is_orphan(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|it| it.is::<Orphan>())
}

/// Whether a part of a journal that is `stored` so has a seal.
pub fn is_sealed(stored: &[u8]) -> bool {
    stored.first() == Some(&START)
}

impl SealedJournal {
    /// `cipher` is the state's. Without the `state`, only a cipher that encrypts seals anything.
    pub fn new(
        storage: impl Storage + 'static,
        cipher: &Cipher,
        state: Option<Rc<dyn Lineage>>,
    ) -> Self {
        Self {
            storage: Box::new(storage),
            cipher: cipher.clone(),
            state,
            seal: RefCell::default(),
            ends: RefCell::default(),
            outdated_recent: RefCell::default(),
        }
    }

    /// Whether a state must be stored before anything is written here.
    pub fn needs_state(&self) -> bool {
        self.state.is_some() && !self.cipher.encrypts()
    }

    async fn lineage(&self) -> io::Result<Option<String>> {
        match &self.state {
            Some(state) => Ok(state.lineage().await?.filter(|it| !it.is_empty())),
            None => Ok(None),
        }
    }

    /// The seal for a part that is written anew, unless that is to be in clear.
    async fn seal(&self) -> io::Result<Option<Seal>> {
        if self.needs_state() {
            let missing = || io::Error::other("no state is stored yet, to give it a key");
            return Seal::of_lineage(&self.lineage().await?.ok_or_else(missing)?).map(Some);
        }
        if self.cipher.encrypts() && self.seal.borrow().is_none() {
            let seal = self.cipher.aside(|cipher| {
                let secret = random(KEY_LENGTH)?;
                let envelope = cipher.seal(&secret, None)?;
                envelope
                    .map(|it| Seal::new(Key::Encrypted(it), &secret))
                    .transpose()
            });
            let seal = seal.await?;
            self.seal.replace(seal);
        }
        Ok(self.seal.borrow().clone())
    }

    /// The bytes of a whole part, and how it goes on.
    async fn close(&self, part: Part, clear: Vec<u8>) -> io::Result<(Vec<u8>, Option<End>)> {
        let Some(Seal { first_line, aes }) = self.seal().await? else {
            return Ok((clear, None));
        };
        let mut end = End::of_header(aes, part);
        Ok(([first_line, end.seal(&clear)?].concat(), Some(end)))
    }

    async fn open(&self, part: Part, stored: Vec<u8>) -> io::Result<Decrypted> {
        if !is_sealed(&stored) {
            self.cipher.admit_clear()?;
            return Ok(Decrypted {
                bytes: stored,
                is_outdated: self.cipher.encrypts() || self.needs_state(),
            });
        }
        let lines: Vec<_> = stored.split_inclusive(|&byte| byte == b'\n').collect();
        let secret = self.key_in(lines[0]).await?;
        let end = End::of_header(Aes::new(&secret.bytes)?, part);
        Ok(Decrypted {
            bytes: end.open_all(&lines[1..])?,
            ..secret
        })
    }

    async fn key_in(&self, first_line: &[u8]) -> io::Result<Decrypted> {
        let header: serde_json::Value =
            serde_json::from_slice(first_line).map_err(|_| damaged(1))?;
        if (header["firma_sealed_journal"].as_u64()).is_some_and(|it| it != u64::from(FORMAT)) {
            return Err(io::Error::other("another version of firma has sealed it"));
        }
        match Header::deserialize(header).map_err(|_| damaged(1))?.key {
            Key::Encrypted(envelope) => self.cipher.aside(move |it| it.open(&envelope)).await,
            Key::OfLineage { .. } if self.state.is_none() => Err(io::Error::other(
                "it was sealed on a server, and can be read only beside its state there",
            )),
            Key::OfLineage { salt, check } => {
                // An encrypted state shows its lineage, so anyone could have made this seal.
                self.cipher.admit_clear()?;
                let derived = self
                    .lineage()
                    .await?
                    .map(|it| derive(&it, &salt))
                    .transpose()?;
                let (secret, _) =
                    (derived.filter(|it| it.1 == check)).ok_or(io::Error::other(Orphan))?;
                Ok(Decrypted {
                    bytes: secret.into(),
                    is_outdated: self.cipher.encrypts(),
                })
            }
        }
    }

    async fn store(&self, part: Part, clear: Vec<u8>) -> io::Result<()> {
        self.ends.borrow_mut().remove(&part);
        let (bytes, end) = self.close(part, clear).await?;
        self.storage.replace(part, bytes).await?;
        self.ends.borrow_mut().insert(part, end);
        Ok(())
    }

    /// Follows a change of `part`, which shows that this run may write.
    async fn renew_recent(&self, part: Part) {
        if let Some(recent) = self.outdated_recent.take().filter(|_| part == Part::Log) {
            // A run can do without them.
            _ = self.store(Part::Recent, recent).await;
        }
    }
}

#[async_trait(?Send)]
impl Storage for SealedJournal {
    async fn read(&self, part: Part) -> io::Result<Option<Vec<u8>>> {
        let Some(stored) = self.storage.read(part).await? else {
            return Ok(None);
        };
        let opened = self.open(part, stored).await;
        if part == Part::Log {
            return Ok(Some(opened?.bytes));
        }
        // They outlive their state and their key, and losing them loses no object.
        let recent = opened.ok();
        let outdated = recent.as_ref().filter(|it| it.is_outdated);
        self.outdated_recent
            .replace(outdated.map(|it| it.bytes.clone()));
        Ok(recent.map(|it| it.bytes))
    }

    async fn replace(&self, part: Part, bytes: Vec<u8>) -> io::Result<()> {
        self.store(part, bytes).await?;
        self.renew_recent(part).await;
        Ok(())
    }

    async fn replace_during_save(&self, recent: Vec<u8>) -> io::Result<()> {
        self.outdated_recent.take();
        self.ends.borrow_mut().remove(&Part::Recent);
        let (bytes, _) = self.close(Part::Recent, recent).await?;
        self.storage.replace_during_save(bytes).await
    }

    async fn append(&self, part: Part, mut bytes: Vec<u8>) -> io::Result<()> {
        let known = self.ends.borrow_mut().remove(&part);
        let Some(mut end) = known else {
            // What another has written may have another seal, or a torn tail.
            let before = self.read(part).await?.ok_or(io::ErrorKind::NotFound)?;
            return self.replace(part, [before, bytes].concat()).await;
        };
        if let Some(end) = &mut end {
            bytes = end.seal(&bytes)?;
        }
        self.storage.append(part, bytes).await?;
        self.ends.borrow_mut().insert(part, end);
        Ok(())
    }

    async fn remove(&self, part: Part) -> io::Result<()> {
        self.ends.borrow_mut().remove(&part);
        self.storage.remove(part).await?;
        self.renew_recent(part).await;
        Ok(())
    }

    fn patience(&self) -> Duration {
        self.storage.patience()
    }

    fn is_distant(&self) -> bool {
        self.storage.is_distant()
    }
}
