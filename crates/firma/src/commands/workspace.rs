//! `firma workspace`.

use std::path::PathBuf;

use firma_backend::{Backend, DEFAULT_WORKSPACE};
use firma_config::address::Mode;
use firma_run::Opener;
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_view::{Paint, json};

use super::state::read_state_file;
use super::{Execute, Outcome, Reach, command_table};
use crate::arguments::{LockOptions, unused};
use crate::context::Context;

command_table! {
    enum Workspace {
        /// List the workspaces
        List(List),
        /// Show the name of the current workspace
        Show(Show),
        /// Switch to another workspace
        Select(Select),
        /// Create a workspace, and switch to it
        New(New),
        /// Delete a workspace with its state
        Delete(Delete),
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct List {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    unused: unused::Variables,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Show {}

#[derive(Debug, clap::Args)]
pub(crate) struct Select {
    /// The workspace
    name: String,
    /// Create it if it does not exist
    #[arg(long)]
    or_create: bool,
    #[command(flatten)]
    unused: unused::Variables,
}

#[derive(Debug, clap::Args)]
pub(crate) struct New {
    /// The workspace
    name: String,
    /// Start it with a copy of this state
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    #[command(flatten)]
    lock: LockOptions,
    #[command(flatten)]
    unused: unused::Variables,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Delete {
    /// The workspace
    name: String,
    /// Delete it even if it has objects, which are then forgotten
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    lock: LockOptions,
    #[command(flatten)]
    unused: unused::Variables,
}

impl Execute for List {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let (folder, terminal) = (&context.folder, &context.terminal);
        let listing = async {
            let backend = folder.backend()?;
            Ok::<_, Diagnostics>((folder.workspace()?, backend.workspaces().await?))
        };
        let listing = diagnostics.take(listing.await);
        if self.json {
            let (current, names) = listing.clone().unwrap_or_default();
            terminal.print(&json::workspaces(
                &names,
                &current,
                &std::mem::take(diagnostics),
            ));
            return listing.map(|_| Outcome::Done);
        }
        let (current, names) = listing?;
        let print = || {
            for name in &names {
                let mark = if *name == current { '*' } else { ' ' };
                terminal.print(&format!("{mark} {name}\n"));
            }
            terminal.print("\n");
        };
        terminal.tell(print, || json::workspace_list(&names, &current));
        if context.folder.imposed_workspace().is_some() {
            (context.terminal).aside("TF_WORKSPACE chooses the current workspace.\n");
        }
        Some(Outcome::Done)
    }
}

impl Execute for Show {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let name = diagnostics.take(context.folder.workspace())?;
        context.terminal.print(&(name + "\n"));
        Some(Outcome::Done)
    }
}

impl Execute for Select {
    fn reach(&self) -> Reach {
        Reach::Providers
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let Self {
            name,
            or_create,
            unused,
        } = self;
        let (backend, exists) = diagnostics.take(find(context, &name).await)?;
        diagnostics.take(check_not_overridden(context, &name))?;
        if exists {
            diagnostics.take(context.folder.select_workspace(&name))?;
            succeed(context, &format!("Switched to workspace {name:?}."));
        } else if or_create {
            let new = New {
                unused,
                name,
                state: None,
                lock: LockOptions::default(),
            };
            diagnostics.take(new.create(context, &backend).await)?;
        } else {
            let error = absent(&name).hint("Pass -or-create to create it.");
            let others = backend.workspaces().await.unwrap_or_default();
            diagnostics.push(error.suggesting(&name, others));
            return None;
        }
        Some(Outcome::Done)
    }
}

impl Execute for New {
    fn reach(&self) -> Reach {
        Reach::Providers
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let (backend, exists) = diagnostics.take(find(context, &self.name).await)?;
        diagnostics.take(check_not_overridden(context, &self.name))?;
        if exists {
            diagnostics.push(taken(&self.name));
            return None;
        }
        diagnostics.take(self.create(context, &backend).await)?;
        Some(Outcome::Done)
    }
}

impl New {
    async fn create(&self, context: &Context, backend: &Backend) -> Result<(), Diagnostic> {
        let name = &self.name;
        let given = match &self.state {
            Some(path) => read_state_file(context, path).await?,
            None => Default::default(),
        };
        let locking = self.lock.locking("workspace-new");
        let writer = context.folder.keyed_for(name, &context.writer()?);
        let place = backend.place(name)?;
        if !(writer.create(&place, locking, given)).await? {
            return Err(taken(name));
        }
        context.folder.select_workspace(name)?;
        succeed(
            context,
            &format!("Created and switched to workspace {name:?}!"),
        );
        Ok(())
    }
}

impl Execute for Delete {
    fn reach(&self) -> Reach {
        Reach::Providers
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let name = &self.name;
        let (backend, exists) = diagnostics.take(find(context, name).await)?;
        diagnostics.take(check_deletable(context, name, exists))?;
        let place = diagnostics.take(backend.place(name))?;
        let locking = self.lock.locking("workspace-delete");
        let reader = context.folder.keyed_for(name, &context.reader());
        let held = diagnostics.take(reader.hold(&place, locking).await)?;
        let objects = match reader.look(&place).await {
            Ok(open) => objects(&open.state(), open.loose_ends()),
            Err(error) => {
                let stored = diagnostics.take(Opener::beside_stray_journal(&held).await)?;
                let stored = diagnostics.take(stored.filter(|_| self.force).ok_or(error))?;
                let unknown = "whatever was in the journal of a state that has been replaced";
                objects(&stored, [unknown.into()])
            }
        };
        if !objects.is_empty() && !self.force {
            let detail = format!("Workspace {name:?} still has:\n{}", objects.join("\n"));
            let hint = "Destroy them first, or pass -force to forget them.";
            diagnostics.push(Diagnostic::error("Workspace is not empty", detail).hint(hint));
            return None;
        }
        diagnostics.take(backend.delete(name, &held).await)?;
        drop(held);
        succeed(context, &format!("Deleted workspace {name:?}!"));
        if !objects.is_empty() {
            let detail = format!("These may still exist:\n{}", objects.join("\n"));
            diagnostics.push(Diagnostic::warning("The workspace was not empty", detail));
        }
        Some(Outcome::Done)
    }
}

/// A line for each instance that has an object, or may have one.
fn objects(state: &State, loose_ends: impl IntoIterator<Item = String>) -> Vec<String> {
    let stored = state.instances().map(|(address, ..)| address);
    let managed = stored.filter(|address| address.resource.mode == Mode::Managed);
    (managed.map(|address| address.to_string()))
        .chain(loose_ends)
        .map(|it| format!("  - {it}"))
        .collect()
}

/// The backend, and whether it has the workspace.
async fn find(context: &Context, name: &str) -> Result<(Backend, bool), Diagnostics> {
    let backend = context.folder.backend()?;
    backend.place(name)?;
    let exists = backend.workspaces().await?.iter().any(|it| it == name);
    Ok((backend, exists))
}

fn check_not_overridden(context: &Context, name: &str) -> Result<(), Diagnostic> {
    match context.folder.imposed_workspace() {
        Some(imposed) if imposed != name => {
            let detail = format!("TF_WORKSPACE is {imposed:?}, so {name:?} would not be used.");
            Err(Diagnostic::error("The workspace is overridden", detail)
                .hint("Change that variable, or unset it."))
        }
        _ => Ok(()),
    }
}

fn check_deletable(context: &Context, name: &str, exists: bool) -> Result<(), Diagnostic> {
    let detail = if !exists {
        return Err(absent(name));
    } else if name == DEFAULT_WORKSPACE {
        "Every backend has the default workspace.".into()
    } else if name == context.folder.workspace()? {
        format!("Workspace {name:?} is your active workspace. Select another one first.")
    } else {
        return Ok(());
    };
    Err(Diagnostic::error("Cannot delete the workspace", detail))
}

fn absent(name: &str) -> Diagnostic {
    let detail = "\"firma workspace list\" shows those that do.";
    Diagnostic::error(format!("Workspace {name:?} doesn't exist"), detail)
}

fn taken(name: &str) -> Diagnostic {
    let detail = format!("\"firma workspace select {name}\" switches to it.");
    Diagnostic::error(format!("Workspace {name:?} already exists"), detail)
}

fn succeed(context: &Context, text: &str) {
    let terminal = &context.terminal;
    terminal.print(&(terminal.style.paint(Paint::Green, text) + "\n"));
}
