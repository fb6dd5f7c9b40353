//! Takes test files through their runs and their clean-up.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use firma_config::Config;
use firma_config::testing::{TestFile, TestProvider, TestRun};
use firma_engine::{Engine, Interrupt};
use firma_keeper::Keeper;
use firma_syntax::{Diagnostic, Diagnostics};

use crate::remains::{BY_HAND, Remains};
use crate::scope::FileScope;
use crate::{FileReport, Left, News, Outside, RunReport, Status, cast};

/// What an engine is needed for.
#[derive(Clone, Copy)]
pub struct Purpose {
    /// Whether it cleans up, which only a second interrupt stops.
    pub cleans_up: bool,
    /// Whether all of its objects are real, so that blocks can really share them.
    pub is_all_real: bool,
}

/// The program around a test.
pub trait Host {
    /// The configuration that `run` works on.
    fn load(&self, file: &TestFile, run: &TestRun) -> Result<Config, Diagnostics>;

    /// An engine with the installed providers, for the state in `keeper`.
    fn engine(
        &self,
        config: Arc<Config>,
        keeper: &Keeper,
        purpose: Purpose,
    ) -> Result<Engine, Diagnostics>;

    /// Hears of something that has happened in `file`.
    fn tell(&self, file: &TestFile, news: News<'_>);
}

/// Runs test files.
pub struct Runner<'a> {
    /// The program.
    pub host: &'a dyn Host,
    /// The values for variables.
    pub outside: Outside,
    /// The root module's folder.
    pub working_dir: PathBuf,
    /// Where states are kept while they have objects.
    pub states_dir: PathBuf,
    /// Has the remaining runs skipped. The clean-up goes on.
    pub interrupt: Interrupt,
}

/// One test of one file.
pub(crate) struct Trial<'a> {
    pub(crate) host: &'a dyn Host,
    pub(crate) scope: Rc<FileScope>,
    pub(crate) remains: Remains,
    /// The modules that have been run, one for each source.
    pub(crate) configs: Vec<Arc<Config>>,
}

impl Runner<'_> {
    /// Tests each of `files`. `diagnostics` gets what belongs to none of them.
    pub async fn run(
        &self,
        files: &[Arc<TestFile>],
        diagnostics: &mut Diagnostics,
    ) -> Vec<FileReport> {
        let mut abandoned = Remains::abandoned(&self.states_dir, diagnostics);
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
        let scope = FileScope::new(file, &self.outside, &self.working_dir);
        scope.outputs.replace(remains.record.outputs.clone());
        Trial {
            host: self.host,
            scope: Rc::new(scope),
            remains,
            configs: Vec::new(),
        }
    }

    async fn file(&self, file: &Arc<TestFile>, abandoned: Vec<Remains>) -> FileReport {
        let tell = |news: News<'_>| self.host.tell(file, news);
        tell(News::Starting);
        let mut left = Vec::new();
        for remains in abandoned
            .into_iter()
            .filter(|_| !self.interrupt.is_raised())
        {
            left.extend(self.trial(file, remains).recover().await);
        }
        let mut trial = self.trial(file, Remains::new(&self.states_dir, &file.path));
        // What is still there could be created a second time.
        let mut is_stopped = left.iter().any(Left::is_failure);
        let mut runs = Vec::new();
        for run in &file.runs {
            let skips = is_stopped || self.interrupt.is_raised();
            let report = trial.report_on(run, skips).await;
            is_stopped = skips || report.status == Status::Error;
            runs.push(report);
        }
        let diagnostics = if is_stopped {
            Diagnostics::new()
        } else {
            trial.review()
        };
        if !runs.is_empty() {
            tell(News::TearingDown);
        }
        left.extend(trial.tear_down().await);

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
        self.host.tell(&self.scope.file, news);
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
        let mut found = cast::stray(overrides, &self.configs);
        found.extend(self.scope.check_variables());
        found
    }
}
