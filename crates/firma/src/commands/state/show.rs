//! `firma state show`.

use std::path::PathBuf;
use std::sync::Arc;

use firma_config::Snapshot;
use firma_config::address::ResourceInstance;
use firma_engine::Schemas;
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_view::json;

use super::selecting;
use crate::arguments::{Disclosure, Showing, unused};
use crate::commands::misspelling;
use crate::commands::show::schemas;
use crate::commands::{Execute, Outcome, Reach};
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct Show {
    /// The instance
    #[arg(value_name = "ADDRESS", value_parser = instance)]
    address: ResourceInstance,
    /// The state file, instead of the backend's
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Print JSON, with sensitive values
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    disclosure: Disclosure,
    #[command(flatten)]
    unused: unused::Variables,
}

fn instance(text: &str) -> Result<ResourceInstance, String> {
    text.parse::<ResourceInstance>()
        .map_err(|error| error.reason)
}

impl Execute for Show {
    fn reach(&self) -> Reach {
        Reach::Providers
    }

    fn showing(&self) -> Showing {
        self.disclosure.into()
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let (terminal, found) = (&context.terminal, self.find(context, diagnostics).await);
        let found = found.as_ref().map(|(alone, schemas)| (alone, schemas));
        if self.json {
            terminal.print(&json::instance(found, diagnostics));
            return (!std::mem::take(diagnostics).has_errors()).then_some(Outcome::Done);
        }
        let (alone, schemas) = found?;
        terminal.print(&diagnostics.take(firma_view::state(alone, schemas, terminal.style))?);
        // Only OpenTofu has -json-into, and its document is that of a whole state.
        diagnostics.take(terminal.copy_document(|| json::state(alone, schemas)))?;
        Some(Outcome::Done)
    }
}

impl Show {
    /// A state with nothing but the instance, and the schema to read it by.
    async fn find(
        &self,
        context: &Context,
        diagnostics: &mut Diagnostics,
    ) -> Option<(State, Schemas)> {
        let address = &self.address;
        let state = diagnostics.take(selecting::read(context, self.state.as_deref()).await)?;
        let found = state.current(address).zip(state.provider(address));
        let (object, provider) = diagnostics.take(found.ok_or_else(|| {
            let detail = format!("The state has no object for {address}.");
            Diagnostic::error("No instance found for the given address", detail)
                .hint(misspelling::hint(address, &state))
        }))?;
        let mut alone = State::default();
        alone.set_current(address, provider, object.clone());
        let config = Arc::new(diagnostics.take(Snapshot::default().load())?);
        let schemas = schemas(context, config, &alone, diagnostics).await?;
        Some((alone, schemas))
    }
}
