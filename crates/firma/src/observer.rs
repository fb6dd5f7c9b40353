//! Puts the news of a run into words.

use std::rc::Rc;

use firma_run::{News, Observer};
use firma_view::{Style, json};

use crate::terminal::Terminal;

/// With the observer that hears of each object.
pub(crate) struct OnTerminal(
    pub(crate) Rc<Terminal>,
    pub(crate) Rc<dyn firma_engine::Observer>,
);

impl Observer for OnTerminal {
    fn of_objects(&self) -> Rc<dyn firma_engine::Observer> {
        self.1.clone()
    }

    fn hear(&self, news: News<'_>) {
        let terminal = &self.0;
        match news {
            News::WaitsForLock => {
                terminal.print("Acquiring state lock. This may take a few moments...\n");
            }
            News::WaitsForKilledRun => {
                terminal
                    .print("Waiting for a killed run to finish the calls that it had sent...\n");
            }
            News::WatchesJournal => {
                terminal
                    .aside("Checking whether the run that wrote the journal is still alive...\n");
            }
            News::Problem(diagnostic) => terminal.notify(diagnostic),
            // People have read it already.
            News::Resumes(plan) => terminal.tell(|| (), || json::changes(plan)),
            News::ReadsAgain => terminal.print(
                "Some of it reads back differently; waiting, in case the reads are stale.\n",
            ),
            // The terminal's style may show sensitive values, which no event holds.
            News::StillDiffers(plan, schemas) => terminal.tell(
                || terminal.print(&firma_view::plan(plan, schemas, terminal.style)),
                || json::log(&firma_view::plan(plan, schemas, Style::PLAIN)),
            ),
            News::KeptReplaced(place, file) => {
                let file = file.display();
                terminal.print(&format!("What was in {place} is kept in {file}.\n"));
            }
            News::Copied(from, to) => {
                terminal.print(&format!("Copied the state in {from} to {to}.\n"));
            }
        }
        terminal.flush();
    }
}
