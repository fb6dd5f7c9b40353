//! The `firma` program: flags, the terminal, signals and exit codes. A run is `firma_run`'s.
//!
//! A command adds its problems to one list of diagnostics and returns `None` if it cannot go on.
//! Any error that is reported makes the exit code 1.
#![allow(
    clippy::disallowed_methods,
    reason = "a program has its own environment"
)]

mod account;
mod arguments;
mod commands;
mod completion;
mod context;
mod downloads;
mod front;
mod generated_file;
mod json_file;
mod logging;
mod name;
mod observer;
mod prompt;
mod report_file;
mod reporter;
mod screen;
mod signals;
mod terminal;
mod watch;

use std::io::{self, Write};
use std::process::ExitCode;
use std::rc::Rc;
use std::{env, thread};

use firma_syntax::Diagnostics;
use tokio::runtime;

use crate::arguments::{Invocation, NotRun, Showing, Wording};
use crate::commands::{Execute, Outcome, Reach};
use crate::context::Context;
use crate::front::Side;
use crate::json_file::JsonFile;
use crate::signals::{FINISH_TIMEOUT, Front, Listener, STOP_TIMEOUT, Stops};
use crate::terminal::Terminal;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Expressions and values are walked by recursion. Only the pages that are used cost memory.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    if let Some(candidates) = completion::answer() {
        return explain(NotRun::Help(candidates));
    }
    match arguments::parse(env::args_os().skip(1).collect()) {
        Ok(invocation) => start(invocation).unwrap_or_else(|error| cannot_start(&error)),
        Err(not_run) => explain(not_run),
    }
}

/// A command that writes to remote systems runs in a child, which survives this process's death.
fn start(invocation: Invocation) -> io::Result<ExitCode> {
    if invocation.command.reach() != Reach::Writes {
        return supervise(invocation, None);
    }
    // SAFETY: no thread has been started yet.
    match unsafe { front::split() }? {
        Side::Front(code) => Ok(code),
        Side::Run(pipe) => {
            let finish_timeout = invocation.finish_timeout.unwrap_or(FINISH_TIMEOUT);
            supervise(
                invocation,
                Some(Front {
                    pipe,
                    finish_timeout,
                }),
            )
        }
    }
}

/// Runs the command on a thread of its own, so that this one hears signals however busy that is.
fn supervise(invocation: Invocation, front: Option<Front>) -> io::Result<ExitCode> {
    let stops = Stops::default();
    let listener = (invocation.command.reach() != Reach::Files)
        .then(|| Listener::new(front, invocation.stop_timeout.unwrap_or(STOP_TIMEOUT)))
        .transpose()?;
    let (running, ended) = tokio::sync::oneshot::channel::<()>();
    let heeded = stops.clone();
    let worker = thread::Builder::new()
        .name("run".into())
        .stack_size(STACK_BYTES)
        .spawn(|| {
            let _running = running;
            let runtime = runtime::Builder::new_current_thread()
                .enable_all()
                .build()?;
            Ok(runtime.block_on(run(invocation, heeded)))
        })?;
    if listener.is_some_and(|listener| !listener.relay(&stops, ended)) {
        return Ok(ExitCode::FAILURE);
    }
    worker.join().unwrap_or(Ok(ExitCode::FAILURE))
}

async fn run(invocation: Invocation, stops: Stops) -> ExitCode {
    let mut terminal = Terminal::new(
        invocation.no_color,
        invocation.wording,
        invocation.command.showing(),
    );
    let mut diagnostics = Diagnostics::new();
    diagnostics.extend(logging::start().err());
    let reach = invocation.command.reach();
    let mut is_heard = true;
    if let Some(path) = &invocation.json.into {
        let path = invocation.chdir.clone().unwrap_or_default().join(path);
        let file = diagnostics.take(JsonFile::create(&path, invocation.json.is_document));
        is_heard = file.map(|it| terminal.copy_into(it)).is_some();
    }
    if invocation.command.streams_events() || invocation.json.logs {
        terminal.start_events();
    } else if reach != Reach::Files && !invocation.no_color && invocation.live != Some(false) {
        terminal.open_screen(reach == Reach::Writes);
    }
    let terminal = Rc::new(terminal);
    let context = diagnostics.take(Context::enter(&invocation, terminal.clone(), stops));
    let allowed = |it: &&Context| {
        diagnostics
            .take(invocation.command.check_state_access(it))
            .is_some()
    };
    let outcome = match context.as_ref().filter(|_| is_heard).filter(allowed) {
        Some(context) => invocation.command.execute(context, &mut diagnostics).await,
        None => None,
    };
    terminal.report(&mut diagnostics);
    let code = match (outcome, terminal.close()) {
        (Some(Outcome::Done), true) => 0,
        (Some(Outcome::HasChanges), true) => 2,
        (Some(Outcome::Code(code)), _) => code,
        (None, _) | (_, false) => 1,
    };
    context.inspect(|it| it.watch.end(code));
    ExitCode::from(code)
}

/// A usage error exits with 1, because 2 means that a plan has changes.
fn explain(not_run: NotRun) -> ExitCode {
    let no_color = env::args_os().any(|word| word == "-no-color" || word == "--no-color");
    let terminal = Terminal::new(no_color, Wording::USUAL, Showing::default());
    match not_run {
        NotRun::Help(text) => terminal.print(&text),
        NotRun::Incomplete(text) => terminal.fail(&text),
        NotRun::Invalid(error) => terminal.report(&mut error.into()),
    }
    if terminal.close() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

fn cannot_start(error: &io::Error) -> ExitCode {
    let _ = writeln!(io::stderr(), "Error: firma cannot start: {error}.");
    ExitCode::FAILURE
}
