//! Tells of a test as it goes, to people or as JSON.

use firma_config::testing::TestFile;
use firma_syntax::Diagnostics;
use firma_testing::{Audience, News, Seen};
use firma_view::{json, testing};

use super::Test;
use crate::context::Context;

pub(super) struct TestAudience<'a> {
    pub(super) context: &'a Context,
    pub(super) test: &'a Test,
}

impl Audience for TestAudience<'_> {
    fn tell(&self, file: &TestFile, news: News<'_>) {
        let terminal = &self.context.terminal;
        terminal.tell(
            || self.say(&file.path, &news),
            || json::test_news(&file.path, &news, self.test.verbose),
        );
        terminal.flush();
    }
}

impl TestAudience<'_> {
    fn say(&self, path: &str, news: &News<'_>) {
        let (terminal, style) = (&self.context.terminal, self.context.terminal.style);
        let stage = |words| terminal.print(&testing::file_stage(path, words, style));
        match *news {
            News::Starting => stage("in progress"),
            News::Recovering => stage("cleaning up after an earlier test"),
            News::TearingDown => stage("tearing down"),
            News::Running(_) | News::Destroying(_) => {}
            News::Ran(report, seen) => {
                terminal.print(&testing::run_result(&report.name, report.status, style));
                let mut diagnostics = report.diagnostics.clone();
                let shown = seen
                    .filter(|_| self.test.verbose)
                    .and_then(|seen| match seen {
                        Seen::Plan(plan, schemas) => Some(firma_view::plan(plan, schemas, style)),
                        Seen::State(state, schemas) => diagnostics
                            .take(firma_view::state(state, schemas, style))
                            .map(|it| format!("\n{it}")),
                    });
                terminal.print(&shown.map(|it| it + "\n").unwrap_or_default());
                self.report(diagnostics);
            }
            News::Left(left) => {
                terminal.report(&mut left.diagnostics.clone());
                terminal.fail(&(testing::left(path, left) + "\n"));
            }
            News::Ended(report) => {
                terminal.print(&testing::file_result(path, report.status, style));
                self.report(report.diagnostics.clone());
            }
        }
    }

    fn report(&self, mut diagnostics: Diagnostics) {
        let terminal = &self.context.terminal;
        if !diagnostics.is_empty() {
            terminal.report(&mut diagnostics);
            terminal.print("\n");
        }
    }
}
