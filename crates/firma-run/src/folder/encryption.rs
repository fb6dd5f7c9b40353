//! How a folder's states and plans are encrypted.

use firma_config::LoadOptions;
use firma_config::inputs::Argument;
use firma_encryption::Encryption;
use firma_syntax::Diagnostics;

use super::Folder;
use crate::state::Opener;

impl Folder {
    /// What its `encryption` block and `TF_ENCRYPTION` ask for in the current workspace. If they
    /// have errors, no file can be read or written by it.
    pub fn encryption(&self) -> Encryption {
        or_unusable(self.checked_encryption())
    }

    /// The same, or those errors.
    pub fn checked_encryption(&self) -> Result<Encryption, Diagnostics> {
        self.encryption_with(&self.arguments)
    }

    /// `opener` with the key of `workspace`, since a key may depend on `terraform.workspace`.
    pub fn keyed_for(&self, workspace: &str, opener: &Opener) -> Opener {
        let encryption = self.encryption_in(Some(workspace), &self.arguments);
        opener.with_cipher(&or_unusable(encryption).state)
    }

    pub(super) fn encryption_with(
        &self,
        arguments: &[Argument],
    ) -> Result<Encryption, Diagnostics> {
        // Whoever needs the workspace reports what is wrong with it.
        self.encryption_in(self.workspace().ok().as_deref(), arguments)
    }

    fn encryption_in(
        &self,
        workspace: Option<&str>,
        arguments: &[Argument],
    ) -> Result<Encryption, Diagnostics> {
        let options = LoadOptions {
            workspace,
            ..self.load_options(arguments)
        };
        let load = || Encryption::load(&self.files, &options);
        if arguments != self.arguments {
            return load();
        }
        let mut loaded = self.encryption.borrow_mut();
        loaded
            .entry(workspace.map(String::from))
            .or_insert_with(load)
            .clone()
    }
}

fn or_unusable(loaded: Result<Encryption, Diagnostics>) -> Encryption {
    loaded.unwrap_or_else(|errors| Encryption::unusable(&errors))
}
