//! `firma doctor`.

use std::cell::RefCell;
use std::path::PathBuf;

use firma_doctor::{Examination, Reporter, Verdict, count};
use firma_install::Event;
use firma_syntax::Diagnostics;
use firma_view::Paint;

use super::{Execute, Outcome, Reach};
use crate::arguments::values::Variables;
use crate::context::Context;
use crate::downloads::Downloads;
use crate::terminal::Terminal;

#[derive(Debug, clap::Args)]
pub(crate) struct Doctor {
    /// Plan too, which reads the remote objects
    #[arg(long)]
    plan: bool,
    /// Plan with firma and with this terraform or tofu, and show any difference
    #[arg(long, value_name = "PROGRAM")]
    compare: Option<PathBuf>,
    #[command(flatten)]
    variables: Variables,
    /// As for init, if this folder has not had one; may be repeated
    #[arg(long, value_name = "NAME=VALUE|FILE")]
    backend_config: Vec<String>,
}

impl Execute for Doctor {
    fn reach(&self) -> Reach {
        Reach::Providers
    }

    async fn execute(self, context: &Context, diagnostics: &mut Diagnostics) -> Option<Outcome> {
        let terminal = &*context.terminal;
        let examination = Examination {
            plans: self.plan || self.compare.is_some(),
            peer: self.compare.as_deref(),
            arguments: &self.variables.0,
            backend_config: &self.backend_config,
            reporter: &Printer(terminal, RefCell::new(Downloads::new(terminal))),
            observer: context.quiet_observer(),
        };
        let verdict = diagnostics.take(examination.run(&context.folder).await)?;
        if context.stops.graceful.is_raised() {
            return None;
        }
        let (paint, text, outcome) = describe(&verdict);
        terminal.print(&format!("\n{}\n", terminal.style.paint(paint, &text)));
        terminal.print(match verdict {
            Verdict::RunsConfiguration | Verdict::RunsState | Verdict::Plans => {
                "To plan with both tools, add -compare=terraform or -compare=tofu.\n"
            }
            Verdict::Differs(_) if context.folder.settings.converges => {
                "With -converge=off, the differences that come of convergence go away.\n"
            }
            _ => "",
        });
        outcome
    }
}

fn describe(verdict: &Verdict) -> (Paint, String, Option<Outcome>) {
    let text = match verdict {
        Verdict::CannotRun => {
            let text = "firma cannot run this folder until the errors above are mended.";
            return (Paint::Red, text.into(), None);
        }
        Verdict::Differs(places) => {
            let places = count(*places, "place");
            let text = format!("firma can run this folder, but the plans differ in {places}.");
            return (Paint::Yellow, text, Some(Outcome::HasChanges));
        }
        Verdict::RunsConfiguration => {
            "firma can run this configuration. Its state was not read, and no plan was made."
        }
        Verdict::RunsState => "firma can run this configuration and its state. No plan was made.",
        Verdict::Plans => "firma can run this folder.",
        Verdict::Agrees(peer) => {
            &format!("firma can run this folder, and plans the same as {peer}.")
        }
    };
    (Paint::Green, text.into(), Some(Outcome::Done))
}

struct Printer<'a>(&'a Terminal, RefCell<Downloads<'a>>);

impl Reporter for Printer<'_> {
    fn begin(&self) {
        (self.0).print("Examining a copy of this folder. Nothing will be changed.\n");
    }

    fn download(&self, event: Event) {
        self.1.borrow_mut().tell(event);
    }

    fn section(&self, heading: &str, lines: &[String]) {
        let terminal = self.0;
        terminal.print(&format!("\n{}\n", terminal.bold(heading)));
        if lines.is_empty() {
            terminal.print("  None.\n");
        }
        for line in lines {
            // Names come from files, and must not steer the terminal.
            terminal.print(&format!("  {}\n", line.replace(char::is_control, " ")));
        }
        terminal.flush();
    }

    fn report(&self, diagnostics: &mut Diagnostics) {
        self.0.report(diagnostics);
    }
}
