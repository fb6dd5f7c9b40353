//! `firma test`.

mod audience;
pub(super) mod suite;

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use firma_config::Entry;
use firma_config::testing::TestFile;
use firma_run::{Interrupts, Settings};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_testing::{FileReport, Outside, Runner, Status, Tally};
use firma_view::{json, testing};

use self::audience::TestAudience;
use self::suite::Folder;
use super::{Execute, Outcome, Reach};
use crate::arguments::values::{Variables, positive};
use crate::context::Context;

#[derive(Debug, clap::Args)]
pub(crate) struct Test {
    /// Test only this file; may be repeated
    #[arg(long, value_name = "FILE")]
    filter: Vec<PathBuf>,
    #[command(flatten)]
    folder: Folder,
    /// Show the plan or the state of each run
    #[arg(long)]
    verbose: bool,
    /// Print events as JSON
    #[arg(long)]
    json: bool,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit_xml: Option<PathBuf>,
    /// The most calls to providers at once [default: 10, and more where a cloud is known to take them]
    #[arg(long, value_name = "N", value_parser = positive)]
    parallelism: Option<NonZeroUsize>,
    /// Accepted for scripts: the runs of a file take turns
    #[arg(long, value_name = "N")]
    run_parallelism: Option<usize>,
    #[command(flatten)]
    variables: Variables,
}

impl Execute for Test {
    fn reach(&self) -> Reach {
        Reach::Writes
    }

    fn streams_events(&self) -> bool {
        self.json
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let terminal = &context.terminal;
        let outside = Outside {
            files: context.folder.files.clone(),
            environment: context.folder.environment.clone(),
            arguments: self.variables.0.clone(),
        };
        let files = self.prepare(context, &outside, diagnostics)?;
        terminal.emit(&json::test_abstract(&files));
        terminal.report(diagnostics);
        let reports = self.run(context, outside, &files, diagnostics).await?;

        let mut tally = Tally::of(&reports);
        if context.stops.graceful.is_raised() {
            diagnostics.push(Diagnostic::error(
                "Interrupted",
                "Not every run was carried out.",
            ));
            tally.status = Status::Error;
        }
        terminal.report(diagnostics);
        terminal.tell(
            || terminal.write(&format!("\n{}\n", testing::summary(tally, terminal.style))),
            || json::test_summary(tally),
        );
        if let Some(path) = &self.junit_xml {
            diagnostics.take(write_report(path, &reports))?;
        }
        (tally.status == Status::Pass).then_some(Outcome::Done)
    }
}

impl Test {
    /// The files to test, if all that they share is in order.
    fn prepare(
        &self,
        context: &Context,
        outside: &Outside,
        diagnostics: &mut Diagnostics,
    ) -> Option<Vec<Arc<TestFile>>> {
        let root = context
            .folder
            .load(Entry::Module, &self.variables.0, diagnostics);
        let mut files = self.folder.read(context, diagnostics)?;
        let root = root?.config;
        diagnostics.take(context.folder.machine.providers(
            &root,
            Vec::new(),
            &Default::default(),
        ))?;
        diagnostics.take(outside.values(&root.module.variables))?;
        if !self.filter.is_empty() {
            let names = |filter: &PathBuf, file: &TestFile| {
                filter.strip_prefix(".").unwrap_or(filter) == Path::new(&*file.path)
            };
            let strays = self
                .filter
                .iter()
                .filter(|it| !files.iter().any(|file| names(it, file)));
            diagnostics.extend(strays.map(|filter| {
                let filter = filter.to_string_lossy();
                Diagnostic::warning(
                    "Unknown test file",
                    format!("There is no test file {filter}."),
                )
                .suggesting(&filter, files.iter().map(|it| &it.path))
            }));
            files.retain(|file| self.filter.iter().any(|it| names(it, file)));
        }
        Some(files.into_iter().map(Arc::new).collect())
    }

    /// A forced stop drops the work where it stands.
    async fn run(
        &self,
        context: &Context,
        outside: Outside,
        files: &[Arc<TestFile>],
        diagnostics: &mut Diagnostics,
    ) -> Option<Vec<FileReport>> {
        let (stops, folder) = (&context.stops, &context.folder);
        let runner = Runner {
            audience: &TestAudience {
                context,
                test: self,
            },
            folder,
            outside,
            settings: Settings {
                parallelism: self.parallelism,
                interrupts: Interrupts {
                    cancelled: stops.hurried.clone(),
                    ..stops.of_run()
                },
                ..folder.settings.clone()
            },
            stops_clean_up: stops.insisted.clone(),
        };
        let abandoned = async {
            stops.graceful.raised().await;
            context
                .terminal
                .print("\nStopping. Waiting for the calls under way, and then cleaning up.\n\n");
            context.terminal.flush();
            stops.forced.raised().await;
            let states_dir = runner.states_dir();
            let states_dir = states_dir.display();
            stops.abandonment().hint(format!(
                "They are in {states_dir}. The next test destroys them."
            ))
        };
        let result = tokio::select! {
            biased;
            error = abandoned => Err(error),
            reports = runner.run(files, diagnostics) => Ok(reports),
        };
        diagnostics.take(result)
    }
}

fn write_report(path: &Path, reports: &[FileReport]) -> Result<(), Diagnostic> {
    fs::write(path, testing::junit(reports)).map_err(|error| {
        let detail = format!("Cannot write {}: {error}.", path.display());
        Diagnostic::error("Failed to write the JUnit report", detail)
    })
}
