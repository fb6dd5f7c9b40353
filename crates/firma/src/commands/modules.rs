//! `firma modules`.

use clap::Args;
use firma_config::{Config, ModuleSource};
use firma_install::{InstalledModules, redact_source};
use firma_syntax::Diagnostics;
use firma_view::Tree;
use serde_json::{Value, json};

use super::{Execute, Outcome};
use crate::arguments::values::Variables;
use crate::context::Context;

#[derive(Debug, Args)]
pub(crate) struct Modules {
    #[command(flatten)]
    variables: Variables,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Execute for Modules {
    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let root = context.load(&self.variables, diagnostics)?.config;
        let installed = InstalledModules::read(&context.folder.locations);
        context.terminal.print(&if self.json {
            let calls = root.modules().skip(1).map(|it| entry(it, &installed));
            let calls = Some(calls.collect::<Vec<_>>()).filter(|it| !it.is_empty());
            format!("{}\n", json!({"format_version": "1.0", "modules": calls}))
        } else if root.children.is_empty() {
            "No modules found in configuration.\n".to_owned()
        } else {
            format!(
                "\nModules declared by configuration:\n{}\n",
                tree(&root, &installed)
            )
        });
        Some(Outcome::Done)
    }
}

fn name(config: &Config) -> &str {
    config.call.as_ref().map_or("", |call| &call.name)
}

fn source(config: &Config) -> String {
    let source = config.source.as_ref().map(ModuleSource::normal_form);
    redact_source(&source.unwrap_or_default())
}

fn entry(config: &Config, installed: &InstalledModules<'_>) -> Value {
    let version = installed.version(&config.path).unwrap_or_default();
    json!({"key": name(config), "source": source(config), "version": version})
}

fn tree(config: &Config, installed: &InstalledModules<'_>) -> Tree {
    let mut label = match config.path.is_root() {
        true => ".".to_owned(),
        false => format!("\"{}\"[{}]", name(config), source(config)),
    };
    if let (Some(version), Some(ModuleSource::Package(source))) =
        (installed.version(&config.path), &config.source)
    {
        label += &format!(" {version}");
        if let Some(wanted) = source
            .written_version
            .as_deref()
            .filter(|it| *it != version)
        {
            label += &format!(" ({wanted})");
        }
    }
    let children = config.children.values().map(|it| tree(it, installed));
    Tree::new(label, children)
}
