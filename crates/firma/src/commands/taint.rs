//! `firma taint` and `firma untaint`.

use std::path::PathBuf;

use firma_config::address::ResourceInstance;
use firma_state::StoredObject;
use firma_syntax::{Diagnostic, Diagnostics, Severity};

use super::{Execute, Outcome, misspelling};
use crate::arguments::values::managed_instance;
use crate::arguments::{LockOptions, OutputOptions, RemoteVersion, unused};
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct Taint {
    /// The instance
    #[arg(value_name = "ADDRESS", value_parser = managed_instance)]
    address: ResourceInstance,
    /// Succeed even if the state has no such instance
    #[arg(long)]
    allow_missing: bool,
    #[command(flatten)]
    lock: LockOptions,
    /// The state file, instead of the backend's
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    remote_version: RemoteVersion,
    #[command(flatten)]
    _variables: unused::Variables,
}

async fn run(
    arguments: &Taint,
    tainted: bool,
    context: &Context,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    let writer = diagnostics.take(context.writer())?;
    let path = diagnostics.take(context.folder.place(arguments.state.as_deref()))?;
    diagnostics.take(arguments.remote_version.check(&path).await)?;
    let locking = arguments
        .lock
        .locking(if tainted { "taint" } else { "untaint" });
    let redirection = arguments.output.redirection();
    let open = diagnostics.take(writer.write_to(&path, &redirection, locking).await)?;
    let (address, mut state) = (&arguments.address, open.state());
    let found = state.current(address).cloned();
    let Some((object, provider)) = found.zip(state.provider(address).cloned()) else {
        let severity = if arguments.allow_missing {
            Severity::Warning
        } else {
            Severity::Error
        };
        let detail = format!("The state has no object for {address}.");
        let missing = Diagnostic::new(severity, "No such resource instance", detail);
        diagnostics.push(missing.hint(misspelling::hint(address, &state)));
        return arguments.allow_missing.then_some(());
    };
    if !tainted && !object.tainted {
        let detail = format!("{address} has no taint to lift.");
        diagnostics.push(Diagnostic::error(
            "Resource instance is not tainted",
            detail,
        ));
        return None;
    }
    state.set_current(
        address,
        &provider,
        StoredObject {
            tainted,
            ..(*object).clone()
        },
    );
    diagnostics.take(open.save(&state).await)?;
    let done = if tainted {
        "marked as tainted"
    } else {
        "successfully untainted"
    };
    context
        .terminal
        .print(&format!("Resource instance {address} has been {done}.\n"));
    Some(())
}

impl Execute for Taint {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        run(&self, true, context, diagnostics).await?;
        Some(Outcome::Done)
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct Untaint {
    #[command(flatten)]
    arguments: Taint,
}

impl Execute for Untaint {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        run(&self.arguments, false, context, diagnostics).await?;
        Some(Outcome::Done)
    }
}
