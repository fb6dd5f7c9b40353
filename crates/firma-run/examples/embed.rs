//! Applies the configuration in a folder, from another program:
//!
//! ```text
//! cargo run -p firma-run --example embed -- FOLDER
//! ```
#![allow(
    clippy::disallowed_methods,
    reason = "a program has its own environment"
)]

use std::rc::Rc;
use std::{env, io};

use firma_engine::{Event, EventKind};
use firma_run::{Access, Environment, Folder, Goal, Observer, Run};
use firma_syntax::Diagnostics;

/// Prints each call that has ended.
struct Log;

impl Observer for Log {
    fn of_objects(&self) -> Rc<dyn firma_engine::Observer> {
        Rc::new(Log)
    }
}

impl firma_engine::Observer for Log {
    fn observe(&self, event: Event<'_>) {
        if let EventKind::Finished(activity, _) = event.kind {
            println!("{}: {activity:?}", event.address);
        }
    }
}

/// Gives the number of objects that were added.
async fn apply_in_rounds(run: &mut Run) -> Result<usize, Diagnostics> {
    let (mut next, mut added) = (Some(run.plan(Goal::default()).await?), 0);
    while let Some(plan) = next {
        added += run.apply(&plan).await?.tally.add;
        next = run.next_round().await?;
    }
    Ok(added)
}

async fn apply(folder: &Folder) -> Result<(), Diagnostics> {
    let project = folder.project(&[])?;
    let mut run = project.open(Access::Write, Rc::new(Log)).await?;
    let added = apply_in_rounds(&mut run).await;
    for warning in run.take_warnings() {
        eprintln!("Warning: {}", warning.summary);
    }
    let closed = run.close().await;
    println!("{} added", added?);
    closed
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> io::Result<()> {
    let path = std::fs::canonicalize(env::args_os().nth(1).unwrap_or(".".into()))?;
    let folder = Folder::new(Environment::new(path, env::vars_os()));
    let failed = |found: Diagnostics| {
        let lines = found
            .iter()
            .map(|it| format!("{}: {}", it.summary, it.detail));
        io::Error::other(Vec::from_iter(lines).join("; "))
    };
    apply(&folder).await.map_err(failed)
}
