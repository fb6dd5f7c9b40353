//! `firma refresh` and `firma import`, which bring the state up to date and change no object.

use clap::Args;
use firma_config::Entry;
use firma_config::address::{Mode, ResourceInstance};
use firma_run::{Access, Goal, Project, Request, Run};
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};

use super::first_init::Oversight::Unattended;
use super::operation::{prepare, prepare_loaded};
use super::{Execute, Outcome, Reach};
use crate::arguments::{Operation, Showing, unused};
use crate::context::Context;

#[derive(Debug, Args)]
#[command(mut_args = |it| hide(it, &["replace", "refresh", "refresh_only", "invoke"]))]
pub(crate) struct Refresh {
    #[command(flatten)]
    operation: Operation,
}

#[derive(Debug, Args)]
#[command(mut_args = |it| hide(it, NOT_FOR_IMPORT))]
pub(crate) struct Import {
    /// The instance to import into, which must have a block
    #[arg(value_name = "ADDRESS", value_parser = instance)]
    address: ResourceInstance,
    /// The object's id, in the form that its resource type documents
    #[arg(value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    id: String,
    /// Read the .tf files in this folder; the state and the providers stay the working directory's
    #[arg(long, value_name = "DIR")]
    config: Option<String>,
    #[command(flatten)]
    _remote_version: unused::RemoteVersion,
    #[command(flatten)]
    operation: Operation,
}

const NOT_FOR_IMPORT: &[&str] = &[
    "targets",
    "target_file",
    "exclude",
    "exclude_file",
    "replace",
    "refresh",
    "refresh_only",
    "invoke",
];

fn hide(option: clap::Arg, names: &[&str]) -> clap::Arg {
    let is_hidden = names.contains(&option.get_id().as_str());
    option.hide(is_hidden)
}

fn instance(text: &str) -> Result<ResourceInstance, String> {
    match text.parse::<ResourceInstance>() {
        Ok(address) if address.resource.mode == Mode::Managed => Ok(address),
        Ok(_) => Err("only what a resource block manages can be imported".into()),
        Err(error) => Err(error.reason),
    }
}

impl Execute for Refresh {
    fn reach(&self) -> Reach {
        Reach::Providers
    }

    fn showing(&self) -> Showing {
        self.operation.showing
    }

    fn streams_events(&self) -> bool {
        self.operation.json
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        context.watch.begin("refresh");
        let mut options = self.operation;
        options.extent.refresh_only = true;
        let (mut project, request) =
            prepare(context, &options, false, Unattended, diagnostics).await?;
        project.settings.lock_label = Some("OperationTypeRefresh");
        let state = store_findings(context, &project, request, diagnostics).await?;
        context.terminal.report(diagnostics);
        context.reporter.refreshed(&state);
        Some(Outcome::Done)
    }
}

impl Execute for Import {
    fn reach(&self) -> Reach {
        Reach::Providers
    }

    fn showing(&self) -> Showing {
        self.operation.showing
    }

    fn streams_events(&self) -> bool {
        self.operation.json
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let Self {
            address,
            id,
            config,
            operation: mut options,
            ..
        } = self;
        context.watch.begin("import");
        options.extent.refresh_only = true;
        let here = context.folder.environment.folder();
        let is_here = |dir: &String| here.join(dir).canonicalize().is_ok_and(|it| it == here);
        let (mut project, mut request) = match config.filter(|it| !is_here(it)) {
            Some(dir) => prepare_elsewhere(context, &dir, &options, diagnostics).await?,
            None => prepare(context, &options, false, Unattended, diagnostics).await?,
        };
        if !request.targets.is_empty() || !request.excludes.is_empty() {
            let detail = "import takes neither -target nor -exclude.";
            diagnostics.push(Diagnostic::error("Invalid command line", detail));
            return None;
        }
        if project.config.resource(&address.config()).is_none() {
            diagnostics.push(undeclared(&address));
            return None;
        }
        request.goal = Goal::Import { address, id };
        project.settings.lock_label = Some("import");
        store_findings(context, &project, request, diagnostics).await?;
        context.terminal.report(diagnostics);
        context
            .terminal
            .print(&firma_view::import_success(context.terminal.style));
        Some(Outcome::Done)
    }
}

/// Like [`prepare`], with the configuration in `dir`.
async fn prepare_elsewhere(
    context: &Context,
    dir: &str,
    options: &Operation,
    diagnostics: &mut Diagnostics,
) -> Option<(Project, Request)> {
    let detail = format!("-config names {dir}, which is not a folder with .tf files.");
    let missing = Diagnostic::error("No configuration files", detail);
    if !context.folder.environment.path(dir).is_dir() {
        diagnostics.push(missing);
        return None;
    }
    let loaded = (context.folder).load(Entry::Elsewhere(dir), &options.variables.0, diagnostics)?;
    if loaded.config.module.files.is_empty() {
        diagnostics.push(missing);
        return None;
    }
    let (folder, root) = (&context.folder, &loaded.config.module);
    if firma_config::may_have_encryption(&folder.files, &root.dir)
        && !folder.encryption().state.encrypts()
    {
        let detail = format!(
            "{dir} has an encryption block, but with -config the state and its encryption are the \
             working directory's, which has none."
        );
        let error = Diagnostic::error("The state would not be encrypted", detail);
        diagnostics.push(error.hint("Give -chdir in place of -config, or set TF_ENCRYPTION."));
        return None;
    }
    let (project, request) = prepare_loaded(context, loaded, options, false, diagnostics).await?;
    if let Some(backend) = &project.config.module.backend {
        let detail = format!(
            "With -config, the state is the working directory's: {}.",
            project.place
        );
        let warning = Diagnostic::warning("This backend block is not used", detail);
        diagnostics.push(
            warning
                .at(&backend.span)
                .hint("To use it, give -chdir in place of -config."),
        );
    }
    Some((project, request))
}

fn undeclared(address: &ResourceInstance) -> Diagnostic {
    let (block, resource) = (address.config(), &address.resource);
    let summary = format!("resource address \"{block}\" does not exist in the configuration.");
    let detail = "An object with no block would be destroyed by the next apply.";
    Diagnostic::error(summary, detail).hint(format!(
        "First write its block, as in: resource {:?} {:?} {{}}",
        resource.type_name, resource.name
    ))
}

async fn store_findings(
    context: &Context,
    project: &Project,
    request: Request,
    diagnostics: &mut Diagnostics,
) -> Option<State> {
    let work = async |run: &mut Run, diagnostics: &mut Diagnostics| {
        if matches!(request.goal, Goal::Refresh) && run.state().instances().next().is_none() {
            let detail = "The state holds no object, so there is none to read.";
            diagnostics.push(Diagnostic::warning("Empty or non-existent state", detail));
        }
        let _stage = context.watch.enter(firma_view::Stage::Plan);
        diagnostics.take(run.store_findings(request).await)
    };
    (context.with_run(project, Access::Write, diagnostics, work)).await
}
