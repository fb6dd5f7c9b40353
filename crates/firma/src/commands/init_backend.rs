//! The step of `firma init` that chooses the backend.

use firma_backend::{Backend, Record, Settings};
use firma_config::Module;
use firma_config::address::ProviderSource;
use firma_run::{MIGRATE_OR_RECONFIGURE, Migration, Move};
use firma_syntax::{Diagnostic, Diagnostics, Span};
use firma_view::Paint;

use crate::arguments::values::Variables;
use crate::arguments::{LockOptions, RemoteVersion, environment_allows_input};
use crate::context::Context;
use crate::prompt;

#[derive(Debug, clap::Args)]
pub(crate) struct BackendOptions {
    /// With false, leave the backend as it is, and do not read the state
    #[arg(long = "backend", alias = "cloud", default_value = "true")]
    initializes_backend: bool,
    /// An argument for the backend, or a file of them; may be repeated
    #[arg(long, value_name = "NAME=VALUE|FILE")]
    backend_config: Vec<String>,
    /// Accept a changed backend, leaving the state where it was
    #[arg(long)]
    reconfigure: bool,
    /// Accept a changed backend, and offer to copy the state to it
    #[arg(long)]
    migrate_state: bool,
    /// As -migrate-state, but copy without asking
    #[arg(long)]
    force_copy: bool,
    /// With false, fail rather than ask, as with TF_INPUT=0
    #[arg(long, default_value = "true")]
    pub(crate) input: bool,
    #[command(flatten)]
    lock: LockOptions,
    #[command(flatten)]
    remote_version: RemoteVersion,
}

impl BackendOptions {
    fn may_ask(&self, context: &Context) -> bool {
        self.input && environment_allows_input() && !context.terminal.streams_events()
    }
}

/// Initializes the backend of the `root` module, and tells the providers of its state.
pub(super) async fn run(
    options: &BackendOptions,
    (root, variables): (&Module, &Variables),
    context: &Context,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<ProviderSource>> {
    if !options.initializes_backend {
        diagnostics.take(root.backend.iter().try_for_each(firma_backend::check_type))?;
        return Some(Vec::new());
    }
    diagnostics.take(context.folder.checked_encryption())?;
    let terminal = &context.terminal;
    terminal.announce(
        "initializing_backend_message",
        &terminal.bold("Initializing the backend..."),
    );
    terminal.flush();
    let configured = diagnostics.take(context.folder.configured_backend(root, &variables.0))?;
    let block = configured.zip(root.backend.as_ref().map(|block| &block.span));
    if block.is_none() && !options.backend_config.is_empty() {
        let detail = "The configuration has no backend block, so -backend-config has no effect.";
        let warning = Diagnostic::warning("Missing backend configuration", detail);
        diagnostics.push(warning.hint("Add a block that names the type, even an empty one."));
    }
    let backend = diagnostics.take(choose(options, block, context).await)?;
    let workspace = diagnostics.take(settle_workspace(&backend, context).await)?;
    let place = diagnostics.take(backend.place(&workspace))?;
    diagnostics.take(backend.establish(&workspace).await)?;
    Some(
        diagnostics
            .take(context.reader().look(&place).await)?
            .providers(),
    )
}

/// Records the backend, once the state has followed it if it is to.
async fn choose(
    options: &BackendOptions,
    block: Option<(Settings, &Span)>,
    context: &Context,
) -> Result<Backend, Diagnostics> {
    let data_dir = &context.folder.locations.data_dir;
    if options.reconfigure && options.migrate_state {
        let detail = "-migrate-state and -reconfigure exclude each other.";
        return Err(Diagnostic::error("Invalid init options", detail).into());
    }
    let earlier = match options.reconfigure {
        true => None,
        false => Record::read(data_dir)?,
    };
    let has_block = block.is_some();
    let record = match block {
        Some(block) => Some(gather(options, block, earlier.as_ref(), context).await?),
        None => None,
    };
    let settings_of = |it: &Option<Record>| it.clone().map(|it| it.settings).unwrap_or_default();
    let (old, new) = (settings_of(&earlier), settings_of(&record));
    let backend = context.folder.connect(&new)?;
    let may_copy = options.migrate_state || options.force_copy;
    // Terraform takes none of these options with a `cloud` block: a change within one copies
    // nothing, and a change to or from one always offers to.
    if old != new && (may_copy || !(old.is_cloud() && new.is_cloud())) {
        if earlier.is_some() && !may_copy && !old.is_cloud() && !new.is_cloud() {
            let detail = "The backend differs from the one that the last init recorded.";
            let error = Diagnostic::error("Backend configuration changed", detail);
            return Err(error.hint(MIGRATE_OR_RECONFIGURE).into());
        }
        let ends = [&context.folder.connect(&old)?, &backend];
        let migration = survey(ends, earlier.is_none(), options, context).await?;
        migrate(&migration, options, context).await?;
        follow(&migration, &backend, context).await?;
    }
    if earlier != record || options.reconfigure {
        // A backend that is out of reach must not be recorded, or mending it would be a change.
        backend.workspaces().await?;
        Record::write(data_dir, record)?;
    }
    announce(context, (earlier.is_some(), has_block), &old, &new);
    Ok(backend)
}

/// The settings of the block, of `-backend-config`, and of the user's answers.
async fn gather(
    options: &BackendOptions,
    (mut settings, span): (Settings, &Span),
    earlier: Option<&Record>,
    context: &Context,
) -> Result<Record, Diagnostics> {
    let hash = settings.checksum();
    if let Some(earlier) = earlier
        && options.backend_config.is_empty()
        && earlier.stands_for(&settings)
    {
        let settings = earlier.settings.clone();
        return Ok(Record { settings, hash });
    }
    (context.folder).add_to_backend(&mut settings, &options.backend_config)?;
    for name in settings.missing() {
        let explanation = format!("The backend {:?} needs this.", settings.type_name());
        let answer = match options.may_ask(context) {
            true => prompt::ask(context, &name, &explanation).await?,
            false => None,
        };
        let answer = answer.filter(|it| !it.is_empty()).ok_or_else(|| {
            let detail = format!("The backend {:?} needs {name:?}.", settings.type_name());
            Diagnostic::error("Missing required argument", detail)
                .at(span)
                .hint(format!(
                    "Set it there, or pass -backend-config={name}=VALUE."
                ))
        })?;
        settings.set_text(&name, &answer)?;
    }
    Ok(Record { settings, hash })
}

/// What there is to copy, once the default workspace has a name if it needs one.
async fn survey(
    ends: [&Backend; 2],
    retires_source: bool,
    options: &BackendOptions,
    context: &Context,
) -> Result<Migration, Diagnostic> {
    let (folder, reader) = (&context.folder, context.reader());
    let migration = Migration::survey(folder, &reader, ends, None, retires_source).await?;
    if !migration.lacks_name {
        return Ok(migration);
    }
    let explanation = "The default workspace has a state, and the new backend has only named ones.";
    let question = "What is the default workspace to be called?";
    let name = match (context.folder.imposed_workspace(), options.may_ask(context)) {
        (None, true) => prompt::ask(context, question, explanation).await?,
        (imposed, _) => imposed,
    };
    let name = name.filter(|it| !it.is_empty()).ok_or_else(|| {
        Diagnostic::error("The default workspace needs a name", explanation)
            .hint("Run init where it can ask, or give the name in TF_WORKSPACE.")
    })?;
    Migration::survey(folder, &reader, ends, Some(&name), retires_source).await
}

/// Takes over the workspaces that stay where they are, and keeps to the current one.
async fn follow(
    migration: &Migration,
    backend: &Backend,
    context: &Context,
) -> Result<(), Diagnostic> {
    for workspace in &migration.kept {
        backend.establish(workspace).await?;
    }
    match &migration.current {
        Some(name) if *name != context.folder.workspace()? => context.folder.select_workspace(name),
        _ => Ok(()),
    }
}

async fn migrate(
    migration: &Migration,
    options: &BackendOptions,
    context: &Context,
) -> Result<(), Diagnostic> {
    if migration.moves.is_empty() || !is_approved(&migration.moves, options, context).await? {
        return Ok(());
    }
    for step in &migration.moves {
        options.remote_version.check(&step.to).await?;
    }
    let (lock, data_dir) = (options.lock.patience(), &context.folder.locations.data_dir);
    (migration.carry_out(&context.writer()?, lock, data_dir)).await?;
    if !migration.left_behind.is_empty() {
        let names = migration.left_behind.join(", ");
        let detail = format!("The new backend holds one state. These stay behind: {names}.");
        let warning = Diagnostic::warning("Some workspaces were not copied", detail);
        context.terminal.notify(warning);
    }
    Ok(())
}

async fn is_approved(
    moves: &[Move],
    options: &BackendOptions,
    context: &Context,
) -> Result<bool, Diagnostic> {
    if options.force_copy {
        return Ok(true);
    }
    let describe = |step: &Move| match step.overwrites() {
        false => format!("- {} to {}\n", step.from, step.to),
        true => format!("- {} OVER the state in {}\n", step.from, step.to),
    };
    let list: String = moves.iter().map(describe).collect();
    let unanswered = || {
        let detail = format!("Nobody has approved of copying:\n{}", list.trim_end());
        Diagnostic::error("Can't ask approval for state migration", detail)
            .hint("Pass -force-copy to copy without asking.")
    };
    if !options.may_ask(context) {
        return Err(unanswered());
    }
    let question = "Do you want to copy existing state to the new backend?";
    let explanation =
        format!("{list}Enter \"yes\" to copy, or \"no\" to use the new backend as it is.");
    match prompt::ask(context, question, &explanation)
        .await?
        .as_deref()
    {
        Some("yes") => Ok(true),
        Some("no") => Ok(false),
        _ => Err(unanswered()),
    }
}

/// `blocks` tells whether there was a `backend` block, and whether there is one.
fn announce(context: &Context, blocks: (bool, bool), old: &Settings, new: &Settings) {
    let text = match blocks {
        (true, false) => format!("Successfully unset the backend {:?}.", old.type_name()),
        (had_one, true) if !had_one || old != new => {
            format!("Successfully configured the backend {:?}!", new.type_name())
        }
        _ => return,
    };
    let text = context.terminal.style.paint(Paint::Green, &text);
    (context.terminal).announce("backend_configured_success", &format!("\n{text}\n"));
}

/// The current workspace. One that was selected in another backend may not be in this one.
async fn settle_workspace(backend: &Backend, context: &Context) -> Result<String, Diagnostic> {
    let workspace = context.folder.workspace()?;
    if backend.given_workspace() == Some(&workspace) || context.folder.imposed_workspace().is_some()
    {
        return Ok(workspace);
    }
    let all = backend.workspaces().await?;
    if all.contains(&workspace) {
        return Ok(workspace);
    }
    let [only] = &all[..] else {
        let summary = format!("Currently selected workspace {workspace:?} does not exist");
        let (names, verb) = match all.is_empty() {
            true => ("no workspace yet".into(), "new"),
            false => (all.join(", "), "select"),
        };
        return Err(
            Diagnostic::error(summary, format!("This backend has {names}.")).hint(format!(
                "Run \"firma workspace {verb} NAME\", and then init again."
            )),
        );
    };
    context.folder.select_workspace(only)?;
    context.terminal.print(&format!(
        "This backend has no workspace {workspace:?}. Switched to workspace {only:?}.\n"
    ));
    Ok(only.clone())
}
