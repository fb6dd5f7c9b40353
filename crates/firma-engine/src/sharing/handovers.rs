//! Orders the writes by which a member of a shared collection passes from one block to another.

use firma_config::address::ResourceInstance;
use firma_converge::ownership::PlannedChange;

use super::participants;
use crate::plan::{Action, Plan};
use crate::schedule::{Schedule, StepId, Strength};
use crate::walk::Task;

/// These orders come last, and displace only those that rest on a guess.
pub(crate) fn order_handovers<W>(
    schedule: &mut Schedule<Task<W>>,
    plan: &Plan,
    write_of: impl Fn(&ResourceInstance) -> Option<StepId>,
    deletion_of: impl Fn(usize) -> Option<StepId>,
) {
    let Some(ledger) = &plan.claims else { return };
    let changes = plan.changes.iter().enumerate();
    let changes = changes
        .filter(|(_, it)| !matches!(it.action, Action::NoOp | Action::Read | Action::Forget));
    let changes = changes.map(|(index, it)| PlannedChange {
        address: &it.address,
        is_deposed: it.deposed.is_some(),
        fate: participants::fate(it.action),
        creates_first: matches!(
            it.action,
            Action::CreateThenDelete | Action::CreateThenForget
        ),
        write: write_of(&it.address),
        deletion: deletion_of(index),
    });
    let orders = ledger.handover_orders(&Vec::from_iter(changes), |address| {
        (plan.prior_state.current(address)).map_or(&[], |it| &it.dependencies)
    });
    if orders.is_empty() {
        return;
    }
    for (first, then) in orders {
        let join = schedule.add(Task::Join);
        (first.iter()).for_each(|it| schedule.order(*it, join, Strength::Optional));
        (then.iter()).for_each(|it| schedule.order(join, *it, Strength::Optional));
    }
    let broken = schedule.break_cycles();
    debug_assert!(broken.is_ok(), "each new cycle has an optional order");
}
