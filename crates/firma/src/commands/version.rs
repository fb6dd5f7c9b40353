//! `firma version`.
//!
//! Wrappers take the first number as Terraform's version and choose their options by it, so the
//! language level comes first and firma's own release after it.

use std::collections::BTreeMap;

use firma_syntax::Diagnostics;
use serde_json::json;

use super::{Execute, Outcome};
use crate::context::Context;

const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, clap::Args)]
pub(crate) struct Version {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn run(arguments: &Version, context: &Context) {
    let language = firma_config::Version::LANGUAGE.to_string();
    let platform = &context.folder.locations.platform;
    // A damaged lock file is for the commands that use it to report.
    let locked = firma_install::locked_providers(&context.folder.locations).unwrap_or_default();
    let locked: BTreeMap<_, _> = locked
        .iter()
        .map(|(source, version)| (source.to_string(), version.to_string()))
        .collect();
    let terminal = &context.terminal;
    if arguments.json {
        let document = json!({
            "terraform_version": language,
            "firma_version": RELEASE,
            "platform": platform,
            "provider_selections": locked,
            "terraform_outdated": false,
        });
        return terminal.print(&format!("{document:#}\n"));
    }
    let product = crate::name::product();
    terminal.print(&format!("{product} v{language}\non {platform}\n"));
    for (source, version) in &locked {
        terminal.print(&format!("+ provider {source} v{version}\n"));
    }
    terminal.print(&format!(
        "\nThis is release {RELEASE} of firma, for Terraform {language}.\n"
    ));
}

impl Execute for Version {
    async fn execute(self, context: &Context, _: &mut Diagnostics) -> Option<Outcome> {
        run(&self, context);
        Some(Outcome::Done)
    }
}
