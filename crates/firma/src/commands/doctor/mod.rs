//! `firma doctor`: what a team wants to know of a folder before it switches.
//!
//! It writes only in a [`Shadow`], takes no lock, and sends no write to a provider.

mod differences;
mod peer;
mod races;
mod setting;
mod shadow;
mod sleeps;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use firma_config::Config;
use firma_config::inputs::{self, Input};
use firma_converge::ownership::Ownership;
use firma_engine::{Engine, PlanOptions, Review};
use firma_keeper::Keeper;
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_view::Paint;

use self::peer::Peer;
use self::races::Knowledge;
use self::setting::uncopied;
use self::shadow::Shadow;
use super::{Execute, Outcome, Reach};
use crate::arguments::DEFAULT_PARALLELISM;
use crate::arguments::values::Variables;
use crate::context::{Context, Plugins, environment, plan_timestamp};
use crate::converge::{self, Providers};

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

/// A folder that is ready to be examined.
struct Patient<'a> {
    context: &'a Context,
    config: Arc<Config>,
    inputs: BTreeMap<Arc<str>, Input>,
    /// There is none if the state could not be read.
    keeper: Option<Keeper>,
    plugins: Plugins,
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

impl Patient<'_> {
    fn state(&self) -> State {
        self.keeper.as_ref().map(Keeper::state).unwrap_or_default()
    }

    /// Tells all that firma finds by itself. If it `plans`, it gives the plan as JSON.
    async fn examine(&self, plans: bool, diagnostics: &mut Diagnostics) -> Option<Option<String>> {
        let context = self.context;
        let planned = self.keeper.as_ref().filter(|_| plans);
        let providers = match planned {
            Some(keeper) => diagnostics.take(converge::factory(context, keeper, &self.plugins))?,
            None => Providers::from(context.factory(&self.plugins)),
        };
        let settings = diagnostics.take(context.settings(DEFAULT_PARALLELISM))?;
        // The progress of a plan would bury the findings.
        let engine = providers.engine(self.config.clone(), Rc::new(()), settings);
        let work = async {
            engine.validate(diagnostics).await;
            self.inspect(&engine, diagnostics).await?;
            match planned {
                Some(keeper) => self.plan(&engine, keeper, diagnostics).await.map(Some),
                None => Some(None),
            }
        };
        let result = context.unless_interrupted(work).await;
        engine.close().await;
        diagnostics.take(result).flatten()
    }

    async fn inspect(&self, engine: &Engine, diagnostics: &mut Diagnostics) -> Option<()> {
        if diagnostics.has_errors() {
            return None;
        }
        let context = self.context;
        context.terminal.report(diagnostics);
        let recipes = diagnostics.take(converge::recipes())?;
        let versions = self
            .plugins
            .iter()
            .map(|(source, it)| (source.clone(), it.version.clone()));
        let ownership = Ownership::new(&recipes, versions.collect());
        let review = engine
            .review(&ownership, &self.state(), &self.inputs, diagnostics)
            .await?;
        let mut lines = vec![match diagnostics.len() {
            0 => "None found.".to_owned(),
            found => format!("{} below.", count(found, "warning")),
        }];
        lines.extend(self.blind_spots(&review));
        section(context, "Blocks that manage the same object", &lines);
        context.terminal.report(diagnostics);
        let knowledge = Knowledge {
            config: &self.config,
            review: &review,
            recipes: &recipes,
            plugins: &self.plugins,
        };
        section(
            context,
            "Resource types with known races",
            &knowledge.races(),
        );
        let outline = diagnostics.take(engine.outline(false).await)?;
        section(context, "Sleeps", &sleeps::find(&knowledge, &outline));
        Some(())
    }

    /// Lines about what may hide an overlap until there is a plan.
    fn blind_spots(&self, review: &Review) -> Vec<String> {
        let variables = self.config.module.variables.values();
        let unset =
            variables.filter(|it| it.default.is_none() && !self.inputs.contains_key(&it.name));
        let unset: Vec<_> = unset.map(|it| &*it.name).collect();
        let mut lines = Vec::new();
        if !unset.is_empty() {
            lines.push(format!(
                "These variables have no value, which may hide some: {}.",
                unset.join(", ")
            ));
        }
        if !review.unexamined.is_empty() {
            lines.push("Only a plan can tell of these blocks:".to_owned());
            lines.extend(review.unexamined.iter().map(|it| format!("  {it}")));
        }
        lines
    }

    async fn plan(
        &self,
        engine: &Engine,
        keeper: &Keeper,
        diagnostics: &mut Diagnostics,
    ) -> Option<String> {
        let options = PlanOptions {
            inputs: self.inputs.clone(),
            refresh: true,
            unsettled: converge::unsettled(self.context, keeper, engine),
            timestamp: plan_timestamp(),
            ..PlanOptions::default()
        };
        let plan = engine.plan(keeper.state(), options, diagnostics).await?;
        let tally = plan.tally();
        let line = format!(
            "{} to add, {} to change, {} to destroy.",
            tally.add, tally.change, tally.destroy
        );
        section(self.context, "firma's plan", &[line]);
        let schemas = engine.schemas(&plan.prior_state, diagnostics).await;
        diagnostics.take(firma_view::json::plan(&plan, &self.config, &schemas))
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
