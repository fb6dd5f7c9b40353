//! What keeps a command from a state before it has opened one.

use firma_syntax::Diagnostics;

use super::Command;
use super::workspace::Workspace;
use crate::context::Context;

impl Command {
    /// Fails if the command uses states or plans, and it is not clear how they are encrypted.
    pub(crate) fn check_state_access(&self, context: &Context) -> Result<(), Diagnostics> {
        match self.uses_states() {
            true => context.folder.checked_encryption().map(drop),
            false => Ok(()),
        }
    }

    /// `test` and `doctor` can do some of their work without a key. `init` checks later, since it
    /// may first fetch the root module.
    fn uses_states(&self) -> bool {
        match self {
            Self::Providers(providers) => providers.reads_the_state(),
            Self::Init(_)
            | Self::Validate(_)
            | Self::Test(_)
            | Self::Doctor(_)
            | Self::ForceUnlock(_)
            | Self::Fmt(_)
            | Self::Get(_)
            | Self::Modules(_)
            | Self::Metadata(_)
            | Self::Login(_)
            | Self::Logout(_)
            | Self::Completions(_)
            | Self::Version(_)
            | Self::Workspace(Workspace::List(_) | Workspace::Show(_)) => false,
            _ => true,
        }
    }
}
