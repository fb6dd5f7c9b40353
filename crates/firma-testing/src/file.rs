//! Takes test files through their runs and their clean-up.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use firma_config::Config;
use firma_config::testing::{TestFile, TestProvider, TestRun};
use firma_engine::Interrupt;
use firma_run::{Folder, Settings};
use firma_syntax::{Diagnostic, Diagnostics};

use crate::remains::{BY_HAND, Remains};
use crate::scope::FileScope;
use crate::{FileReport, Left, News, Outside, RunReport, Status, mocking};

/// Hears how a test goes.
pub trait Audience {
    /// Something has happened in `file`.
    fn tell(&self, file: &TestFile, news: News<'_>);
}

/// Runs test files.
pub struct Runner<'a> {
    /// Who is told.
    pub audience: &'a dyn Audience,
    /// The root module's folder.
    pub folder: &'a Folder,
    /// The values for variables.
    pub outside: Outside,
    /// For each run. An interrupt has the remaining ones skipped, and the clean-up goes on.
    pub settings: Settings,
    /// Stops the clean-up too.
    pub stops_clean_up: Interrupt,
}

/// One test of one file.
pub(crate) struct Trial<'a> {
    pub(crate) runner: &'a Runner<'a>,
    pub(crate) scope: Rc<FileScope>,
    pub(crate) remains: Remains,
    /// The modules that have been run, one for each source.
    pub(crate) configs: Vec<Arc<Config>>,
}

impl Runner<'_> {
    /// Where states are kept while they have objects, from the folder if it is in there.
    pub fn states_dir(&self) -> PathBuf {
        let path = self.folder.locations.data_dir.join("test-states");
        let within = path.strip_prefix(self.folder.environment.folder());
        within.unwrap_or(&path).to_owned()
    }

    fn is_interrupted(&self) -> bool {
        self.settings.interrupts.graceful.is_raised()
    }

    /// Tests each of `files`. `diagnostics` gets what belongs to none of them.
    pub async fn run(
        &self,
        files: &[Arc<TestFile>],
        diagnostics: &mut Diagnostics,
    ) -> Vec<FileReport> {
        let mut abandoned = Remains::abandoned(self.folder, &self.states_dir(), diagnostics);
        let mut reports = Vec::new();
        for file in files {
            let own = abandoned
                .extract_if(.., |it| it.record.file == file.path)
                .collect();
            reports.push(self.file(file, own).await);
        }
        diagnostics.extend(abandoned.iter().map(|Remains { record, folder, .. }| {
            let (file, folder) = (&record.file, folder.display());
            let detail =
                format!("{file} did not clean up. Testing it again destroys what is in {folder}.");
            Diagnostic::warning("An earlier test has left states", detail).hint(BY_HAND)
        }));
        reports
    }

    fn trial(&self, file: &Arc<TestFile>, remains: Remains) -> Trial<'_> {
        let scope = FileScope::new(file, &self.outside);
        scope.outputs.replace(remains.record.outputs.clone());
        Trial {
            runner: self,
            scope: Rc::new(scope),
            remains,
            configs: Vec::new(),
        }
    }

    async fn file(&self, file: &Arc<TestFile>, abandoned: Vec<Remains>) -> FileReport {
        let tell = |news: News<'_>| self.audience.tell(file, news);
        tell(News::Starting);
        let (mut left, mut diagnostics) = (Vec::new(), Diagnostics::new());
        for remains in abandoned.into_iter().filter(|_| !self.is_interrupted()) {
            left.extend(self.trial(file, remains).recover(&mut diagnostics).await);
        }
        let mut trial = self.trial(
            file,
            Remains::new(self.folder, &self.states_dir(), &file.path),
        );
        // What is still there could be created a second time.
        let mut is_stopped = left.iter().any(Left::is_failure);
        let mut runs = Vec::new();
        for run in &file.runs {
            let skips = is_stopped || self.is_interrupted();
            let report = trial.report_on(run, skips).await;
            is_stopped = skips || report.status == Status::Error;
            runs.push(report);
        }
        if !is_stopped {
            diagnostics.extend(trial.review());
        }
        if !runs.is_empty() {
            tell(News::TearingDown);
        }
        left.extend(trial.tear_down(&mut diagnostics).await);

        let has_errors = diagnostics.has_errors() || left.iter().any(Left::is_failure);
        let status = runs
            .iter()
            .map(|it| it.status)
            .chain(has_errors.then_some(Status::Error));
        let report = FileReport {
            path: file.path.clone(),
            status: status.max().unwrap_or(Status::Pass),
            runs,
            diagnostics,
            left,
        };
        tell(News::Ended(&report));
        report
    }
}

impl Trial<'_> {
    pub(crate) fn tell(&self, news: News<'_>) {
        self.runner.audience.tell(&self.scope.file, news);
    }

    async fn report_on(&mut self, run: &TestRun, skips: bool) -> RunReport {
        let mut report = RunReport {
            name: run.name.clone(),
            status: Status::Skip,
            diagnostics: Diagnostics::new(),
            time: None,
        };
        let mut seen = None;
        if !skips {
            self.tell(News::Running(&run.name));
            let (now, start) = (jiff::Timestamp::now(), Instant::now());
            let status = self.perform(run, &mut seen, &mut report.diagnostics).await;
            report.status = status.unwrap_or(Status::Error);
            report.time = Some((now, start.elapsed()));
        }
        self.tell(News::Ran(&report, seen.as_ref()));
        report
    }

    /// The mistakes in the file that no run has stumbled on.
    fn review(&self) -> Diagnostics {
        let file = &self.scope.file;
        let of_mocks = file.providers.values().flat_map(|provider| match provider {
            TestProvider::Mock(mock) => &mock.overrides[..],
            TestProvider::Real(_) => &[],
        });
        // A folder of mock data serves many configurations.
        let of_mocks = of_mocks.filter(|it| it.span.file.name() == &*file.path);
        let overrides = file
            .overrides
            .iter()
            .chain(of_mocks)
            .filter(|_| !self.configs.is_empty());
        let mut found = mocking::stray(overrides, &self.configs);
        found.extend(self.scope.check_variables());
        found
    }
}
