//! `firma metadata`.

use firma_syntax::Diagnostics;

use super::{Execute, Outcome, command_table};
use crate::arguments::values::JsonOnly;
use crate::context::Context;

command_table! {
    enum Metadata {
        /// List the built-in functions with their signatures
        Functions(Functions),
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct Functions {
    #[command(flatten)]
    json: JsonOnly,
}

impl Execute for Functions {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        diagnostics.take(self.json.check())?;
        context.terminal.print(&firma_view::json::functions());
        Some(Outcome::Done)
    }
}
