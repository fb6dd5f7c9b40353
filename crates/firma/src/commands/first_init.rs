//! The `init` that a plan runs by itself, in a folder that has never had one.
//!
//! It decides nothing. Where the user might mean another state, or a lock file would have to admit
//! other providers, the run stops as it does in Terraform, and says why.
//!
//! Any backend block may be meant for `-backend-config`. So it is taken as it stands only by a run
//! that changes nothing unseen, and recorded for later runs only once a person has approved a plan.

use std::cell::Cell;

use firma_backend::Place;
use firma_config::address::ModulePath;
use firma_config::{Config, Entry, Loaded, PackageSource, Packages};
use firma_install::{Options, Requirements};
use firma_run::{Project, SavedPlan, WITH_OPTIONS};
use firma_syntax::{Diagnostic, Diagnostics};

use super::installing;
use crate::arguments::values::on_or_off;
use crate::arguments::{Operation, setting, variable};
use crate::context::Context;
use crate::downloads::Downloads;
use crate::prompt;

/// Whether a person sees a run's plan before anything comes of it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Oversight {
    /// The plan is only shown, or applied after a question.
    Attended,
    /// The run writes without asking, or its plan is for a later run or another program.
    Unattended,
}

/// Loads the working directory's configuration, after its first `init` if that is due.
pub(super) async fn load(
    context: &Context,
    options: &Operation,
    oversight: Oversight,
    diagnostics: &mut Diagnostics,
) -> Option<Loaded> {
    let (folder, variables) = (&context.folder, &options.variables);
    if !diagnostics.take(is_allowed())? || folder.was_initialized() {
        return context.load(variables, diagnostics);
    }
    let mut begin = announcer(context);
    let (packages, mut found) = (NoPackages::default(), Diagnostics::new());
    let mut loaded = folder.load_from(
        &folder.files,
        Entry::Root,
        &packages,
        &variables.0,
        &mut found,
    );
    if packages.were_wanted.get() {
        found = Diagnostics::new();
        loaded = installing::get(
            context,
            Entry::Root,
            variables,
            false,
            &mut begin,
            &mut found,
        );
    }
    diagnostics.extend(found);
    let loaded = loaded?;
    let config = &loaded.config;
    if let Some(settings) =
        diagnostics.take(folder.configured_backend(&config.module, &variables.0))?
    {
        diagnostics.take(
            folder
                .check_state_is_certain(&settings, &context.reader())
                .await,
        )?;
        if oversight == Oversight::Unattended || !options.may_ask() {
            let reason = "nobody would see which state this run uses";
            diagnostics.push(folder.undecided(&settings, reason).hint(WITH_OPTIONS));
            return None;
        }
        begin();
        let (name, place) = (settings.type_name(), folder.current_place(&settings));
        let place = diagnostics.take(place)?;
        let text = format!("- Using the backend {name:?}, with the state in {place}\n");
        context.terminal.print(&text);
        folder.assume_backend(settings);
    }
    if config.module.backend.is_some() || needs_providers(context, config) {
        let requirements = diagnostics.take(requirements(context, options, config).await)?;
        if firma_install::installed_providers(&context.folder.locations, &requirements).is_err() {
            begin();
            install(context, &requirements, None, diagnostics)?;
            record_local_modules(context, options);
        }
    }
    Some(loaded)
}

/// Installs what the apply of `saved` needs, in a folder that has never had an `init`. There is
/// nothing to decide: the plan names its backend, and the providers that it was made with.
pub(super) async fn prepare_for(
    saved: &SavedPlan,
    project: &Project,
    context: &Context,
    options: &Operation,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    let (folder, variables) = (&context.folder, &options.variables);
    if !diagnostics.take(is_allowed())? || folder.was_initialized() {
        return Some(());
    }
    let mut begin = announcer(context);
    // The plan has the modules' configuration, but not the scripts and templates beside it.
    let (packages, unused) = (NoPackages::default(), &mut Diagnostics::new());
    folder.load_from(&folder.files, Entry::Root, &packages, &variables.0, unused);
    if packages.were_wanted.get() {
        installing::get(
            context,
            Entry::Root,
            variables,
            false,
            &mut begin,
            diagnostics,
        )?;
    }
    let stored = diagnostics
        .take(context.reader().look(&project.place).await)?
        .providers();
    let requirements = Requirements::new(project.config.provider_requirements(), stored);
    if firma_install::installed_providers(&folder.locations, &requirements).is_err() {
        begin();
        install(context, &requirements, saved.pins(), diagnostics)?;
    }
    Some(())
}

/// Prints the heading when it is first called.
fn announcer(context: &Context) -> impl FnMut() {
    let mut heading = Some(context.terminal.bold("Initializing this folder first..."));
    move || {
        if let Some(text) = heading.take() {
            context.terminal.print(&(text + "\n"));
            context.terminal.flush();
        }
    }
}

/// Asks about an assumed backend, for a plan with no changes to approve. A destroy of the wrong
/// state has none.
pub(super) async fn ask_to_confirm(context: &Context) -> Result<(), Diagnostic> {
    let folder = &context.folder;
    let Some(settings) = folder.assumed_backend() else {
        return Ok(());
    };
    let place = folder.current_place(settings)?;
    let explanation = format!(
        "No init has chosen the state in {place}.\nOnly 'yes' will be accepted to confirm."
    );
    context.terminal.print("\n");
    let answer = prompt::ask(context, "Is this the state that you mean?", &explanation).await?;
    if answer.as_deref() != Some("yes") {
        let reason = "nobody has confirmed that its block names the right state";
        return Err(folder.undecided(settings, reason).hint(WITH_OPTIONS));
    }
    folder.confirm_backend()
}

/// Options that are set for `init` are decisions, which only `init` reads.
fn is_allowed() -> Result<bool, Diagnostic> {
    let is_on = setting("FIRMA_AUTO_INIT", on_or_off)?.unwrap_or(true);
    Ok(is_on && variable("TF_CLI_ARGS_init").is_none())
}

/// Stands for a folder in which no module is installed.
#[derive(Default)]
struct NoPackages {
    were_wanted: Cell<bool>,
}

impl Packages for NoPackages {
    fn folder(&self, _: &ModulePath, _: &PackageSource) -> Result<String, Diagnostic> {
        self.were_wanted.set(true);
        Err(Diagnostic::error("Module not installed", ""))
    }
}

/// A lock file may stand for providers that only the state still needs.
fn needs_providers(context: &Context, config: &Config) -> bool {
    let locked = firma_install::locked_providers(&context.folder.locations).unwrap_or_default();
    !config.provider_requirements().is_empty() || !locked.is_empty()
}

async fn requirements(
    context: &Context,
    options: &Operation,
    config: &Config,
) -> Result<Requirements, Diagnostics> {
    let folder = &context.folder;
    let place = match &options.state {
        Some(file) => Place::local(&folder.environment, file),
        None => folder.current_place(&folder.backend_for(&config.module, &options.variables.0)?)?,
    };
    let stored = context.reader().look(&place).await?.providers();
    Ok(Requirements::new(config.provider_requirements(), stored))
}

fn install(
    context: &Context,
    requirements: &Requirements,
    planned: Option<&str>,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    let options = Options {
        unasked: true,
        planned: planned.map(Into::into),
        ..Options::default()
    };
    let mut downloads = Downloads::new(&context.terminal);
    let observer = &mut |event| downloads.tell(event);
    firma_install::install_providers(
        &context.folder.locations,
        requirements,
        &options,
        observer,
        diagnostics,
    );
    (!diagnostics.has_errors()).then_some(())
}

/// firma needs no record of them, but linters and Terraform look for one.
fn record_local_modules(context: &Context, options: &Operation) {
    let (folder, arguments) = (&context.folder, &options.variables.0);
    let load = &|packages: &dyn Packages, found: &mut Diagnostics| {
        folder.load_from(&folder.files, Entry::Root, packages, arguments, found)
    };
    // The load before this one has told all that there is to tell.
    let repeated = &mut Diagnostics::new();
    firma_install::install_modules(
        &context.folder.locations,
        load,
        "",
        false,
        &mut drop,
        repeated,
    );
}
