//! The options of the commands that make a plan.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use firma_config::address::{Mode, ResourceInstance, Target};
use firma_environment::Saved;
use firma_run::{Goal, Refresh, Request, Settings};
use firma_syntax::{Diagnostic, Diagnostics, SourceFile, Span};

use super::values::{Variables, managed_instance, positive, target};
use super::{LockOptions, OutputOptions, Showing};

const INVOKE_ALONE: &str =
    "-invoke names one action, in a plan that has no other aim and no exclusions.";

/// What `plan`, `apply` and `destroy` share.
#[derive(Debug, Args)]
pub(crate) struct Operation {
    #[command(flatten)]
    pub(crate) variables: Variables,
    /// Look only at this resource or module, and what it depends on; may be repeated
    #[arg(long = "target", value_name = "ADDRESS", value_parser = target)]
    pub(crate) targets: Vec<Target>,
    #[command(flatten)]
    pub(crate) extent: Extent,
    /// Replace this instance even if it has not changed; may be repeated
    #[arg(long, value_name = "ADDRESS", value_parser = managed_instance)]
    pub(crate) replace: Vec<ResourceInstance>,
    /// With false, trust the state instead of reading each object again
    #[arg(long, default_value = "true")]
    pub(crate) refresh: bool,
    /// Read only the objects that would change or were just written; this misses drift
    #[arg(long)]
    pub(crate) minimal_refresh: bool,
    /// With false, never ask for a variable, as with TF_INPUT=0
    #[arg(long, default_value = "true")]
    pub(crate) input: bool,
    /// Print one JSON event on each line, and ask nothing
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) lock: LockOptions,
    /// The most calls to providers at once [default: 10, and more where a cloud is known to take them]
    #[arg(long, value_name = "N", value_parser = positive)]
    pub(crate) parallelism: Option<NonZeroUsize>,
    /// The state file, instead of the backend's
    #[arg(long, value_name = "FILE")]
    pub(crate) state: Option<PathBuf>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    pub(crate) showing: Showing,
}

/// The options that narrow what a plan does, besides `-target`.
#[derive(Debug, Args)]
pub(crate) struct Extent {
    /// Like -target, with one address on each line of a file; may be repeated
    #[arg(long, value_name = "FILE")]
    target_file: Vec<PathBuf>,
    /// Leave out this resource or module, and what depends on it; may be repeated
    #[arg(long, value_name = "ADDRESS", value_parser = target)]
    exclude: Vec<Target>,
    /// Like -exclude, with one address on each line of a file; may be repeated
    #[arg(long, value_name = "FILE")]
    exclude_file: Vec<PathBuf>,
    /// Only bring the state up to date with the objects, and change none of them
    #[arg(long)]
    pub(crate) refresh_only: bool,
    /// Run this action, and change no object
    #[arg(long, value_name = "ADDRESS", value_parser = action)]
    invoke: Vec<Target>,
}

fn action(text: &str) -> Result<Target, String> {
    let action = target(text)
        .ok()
        .filter(|it| it.mode() == Some(Mode::Action));
    action.ok_or_else(|| "an action is written action.TYPE.NAME".to_owned())
}

impl Operation {
    /// Whether the options and the environment expect a person at the terminal.
    pub(crate) fn may_ask(&self) -> bool {
        self.input && !self.json && super::environment_allows_input()
    }

    /// The action to run.
    pub(crate) fn invoked(&self) -> Option<&Target> {
        self.extent.invoke.first()
    }

    /// Has `settings` follow these options.
    pub(crate) fn adjust(&self, settings: &mut Settings) {
        settings.parallelism = self.parallelism;
        settings.lock = self.lock.patience();
        settings.redirection = self.output.redirection();
    }

    /// What these options ask of a plan.
    pub(crate) fn request(&self, destroy: bool) -> Result<Request, Diagnostics> {
        let goal = self.goal(destroy)?;
        let (targets, excludes) = self.addresses()?;
        Ok(Request {
            refresh: self.extent_of_refresh(&goal)?,
            goal,
            targets,
            excludes,
        })
    }

    fn extent_of_refresh(&self, goal: &Goal) -> Result<Refresh, Diagnostic> {
        let detail = match (self.refresh, self.minimal_refresh) {
            (true, false) => return Ok(Refresh::All),
            (false, false) => return Ok(Refresh::Nothing),
            (false, true) => "-minimal-refresh reads some objects, and -refresh=false reads none.",
            _ if *goal == Goal::Refresh => {
                "With -minimal-refresh, a plan that only refreshes has nothing to do."
            }
            _ => return Ok(Refresh::Minimal),
        };
        Err(Diagnostic::error("Incompatible refresh options", detail))
    }

    fn goal(&self, destroy: bool) -> Result<Goal, Diagnostic> {
        let (summary, detail) = match (destroy, self.extent.refresh_only) {
            (false, false) if self.extent.invoke.is_empty() => {
                return Ok(Goal::Converge {
                    replace: self.replace.clone(),
                    generated_file: None,
                });
            }
            (false, false) if self.extent.invoke.len() == 1 && self.replace.is_empty() => {
                return Ok(Goal::Invoke(self.extent.invoke[0].clone()));
            }
            _ if self.invoked().is_some() => ("Invalid arguments", INVOKE_ALONE),
            (true, true) => (
                "Incompatible plan mode options",
                "A plan either destroys or only refreshes.",
            ),
            _ if !self.replace.is_empty() => (
                "Unsupported plan mode",
                "-replace has no meaning in a plan that only destroys or only refreshes.",
            ),
            (true, _) => return Ok(Goal::Destroy),
            _ if self.refresh => return Ok(Goal::Refresh),
            _ => (
                "Incompatible refresh options",
                "With -refresh=false, a plan that only refreshes has nothing to do.",
            ),
        };
        Err(Diagnostic::error(summary, detail))
    }

    /// All that is targeted, and all that is excluded. One of the two lists is empty.
    pub(crate) fn addresses(&self) -> Result<(Vec<Target>, Vec<Target>), Diagnostics> {
        let extent = &self.extent;
        let targets = gather(&self.targets, &extent.target_file)?;
        let excludes = gather(&extent.exclude, &extent.exclude_file)?;
        let error = if self.invoked().is_some() && !excludes.is_empty() {
            Diagnostic::error("Invalid arguments", INVOKE_ALONE)
        } else if !targets.is_empty() && !excludes.is_empty() {
            let detail = "A plan takes either targets or exclusions.";
            Diagnostic::error("Invalid combination of arguments", detail)
        } else if targets.is_empty() && !extent.target_file.is_empty() {
            let detail =
                "-target-file lists no address, and a plan with no target covers everything.";
            Diagnostic::error("No targets", detail).hint("Leave the option out, if you mean that.")
        } else {
            return Ok((targets, excludes));
        };
        Err(error.into())
    }
}

fn gather(given: &[Target], files: &[PathBuf]) -> Result<Vec<Target>, Diagnostics> {
    let mut all = given.to_vec();
    for path in files {
        all.extend(read(path)?);
    }
    Ok(all)
}

/// Blank lines, and those that start with `#`, are skipped.
fn read(path: &Path) -> Result<Vec<Target>, Diagnostics> {
    let bytes = fs::read(path).map_err(|error| {
        let detail = format!("Cannot read {}: {error}.", path.display());
        Diagnostic::error("Failed to read file", detail)
    })?;
    let file = SourceFile::from_bytes(path.to_string_lossy(), bytes)?;
    let (mut addresses, mut errors, mut end) = (Vec::new(), Diagnostics::new(), 0);
    for line in file.text().split_inclusive('\n') {
        let start = end;
        end += line.len();
        let text = line.without_bom().trim();
        if text.is_empty() || text.starts_with('#') {
            continue;
        }
        addresses.extend(errors.take(target(text).map_err(|reason| {
            let detail = format!("This is not the address of a resource or a module: {reason}.");
            let span = Span::new(&file, start..start + line.trim_end().len());
            Diagnostic::error("Invalid address", detail).at(&span)
        })));
    }
    errors.into_result(addresses)
}
