//! Asking a server whether firma may do something with a state.

use firma_syntax::Diagnostic;

use crate::remote::{Remote, Worker};

/// What a command means to do.
#[derive(Clone, Copy)]
pub enum Purpose {
    /// To plan or to apply, on this machine.
    Run,
    /// To write the state outside a run.
    Edit,
    /// To read a state, which must not pass for empty if its workspace is hidden.
    Read,
}

impl Purpose {
    pub(crate) async fn check(self, remote: &Remote) -> Result<(), Diagnostic> {
        let workspace = remote.workspace.clone();
        let worker = Worker::new(remote.service.clone());
        let objection = worker.run(move |it| it.objection(&workspace, self)).await;
        let objection = objection.map_err(|error| {
            let detail = format!("Cannot use {}: {error}.", remote.location());
            Diagnostic::error("Failed to read the workspace", detail)
        })?;
        let (summary, hint) = match self {
            Self::Run => (
                "Remote execution is not supported",
                "Set the workspace's execution mode to \"Local\". To run here all the same, set \
                 TF_FORCE_LOCAL_BACKEND=1 and give the variables yourself.",
            ),
            Self::Read => return Ok(()),
            Self::Edit => (
                "Incompatible Terraform version",
                "If that version can read the state, pass -ignore-remote-version.",
            ),
        };
        objection.map_or(Ok(()), |detail| {
            Err(Diagnostic::error(summary, detail).hint(hint))
        })
    }
}
