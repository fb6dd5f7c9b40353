//! The options that choose how much is shown.

use clap::Args;
use firma_engine::{is_deprecation, is_deprecation_in_package};
use firma_syntax::Diagnostic;
use firma_view::Merging;

/// How any command shows its errors and warnings.
#[derive(Clone, Copy, Debug, Args)]
pub(crate) struct Wording {
    /// Show only the summaries of warnings, unless there are errors too
    #[arg(long, global = true, display_order = 100)]
    pub(crate) compact_warnings: bool,
    /// With false, show each of the warnings that have the same summary
    #[arg(long, global = true, display_order = 100, default_value = "true")]
    consolidate_warnings: bool,
    /// Show only the first of the errors that have the same summary
    #[arg(long, global = true, display_order = 100)]
    consolidate_errors: bool,
}

impl Wording {
    pub(crate) const USUAL: Self = Self {
        compact_warnings: false,
        consolidate_warnings: true,
        consolidate_errors: false,
    };

    pub(crate) fn merging(self) -> Merging {
        Merging {
            warnings: self.consolidate_warnings,
            errors: self.consolidate_errors,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Args)]
pub(crate) struct Disclosure {
    /// Print sensitive values in the text of plans, states and outputs
    #[arg(long)]
    pub(crate) show_sensitive: bool,
}

/// What a command shows of its work.
#[derive(Clone, Copy, Debug, Default, Args)]
pub(crate) struct Showing {
    #[command(flatten)]
    pub(crate) disclosure: Disclosure,
    /// Leave out the lines of progress, and the live view
    #[arg(long)]
    pub(crate) concise: bool,
    /// The modules whose deprecations are warned of: module:all, module:local or module:none
    #[arg(long, value_name = "MODULES", value_parser = deprecations)]
    deprecation: Option<Deprecations>,
}

impl Showing {
    pub(crate) fn wants(&self, found: &Diagnostic) -> bool {
        match self.deprecation.unwrap_or(Deprecations::All) {
            Deprecations::All => true,
            Deprecations::Local => !is_deprecation_in_package(found),
            Deprecations::None => !is_deprecation(found),
        }
    }
}

impl From<Disclosure> for Showing {
    fn from(disclosure: Disclosure) -> Self {
        Self {
            disclosure,
            ..Self::default()
        }
    }
}

/// The modules whose deprecations are warned of.
#[derive(Clone, Copy, Debug)]
enum Deprecations {
    All,
    /// Those that are not downloaded.
    Local,
    None,
}

fn deprecations(text: &str) -> Result<Deprecations, &'static str> {
    match text {
        "module:all" => Ok(Deprecations::All),
        "module:none" => Ok(Deprecations::None),
        "module:local" => Ok(Deprecations::Local),
        _ => Err("it must be module:all, module:local or module:none"),
    }
}
