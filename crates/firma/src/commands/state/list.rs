//! `firma state list`.

use firma_syntax::Diagnostics;
use firma_view::json;

use super::selecting::Selection;
use crate::arguments::unused;
use crate::commands::{Execute, Outcome};
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct List {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    unused: unused::Variables,
}

impl Execute for List {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let (_, instances) = diagnostics.take(self.selection.read(context).await)?;
        for instance in instances {
            let terminal = &context.terminal;
            terminal.tell(
                || terminal.print(&format!("{instance}\n")),
                || json::resource_address(&instance),
            );
        }
        Some(Outcome::Done)
    }
}
