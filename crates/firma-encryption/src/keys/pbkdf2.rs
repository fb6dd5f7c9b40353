//! The key provider `pbkdf2`: a key from a passphrase, or from another provider's key.

use std::io;

use firma_cloud::arguments::{Arguments, block, optional, wrong};
use firma_value::Type;
use pbkdf2::pbkdf2_hmac;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Sha256, Sha512};

use super::{Kind, METADATA, Provider, length};
use crate::aes::random;
use crate::envelope::{base64, bytes_at};

const LEAST_ITERATIONS: u32 = 200_000;
const SHORTEST_PASSPHRASE: usize = 16;
/// For a key and for a salt. A damaged file must not ask for all the memory there is.
const MOST_BYTES: u32 = 65_536;

pub(super) const KIND: Kind = Kind {
    name: "pbkdf2",
    schema: || {
        block([
            optional(Type::String, "passphrase hash_function"),
            optional(Type::Number, "key_length iterations salt_length"),
        ])
    },
    chains: true,
    prepare: |arguments| Ok(Box::new(Pbkdf2::new(arguments)?)),
};

struct Pbkdf2 {
    /// Empty with a chain.
    passphrase: String,
    terms: Terms,
    salt_length: usize,
}

/// The metadata, less the salt.
#[derive(PartialEq, Serialize, Deserialize)]
struct Terms {
    iterations: u32,
    hash_function: Hash,
    key_length: usize,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Hash {
    Sha256,
    Sha512,
}

impl Pbkdf2 {
    fn new(arguments: Arguments<'_>) -> io::Result<Self> {
        let passphrase = arguments.text("passphrase");
        match (&passphrase, arguments.is_on("chain")) {
            (Some(passphrase), false) => check_length("the passphrase", passphrase.as_bytes())?,
            (None, true) => {}
            _ => return Err(wrong("exactly one of passphrase and chain must be set")),
        }
        let iterations = arguments.count("iterations", &[])?.unwrap_or(600_000);
        if iterations < LEAST_ITERATIONS {
            return Err(wrong(format!(
                "iterations must be at least {LEAST_ITERATIONS}"
            )));
        }
        let hash_function = match arguments.text("hash_function").as_deref() {
            Some("sha256") => Hash::Sha256,
            Some("sha512") | None => Hash::Sha512,
            Some(_) => return Err(wrong("hash_function must be sha256 or sha512")),
        };
        Ok(Self {
            passphrase: passphrase.unwrap_or_default(),
            terms: Terms {
                iterations,
                hash_function,
                key_length: length(arguments, "key_length", Some(32), 1..=MOST_BYTES)?,
            },
            salt_length: length(arguments, "salt_length", Some(32), 1..=MOST_BYTES)?,
        })
    }

    fn derive(&self, terms: &Terms, salt: &[u8], chained: Option<&[u8]>) -> io::Result<Vec<u8>> {
        let secret = chained.unwrap_or(self.passphrase.as_bytes());
        check_length("the key of its chain", secret)?;
        let mut key = vec![0; terms.key_length];
        match terms.hash_function {
            Hash::Sha256 => pbkdf2_hmac::<Sha256>(secret, salt, terms.iterations, &mut key),
            Hash::Sha512 => pbkdf2_hmac::<Sha512>(secret, salt, terms.iterations, &mut key),
        }
        Ok(key)
    }
}

fn check_length(what: &str, secret: &[u8]) -> io::Result<()> {
    match secret.len() {
        SHORTEST_PASSPHRASE.. => Ok(()),
        _ => Err(wrong(format!(
            "{what} must have at least {SHORTEST_PASSPHRASE} bytes"
        ))),
    }
}

fn read(metadata: &Value) -> io::Result<(Terms, Vec<u8>)> {
    let terms = Terms::deserialize(metadata).ok();
    let terms = terms.filter(|it| it.iterations > 0 && it.key_length <= MOST_BYTES as usize);
    let terms = terms.ok_or_else(|| wrong(format!("{METADATA} is not that of pbkdf2")))?;
    Ok((terms, bytes_at(metadata, "salt", METADATA)?))
}

impl Provider for Pbkdf2 {
    fn issue(&self, chained: Option<&[u8]>) -> io::Result<(Vec<u8>, Value)> {
        let salt = random(self.salt_length)?;
        let mut metadata = serde_json::to_value(&self.terms)?;
        metadata["salt"] = base64(&salt).into();
        Ok((self.derive(&self.terms, &salt, chained)?, metadata))
    }

    fn recover(&self, metadata: &Value, chained: Option<&[u8]>) -> io::Result<Vec<u8>> {
        let (terms, salt) = read(metadata)?;
        self.derive(&terms, &salt, chained)
    }

    /// Another salt would keep out nobody who has the passphrase, and costs as much as the first.
    fn may_reuse(&self, metadata: &Value) -> bool {
        read(metadata)
            .is_ok_and(|(terms, salt)| terms == self.terms && salt.len() == self.salt_length)
    }
}
