//! A later round plans only what has waited.
//!
//! Were the rest planned again, it would be read twice, and a block that changes in every plan
//! would be written in every round. The exception is an object that a deletion has undone, with
//! all that rests on it.

use firma_syntax::Diagnostics;

use crate::objects::{Declared, reading};
use crate::plan::Action;
use crate::planning::worksheet::Worksheet;

/// Gives an instance that an earlier round has planned its stored value. `None` for any other.
pub(in crate::planning) fn keep(
    sheet: &Worksheet<'_>,
    declared: &Declared<'_>,
) -> Option<Result<(), Diagnostics>> {
    let (instance, earlier) = (&declared.instance, &sheet.request.options.earlier);
    if !earlier.settled.contains(&instance.address) || reading::is_for_check(instance) {
        return None;
    }
    let (graph, frame) = (instance.pass.graph, &*declared.block.frame);
    let follows_a_change = || {
        let (decisions, mut upstream) = (
            sheet.decisions.borrow(),
            graph.upstream_of(declared.resource.id),
        );
        upstream.any(|it| decisions.is_pending(graph, it, frame))
    };
    if !earlier.undone.is_empty()
        && (earlier.undone.contains(&instance.address) || follows_a_change())
    {
        return None;
    }
    let value = sheet.state.last_read(instance)?.value;
    let change = sheet.change(instance, Action::NoOp, value.clone(), value.clone());
    sheet.decisions.borrow_mut().add(change);
    Some((declared.check_preconditions()).and_then(|()| declared.conclude(value)))
}
