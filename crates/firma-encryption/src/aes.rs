//! AES-GCM as OpenTofu lays it out: a random nonce, the ciphertext, and the tag.

use std::io;

use aes_gcm::aead::consts::U12;
use aes_gcm::aead::{Aead, KeyInit, Payload};
use aes_gcm::aes::Aes192;
use aes_gcm::{Aes128Gcm, Aes256Gcm, AesGcm};
use ring::rand::{SecureRandom, SystemRandom};

const NONCE_LENGTH: usize = 12;
pub(crate) const TAG_LENGTH: usize = 16;

#[derive(Clone)]
pub(crate) enum Aes {
    Bits128(Box<Aes128Gcm>),
    Bits192(Box<AesGcm<Aes192, U12>>),
    Bits256(Box<Aes256Gcm>),
}

impl Aes {
    pub(crate) fn new(key: &[u8]) -> io::Result<Self> {
        let aes = match key.len() {
            16 => KeyInit::new_from_slice(key).map(|it| Self::Bits128(Box::new(it))),
            24 => KeyInit::new_from_slice(key).map(|it| Self::Bits192(Box::new(it))),
            _ => KeyInit::new_from_slice(key).map(|it| Self::Bits256(Box::new(it))),
        };
        aes.map_err(|_| {
            let length = key.len();
            io::Error::other(format!(
                "AES needs a key of 16, 24 or 32 bytes, not of {length}"
            ))
        })
    }

    /// `aad` is not stored, and must be the same to open the result.
    pub(crate) fn seal(&self, msg: &[u8], aad: &[u8]) -> io::Result<Vec<u8>> {
        let nonce = random(NONCE_LENGTH)?;
        let (start, payload) = (nonce[..].into(), Payload { msg, aad });
        let sealed = match self {
            Self::Bits128(aes) => aes.encrypt(start, payload),
            Self::Bits192(aes) => aes.encrypt(start, payload),
            Self::Bits256(aes) => aes.encrypt(start, payload),
        };
        let sealed = sealed.map_err(|_| io::Error::other("it is too large for AES-GCM"))?;
        Ok([nonce, sealed].concat())
    }

    /// `None` if the key or `aad` is another, or the bytes have been changed.
    pub(crate) fn open(&self, sealed: &[u8], aad: &[u8]) -> Option<Vec<u8>> {
        let (nonce, msg) = sealed.split_at_checked(NONCE_LENGTH)?;
        let (start, payload) = (nonce.into(), Payload { msg, aad });
        let opened = match self {
            Self::Bits128(aes) => aes.decrypt(start, payload),
            Self::Bits192(aes) => aes.decrypt(start, payload),
            Self::Bits256(aes) => aes.decrypt(start, payload),
        };
        opened.ok()
    }
}

pub(crate) fn random(length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    let filled = SystemRandom::new().fill(&mut bytes);
    filled.map_err(|_| io::Error::other("the system gives no random bytes"))?;
    Ok(bytes)
}
