//! What keeps a command from a state before it has opened one.

use firma_syntax::Diagnostic;

use super::Command;
use super::workspace::Workspace;
use crate::context::Context;

impl Command {
    /// Fails if the command would store or read a state or a plan other than the user means it to.
    pub(crate) fn check_state_access(&self, context: &Context) -> Result<(), Diagnostic> {
        match self.uses_states() {
            true => context.reader().check_no_encryption(),
            false => Ok(()),
        }
    }

    /// Those that do not are listed, so that a new command is refused until it is.
    fn uses_states(&self) -> bool {
        match self {
            Self::Init(init) => init.reads_the_state(),
            Self::Providers(providers) => providers.reads_the_state(),
            Self::Validate(_)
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
