//! How a folder's states and plans are encrypted.

use firma_config::LoadOptions;
use firma_config::inputs::Argument;
use firma_encryption::Encryption;
use firma_syntax::Diagnostics;

use super::Folder;

impl Folder {
    /// What its `encryption` block and `TF_ENCRYPTION` ask for. If they have errors, no file can be
    /// read or written by it.
    pub fn encryption(&self) -> Encryption {
        (self.checked_encryption()).unwrap_or_else(|errors| Encryption::unusable(&errors))
    }

    /// The same, or those errors.
    pub fn checked_encryption(&self) -> Result<Encryption, Diagnostics> {
        let load = || self.load_encryption(&self.arguments);
        self.encryption.get_or_init(load).clone()
    }

    pub(super) fn load_encryption(
        &self,
        arguments: &[Argument],
    ) -> Result<Encryption, Diagnostics> {
        // Whoever needs the workspace reports what is wrong with it.
        let workspace = self.workspace().ok();
        let options = LoadOptions {
            workspace: workspace.as_deref(),
            ..self.load_options(arguments)
        };
        Encryption::load(&self.files, &options)
    }
}
