//! `firma state replace-provider`.

use std::sync::Arc;

use firma_config::address::{AbsResource, ProviderSource};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_view::Paint;

use super::editing::Editing;
use super::selecting;
use crate::commands::{Execute, Outcome};
use crate::context::Context;
use crate::prompt;

#[derive(Debug, clap::Args)]
pub(crate) struct ReplaceProvider {
    /// The provider as the state spells it, such as hashicorp/aws
    #[arg(value_name = "FROM", value_parser = source)]
    from: ProviderSource,
    /// The provider that takes over
    #[arg(value_name = "TO", value_parser = source)]
    to: ProviderSource,
    /// Do not ask for approval
    #[arg(long)]
    auto_approve: bool,
    #[command(flatten)]
    editing: Editing,
}

fn source(text: &str) -> Result<ProviderSource, String> {
    text.parse::<ProviderSource>().map_err(|error| error.reason)
}

impl Execute for ReplaceProvider {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        diagnostics.take(self.run(context).await)?;
        Some(Outcome::Done)
    }
}

impl ReplaceProvider {
    async fn run(&self, context: &Context) -> Result<(), Diagnostics> {
        let terminal = &context.terminal;
        let edited = self.editing.open(context, "state-replace-provider").await?;
        let mut state = selecting::existing(&edited.open)?;
        let mut unsettled = edited.open.unsettled();
        unsettled.retain(|(_, provider)| provider.source.canonical() == self.from.canonical());
        edited.check_doubts(|it| unsettled.iter().any(|(address, _)| address == it))?;

        let mut changed = Vec::new();
        for (address, resource) in &mut state.resources {
            if resource.provider.source == self.from {
                let resource = Arc::make_mut(resource);
                let own = resource.instance_providers.values_mut();
                for provider in own.chain([&mut resource.provider]) {
                    provider.source = self.to.clone();
                }
                changed.push(address.clone());
            }
        }
        if changed.is_empty() {
            terminal.print("No matching resources found.\n");
            return Ok(());
        }
        self.show(context, &changed);
        if !self.auto_approve && !is_approved(context).await? {
            terminal.print("Cancelled replacing providers.\n");
            return Ok(());
        }
        edited.save(&state).await?;
        let count = changed.len();
        terminal.print(&format!(
            "\nSuccessfully replaced provider for {count} resources.\n"
        ));
        Ok(())
    }

    fn show(&self, context: &Context, changed: &[AbsResource]) {
        let terminal = &context.terminal;
        let [update, old, new] = [(Paint::Yellow, "~"), (Paint::Red, "-"), (Paint::Green, "+")]
            .map(|(paint, sign)| terminal.style.paint(paint, sign));
        let (from, to, count) = (&self.from, &self.to, changed.len());
        terminal.print(&format!(
            "firma will perform the following actions:\n\n  \
             {update} Updating provider:\n    {old} {from}\n    {new} {to}\n\n\
             Changing {count} resources:\n\n"
        ));
        for address in changed {
            terminal.print(&format!("  {address}\n"));
        }
    }
}

async fn is_approved(context: &Context) -> Result<bool, Diagnostic> {
    context.terminal.print("\n");
    let question = "Do you want to make these changes?";
    let answer = prompt::ask(
        context,
        question,
        "Only 'yes' will be accepted to continue.",
    )
    .await?;
    let answer = answer.ok_or_else(|| {
        Diagnostic::error(
            "Change not approved",
            "The input ended before there was an answer.",
        )
        .hint("Where nobody can answer, pass -auto-approve.")
    })?;
    Ok(answer == "yes")
}
