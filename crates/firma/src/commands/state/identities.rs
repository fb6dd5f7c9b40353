//! `firma state identities`.

use firma_syntax::Diagnostics;

use super::selecting::Selection;
use crate::arguments::unused;
use crate::arguments::values::JsonOnly;
use crate::commands::{Execute, Outcome};
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct Identities {
    #[command(flatten)]
    json: JsonOnly,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    _variables: unused::Variables,
}

impl Execute for Identities {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        diagnostics.take(self.json.check())?;
        let (state, instances) = diagnostics.take(self.selection.read(context).await)?;
        let text = firma_view::identities_json(&state, &instances);
        context.terminal.print(&text);
        Some(Outcome::Done)
    }
}
