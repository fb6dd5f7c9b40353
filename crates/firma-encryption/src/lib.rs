//! Secrets at rest: OpenTofu's `encryption` block, its format for states and plans, and the seal on
//! a journal.
//!
//! It never writes in clear what is configured to be encrypted, never asks a key provider before
//! the key is needed, and never puts a key, a passphrase or a lineage in a message. The text of an
//! `io::Error` is a clause, to be put after a colon.

mod aes;
mod cipher;
mod envelope;
mod journal;
mod keys;
mod method;
mod program;
mod setup;

use std::collections::BTreeMap;

use firma_config::address::ResourceInstance;
use firma_syntax::Diagnostics;

pub use cipher::{Cipher, Decrypted};
pub use envelope::Form;
pub use journal::{Lineage, SealedJournal, is_orphan, is_sealed};

/// How each kind of file is encrypted. By default none is. Clones share their keys.
#[derive(Clone, Default)]
pub struct Encryption {
    /// For the state, every copy of it, and its journal.
    pub state: Cipher,
    /// For saved plans.
    pub plan: Cipher,
    /// What the configuration deserves to be warned of.
    pub warnings: Diagnostics,
    remote_default: Cipher,
    remotes: BTreeMap<String, Cipher>,
}

impl Encryption {
    /// Stands for a configuration with these `errors`. Whatever would read or write a file fails.
    pub fn unusable(errors: &Diagnostics) -> Self {
        let cipher = Cipher::new([method::Method::unusable(errors).into()]);
        Self {
            state: cipher.clone(),
            plan: cipher.clone(),
            remote_default: cipher,
            ..Self::default()
        }
    }

    /// For the state that this `terraform_remote_state` reads. OpenTofu names it as `NAME`,
    /// `NAME[0]` or `CALL.NAME`, and keeps the word `module` before any further call.
    pub fn of_data_source(&self, address: &ResourceInstance) -> &Cipher {
        let name = (address.to_string()).replacen("data.terraform_remote_state.", "", 1);
        let name = name.strip_prefix("module.").unwrap_or(&name);
        self.remotes.get(name).unwrap_or(&self.remote_default)
    }
}
