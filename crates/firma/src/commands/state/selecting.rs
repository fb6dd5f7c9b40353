//! Reading a state, and picking instances from it.

use std::path::{Path, PathBuf};

use firma_config::address::{ResourceInstance, Target};
use firma_run::OpenState;
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};

use crate::arguments::values::target;
use crate::commands::misspelling;
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(super) struct Selection {
    /// Only what is in these resources and modules
    #[arg(value_name = "ADDRESS", value_parser = target)]
    addresses: Vec<Target>,
    /// Only the objects with this id
    #[arg(long, value_name = "ID")]
    id: Option<String>,
    /// The state file, instead of the backend's
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
}

impl Selection {
    /// The state, and the instances that are selected in it.
    pub(super) async fn read(
        &self,
        context: &Context,
    ) -> Result<(State, Vec<ResourceInstance>), Diagnostics> {
        let state = read(context, self.state.as_deref()).await?;
        let (mut instances, mut errors) = (Vec::new(), Diagnostics::new());
        if self.addresses.is_empty() {
            instances.extend(state.instances().map(|(address, ..)| address));
        }
        for target in &self.addresses {
            let found = matching(&state, target);
            errors.extend(found.is_empty().then(|| unknown(target, &state)));
            instances.extend(found);
        }
        if let Some(id) = self.id.as_ref().filter(|id| !id.is_empty()) {
            instances.retain(|it| state.current(it).and_then(|it| it.id()).as_ref() == Some(id));
        }
        errors.into_result((state, instances))
    }
}

pub(super) fn matching(state: &State, target: &Target) -> Vec<ResourceInstance> {
    if let Target::Instance(address) = target {
        return Vec::from_iter(state.instance(address).map(|_| address.clone()));
    }
    let addresses = state.instances().map(|(address, ..)| address);
    addresses.filter(|it| target.contains(it)).collect()
}

/// The state with the results in its journal. Says on standard error what it may lack.
pub(super) async fn read(context: &Context, option: Option<&Path>) -> Result<State, Diagnostics> {
    let open = context
        .reader()
        .look(&context.place_to_read(option).await?)
        .await?;
    for address in open.creates_in_doubt() {
        let note =
            format!("The create of {address} is under way or in doubt: see \"firma journal\".\n");
        context.terminal.aside(&note);
    }
    Ok(existing(&open)?)
}

/// The state, unless nothing has ever been stored.
pub(super) fn existing(open: &OpenState) -> Result<State, Diagnostic> {
    let mut state = open.state();
    state.prune();
    if state.lineage.is_empty() && state.is_empty() && open.unsettled().is_empty() {
        let error = Diagnostic::error("No state file was found", "Nothing has been applied here.");
        return Err(error.hint("Change to the configuration's folder, or pass -state."));
    }
    Ok(state)
}

fn unknown(target: &Target, state: &State) -> Diagnostic {
    let summary = match target {
        Target::Module(_) => "Unknown module",
        Target::Resource(_) => "Unknown resource",
        Target::Instance(_) => "Unknown resource instance",
    };
    let error = Diagnostic::error(summary, format!("The state has nothing at {target}."));
    error.hint(misspelling::hint(target, state))
}
