//! `firma doctor`: what a team wants to know of a folder before it switches.
//!
//! It writes only in a [`Shadow`], takes no lock, and sends no write to a provider.

mod differences;
mod patient;
mod peer;
mod races;
mod setting;
mod shadow;
mod sleeps;

use std::path::PathBuf;
use std::sync::Arc;

use firma_config::inputs;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_view::Paint;

use self::patient::Patient;
use self::peer::Peer;
use self::setting::uncopied;
use self::shadow::Shadow;
use super::{Execute, Outcome, Reach};
use crate::arguments::values::Variables;
use crate::context::{Context, environment};

#[derive(Debug, clap::Args)]
pub(crate) struct Doctor {
    /// Plan too, which reads the remote objects
    #[arg(long)]
    plan: bool,
    /// Plan with firma and with this terraform or tofu, and show any difference
    #[arg(long, value_name = "PROGRAM")]
    compare: Option<PathBuf>,
    #[command(flatten)]
    variables: Variables,
    /// As for init, if this folder has not had one; may be repeated
    #[arg(long, value_name = "NAME=VALUE|FILE")]
    backend_config: Vec<String>,
}

impl Execute for Doctor {
    fn reach(&self) -> Reach {
        Reach::Providers
    }

    async fn execute(self, real: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let shadow = diagnostics.take(Shadow::new().map_err(uncopied))?;
        let context =
            &diagnostics.take(setting::enter(real, &shadow, self.plans()).map_err(uncopied))?;
        let program = self.compare.as_deref();
        let peer = program.map(|it| Peer::new(it, &real.original_dir, context, &shadow));
        let version = match &peer {
            Some(peer) => diagnostics.take(peer.version().await)?,
            None => String::new(),
        };
        let terminal = &context.terminal;
        terminal.print("Examining a copy of this folder. Nothing will be changed.\n");
        let examined = async {
            let patient = self.admit(&shadow, context, diagnostics).await?;
            Some((patient.examine(self.plans(), diagnostics).await?, patient))
        };
        let examined = examined.await;
        terminal.report(diagnostics);
        if context.stops.graceful.is_raised() {
            return None;
        }
        let Some((ours, patient)) = examined else {
            conclude(
                context,
                Paint::Red,
                "firma cannot run this folder until the errors above are mended.",
            );
            return None;
        };
        let Some((peer, ours)) = peer.zip(ours) else {
            let verdict = match (self.plan, &patient.keeper) {
                (true, _) => "firma can run this folder.",
                (false, Some(_)) => {
                    "firma can run this configuration and its state. No plan was made."
                }
                (false, None) => {
                    "firma can run this configuration. Its state was not read, and no plan was made."
                }
            };
            conclude(context, Paint::Green, verdict);
            terminal.print("To plan with both tools, add -compare=terraform or -compare=tofu.\n");
            return Some(Outcome::Done);
        };
        let theirs = peer
            .plan(&patient.state(), &patient.plugins, &self.variables)
            .await;
        let name = format!("{} {version}", peer.name);
        diagnostics
            .take(theirs.and_then(|theirs| compare(context, [&ours, &theirs], &peer.name, &name)))
    }
}

impl Doctor {
    fn plans(&self) -> bool {
        self.plan || self.compare.is_some()
    }

    async fn admit<'a>(
        &self,
        shadow: &Shadow,
        context: &'a Context,
        diagnostics: &mut Diagnostics,
    ) -> Option<Patient<'a>> {
        let config = self.modules(shadow, context, diagnostics)?;
        let arguments = &self.variables.0;
        let inputs = inputs::collect(
            &config.module,
            &context.files,
            environment(),
            arguments,
            diagnostics,
        );
        let keeper = self.state(context, &config, diagnostics).await?;
        let plugins = setting::providers(context, &config, keeper.as_ref(), diagnostics)?;
        Some(Patient {
            context,
            config: Arc::new(config),
            inputs,
            keeper,
            plugins,
        })
    }
}

/// `peer` is the other program's name, and `release` has its version too.
fn compare(
    context: &Context,
    [ours, theirs]: [&str; 2],
    peer: &str,
    release: &str,
) -> Result<Outcome, Diagnostic> {
    let found = differences::between(ours, theirs, peer).map_err(|_| {
        let detail = format!("What \"{peer} show -json\" has printed is not a plan.");
        Diagnostic::error("Cannot compare the plans", detail)
    })?;
    let mut lines = Vec::new();
    for (address, details) in &found {
        lines.push(address.clone());
        lines.extend(details.iter().map(|it| format!("  {it}")));
    }
    section(context, &format!("Differences from {release}"), &lines);
    if found.is_empty() {
        conclude(
            context,
            Paint::Green,
            &format!("firma can run this folder, and plans the same as {release}."),
        );
        return Ok(Outcome::Done);
    }
    let places = count(found.len(), "place");
    conclude(
        context,
        Paint::Yellow,
        &format!("firma can run this folder, but the plans differ in {places}."),
    );
    if context.convergence.is_on() {
        context
            .terminal
            .print("With -converge=off, the differences that come of convergence go away.\n");
    }
    Ok(Outcome::HasChanges)
}

fn section(context: &Context, heading: &str, lines: &[String]) {
    let terminal = &context.terminal;
    terminal.print(&format!("\n{}\n", terminal.bold(heading)));
    if lines.is_empty() {
        terminal.print("  None.\n");
    }
    for line in lines {
        // Names come from files, and must not steer the terminal.
        terminal.print(&format!("  {}\n", line.replace(char::is_control, " ")));
    }
    terminal.flush();
}

fn conclude(context: &Context, paint: Paint, verdict: &str) {
    let terminal = &context.terminal;
    terminal.print(&format!("\n{}\n", terminal.style.paint(paint, verdict)));
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
