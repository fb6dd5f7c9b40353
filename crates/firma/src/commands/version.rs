//! `firma version`.
//!
//! Wrappers choose their options by the first two words, which must be `Terraform` or `OpenTofu`
//! and a release of that product. Under those programs' names the line has nothing else, since
//! tfenv and many scripts compare all of it.

use std::collections::BTreeMap;

use firma_syntax::Diagnostics;
use serde_json::json;

use super::{Execute, Outcome};
use crate::context::Context;
use crate::name;

const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, clap::Args)]
pub(crate) struct Version {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn run(arguments: &Version, context: &Context) {
    let (peer, level) = name::peer();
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
            "terraform_version": level.to_string(),
            "firma_version": RELEASE,
            "platform": platform,
            "provider_selections": locked,
            "terraform_outdated": false,
        });
        return terminal.print(&format!("{document:#}\n"));
    }
    let (beside, below) = match name::program() {
        "firma" => (format!(" compatible: firma {RELEASE}"), String::new()),
        _ => (
            String::new(),
            format!("\nThis is firma {RELEASE}, in the place of {peer}.\n"),
        ),
    };
    terminal.print(&format!("{peer} v{level}{beside}\non {platform}\n"));
    for (source, version) in &locked {
        terminal.print(&format!("+ provider {source} v{version}\n"));
    }
    terminal.print(&below);
}

impl Execute for Version {
    async fn execute(self, context: &Context, _: &mut Diagnostics) -> Option<Outcome> {
        run(&self, context);
        Some(Outcome::Done)
    }
}
