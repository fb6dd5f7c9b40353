//! The file of `-report`.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use firma_syntax::Diagnostic;
use firma_view::{Ending, Timeline, Verdict};

use crate::context::Context;

pub(crate) struct ReportFile<'a> {
    path: &'a Path,
    file: File,
}

impl<'a> ReportFile<'a> {
    /// Empties the file before the run starts. So a bad path shows while nothing has been changed,
    /// and an older report cannot pass for that of a run which was killed.
    pub(crate) fn create(path: &'a Path, context: &Context) -> Result<Self, Diagnostic> {
        let failed = |error| unwritable(path, &error);
        // In `apply -report FILE`, the file is easily meant as the saved plan.
        if holds_something_else(path).map_err(failed)? {
            let detail = format!("{} exists, and is not an HTML page.", path.display());
            return Err(Diagnostic::error("Refusing to overwrite a file", detail)
                .hint("Give the report a file of its own, as in -report=report.html."));
        }
        let file = File::create(path).map_err(failed)?;
        // A mistake in the recipes is for the run to report.
        let sleeps = context
            .folder
            .machine
            .recipes()
            .unwrap_or_default()
            .sleeps();
        (context.watch.timeline()).prepare_report(sleeps.into_keys().collect());
        Ok(Self { path, file })
    }

    pub(crate) fn write(
        mut self,
        context: &Context,
        title: &str,
        has_succeeded: bool,
        diagnostics: &[Diagnostic],
    ) -> Result<(), Diagnostic> {
        let has_errors = diagnostics.iter().any(Diagnostic::is_error);
        let verdict = match (has_succeeded, has_errors) {
            (true, false) => Verdict::Complete,
            _ if context.stops.graceful.is_raised() => Verdict::Interrupted,
            (false, false) => Verdict::Cancelled,
            (_, true) => Verdict::Failed,
        };
        let folder = context.folder.locations.working_dir.file_name();
        let page = context.watch.timeline().report(Ending {
            title,
            folder: &folder.unwrap_or_default().to_string_lossy(),
            workspace: context.folder.workspace().ok().as_deref(),
            verdict,
            diagnostics,
        });
        self.file.write_all(page.as_bytes()).map_err(|error| {
            unwritable(self.path, &error).hint("The changes that were made are not affected.")
        })
    }
}

fn holds_something_else(path: &Path) -> io::Result<bool> {
    if !fs::metadata(path).is_ok_and(|it| it.is_file()) {
        return Ok(false);
    }
    let (wanted, mut start) = (Timeline::REPORT_START.as_bytes(), Vec::new());
    (File::open(path)?.take(wanted.len() as u64)).read_to_end(&mut start)?;
    Ok(!start.is_empty() && !start.eq_ignore_ascii_case(wanted))
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    let detail = format!("Cannot write {}: {error}.", path.display());
    Diagnostic::error("Failed to write the report", detail)
}
