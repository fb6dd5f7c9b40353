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
        let findings = Findings::new(terminal);
        let examination = Examination {
            plans: self.plan || self.compare.is_some(),
            peer: self.compare.as_deref(),
            arguments: &self.variables.0,
            backend_config: &self.backend_config,
            reporter: &findings,
            observer: context.quiet_observer(),
        };
        // Standard output starts with the verdict, so what is told before goes to standard error.
        terminal.reserve();
        let verdict = examination.run(&context.folder).await;
        terminal.release();
        let verdict = diagnostics.take(verdict);
        let outcome = match verdict.filter(|_| !context.stops.graceful.is_raised()) {
            Some(verdict) => announce(context, &verdict, &findings.caveats.take()),
            None => None,
        };
        findings.show();
        outcome
    }
}

fn announce(context: &Context, verdict: &Verdict, caveats: &[String]) -> Option<Outcome> {
    let terminal = &context.terminal;
    let (paint, text, outcome) = describe(verdict);
    terminal.print(&format!("{}\n", terminal.style.paint(paint, &text)));
    for caveat in caveats {
        let text = terminal.style.wrap(caveat);
        terminal.print(&format!("{}\n", terminal.style.paint(Paint::Yellow, &text)));
    }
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

fn describe(verdict: &Verdict) -> (Paint, String, Option<Outcome>) {
    let text = match verdict {
        Verdict::CannotRun => {
            let text = "firma cannot run this folder until the errors below are mended.";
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

/// Keeps what is found until the verdict has been given.
struct Findings<'a> {
    terminal: &'a Terminal,
    downloads: RefCell<Downloads<'a>>,
    caveats: RefCell<Vec<String>>,
    kept: RefCell<Vec<Finding>>,
}

enum Finding {
    Text(String),
    Problems(Diagnostics),
}

impl<'a> Findings<'a> {
    fn new(terminal: &'a Terminal) -> Self {
        Self {
            terminal,
            downloads: RefCell::new(Downloads::new(terminal)),
            caveats: RefCell::default(),
            kept: RefCell::default(),
        }
    }

    fn show(&self) {
        for finding in self.kept.take() {
            match finding {
                Finding::Text(text) => self.terminal.print(&text),
                Finding::Problems(mut diagnostics) => self.terminal.report(&mut diagnostics),
            }
        }
    }
}

impl Reporter for Findings<'_> {
    fn begin(&self) {
        (self.terminal).aside("Examining a copy of this folder. Nothing will be changed.\n\n");
    }

    fn download(&self, event: Event) {
        self.downloads.borrow_mut().tell(event);
    }

    fn section(&self, heading: &str, lines: &[String]) {
        let mut text = format!("\n{}\n", self.terminal.bold(heading));
        if lines.is_empty() {
            text += "  None.\n";
        }
        for line in lines {
            // Names come from files, and must not steer the terminal.
            text += &format!("  {}\n", line.replace(char::is_control, " "));
        }
        self.kept.borrow_mut().push(Finding::Text(text));
    }

    fn caveat(&self, sentence: &str) {
        self.caveats.borrow_mut().push(sentence.into());
    }

    fn report(&self, diagnostics: &mut Diagnostics) {
        (self.kept.borrow_mut()).push(Finding::Problems(std::mem::take(diagnostics)));
    }
}
