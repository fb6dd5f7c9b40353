//! `firma apply -verify`: plans again what the apply wrote, until it has settled.

use std::time::Duration;

use firma_engine::{Engine, Plan};
use firma_state::State;
use firma_syntax::Diagnostics;
use firma_view::Stage;
use tokio::time::{Instant, sleep};

use crate::context::Context;

/// For how long a difference may be due to a stale read.
const PATIENCE: Duration = Duration::from_secs(15);
const FIRST_PAUSE: Duration = Duration::from_secs(1);

/// `state` is what applying `plan` led to. A difference that lasts is an error.
pub(super) async fn run(
    context: &Context,
    engine: &Engine,
    plan: &Plan,
    state: &State,
    diagnostics: &mut Diagnostics,
) -> Option<()> {
    let terminal = &context.terminal;
    terminal.print("\nVerifying what was written...\n");
    let _stage = context.watch.enter(Stage::Verify);
    let deadline = Instant::now() + context.convergence.timeout.unwrap_or(PATIENCE);
    let mut pause = FIRST_PAUSE;
    while let Some(leftover) = engine.verify(plan, state, diagnostics).await {
        let left = deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            let schemas = engine.schemas(state, diagnostics).await;
            terminal.print(&firma_view::plan(&leftover.plan, &schemas, terminal.style));
            diagnostics.extend(leftover.errors);
            return None;
        }
        terminal
            .print("Some of it reads back differently; waiting, in case the reads are stale.\n");
        diagnostics.take(context.unless_interrupted(sleep(pause.min(left))).await)?;
        pause *= 3;
    }
    let is_verified = !diagnostics.has_errors();
    is_verified.then(|| terminal.print("Verified: another apply would change none of it.\n"))
}
