//! `firma init`.

use std::path::PathBuf;

use firma_config::{Config, ModuleSource};
use firma_install::{Event, LocalModule, Options, Requirements};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_view::Paint;

use super::init_backend;
use super::{Execute, Outcome};
use crate::arguments::{Init, variable};
use crate::context::Context;

async fn run(arguments: &Init, context: &Context, diagnostics: &mut Diagnostics) -> Option<()> {
    let Context {
        terminal,
        locations,
        ..
    } = context;
    let config = context.load(&arguments.variables, diagnostics)?.config;
    let block = config.module.backend.as_ref();
    let stored = init_backend::run(&arguments.backend, block, context, diagnostics).await?;
    if config.module.files.is_empty() && stored.is_empty() {
        terminal.paragraph("firma initialized in an empty directory! It has no .tf file yet.");
        return Some(());
    }
    diagnostics.take(record_modules(context, &config))?;

    terminal.print(&(terminal.bold("Initializing provider plugins...") + "\n"));
    let requirements = Requirements::new(config.provider_requirements(), stored);
    let options = Options {
        upgrade: arguments.upgrade,
        plugin_dirs: arguments.plugin_dir.iter().map(PathBuf::from).collect(),
        lock_file_readonly: arguments.lockfile.is_some(),
    };
    let mut tell = |event| {
        terminal.print(&(describe(&event) + "\n"));
        terminal.flush();
    };
    firma_install::install_providers(locations, &requirements, &options, &mut tell, diagnostics);
    if diagnostics.has_errors() {
        return None;
    }
    terminal.report(diagnostics);
    let success = terminal
        .style
        .paint(Paint::Green, "firma has been successfully initialized!");
    terminal.print(&format!("\n{success}\n"));
    if variable("TF_IN_AUTOMATION").is_none() {
        terminal.paragraph("Run \"firma plan\" to see what the configuration would change.");
    }
    Some(())
}

fn record_modules(context: &Context, root: &Config) -> Result<(), Diagnostic> {
    let calls = root.modules().filter_map(|config| {
        let ModuleSource::Local(source) = config.source.as_ref()?;
        Some(LocalModule {
            key: config.path.names().join("."),
            source: source.to_string(),
            dir: config.module.dir.to_string(),
        })
    });
    let terminal = &context.terminal;
    if !root.children.is_empty() {
        terminal.print(&(terminal.bold("Initializing modules...") + "\n"));
    }
    for LocalModule { key, dir, .. } in firma_install::record_modules(&context.locations, calls)? {
        terminal.print(&format!("- {key} in {dir}\n"));
    }
    Ok(())
}

fn describe(event: &Event) -> String {
    match event {
        Event::BuiltIn(source) => format!("- {source} is built in to firma"),
        Event::Finding(source, constraints) if constraints.is_empty() => {
            format!("- Finding latest version of {}...", source.short())
        }
        Event::Finding(source, constraints) => {
            format!(
                "- Finding {} versions matching \"{constraints}\"...",
                source.short()
            )
        }
        Event::Reusing(source) => {
            format!(
                "- Reusing previous version of {} from the dependency lock file",
                source.short()
            )
        }
        Event::AlreadyInstalled(source, version) => {
            format!("- Using previously-installed {} v{version}", source.short())
        }
        Event::Installing(source, version) => {
            format!("- Installing {} v{version}...", source.short())
        }
        Event::Installed(source, version) => {
            format!(
                "- Installed {} v{version} (unauthenticated)",
                source.short()
            )
        }
        Event::LockFileCreated => {
            "\nThe new file .terraform.lock.hcl records these versions. Commit it.".into()
        }
        Event::LockFileUpdated => {
            "\nThe file .terraform.lock.hcl has changed. Review it, and commit it.".into()
        }
    }
}

impl Execute for Init {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        run(&self, context, diagnostics).await?;
        Some(Outcome::Done)
    }
}
