//! Reads a data source while planning, or puts that off until apply.

use firma_provider::contract;
use firma_syntax::Diagnostics;

use super::worksheet::Worksheet;
use crate::objects::{Configuration, Declared, reading, storage};
use crate::plan::{Action, Change, Reason};

pub(super) async fn plan(
    sheet: &Worksheet<'_>,
    declared: &Declared<'_>,
) -> Result<Change, Diagnostics> {
    let instance = &declared.instance;
    declared.check_preconditions()?;
    let config = declared.configuration()?;
    let reason = if let Some(reason) = read_is_put_off(sheet, declared, &config) {
        reason
    } else if reading::is_for_check(instance) {
        if let Some(known) = reading::read_for_check(instance, &config).await {
            (sheet.state).keep(instance, storage::store(instance, &known)?);
            return Ok(Change {
                reason: Some(Reason::ReadBecauseCheckNested),
                ..sheet.change(instance, Action::Read, instance.null(), known.value)
            });
        }
        Reason::ReadBecauseCheckNested
    } else {
        let known = reading::read_data(instance, &config).await?;
        (sheet.state).keep(instance, storage::store(instance, &known)?);
        return Ok(sheet.change(instance, Action::NoOp, known.value.clone(), known.value));
    };
    sheet.state.remove_instance(&instance.address);
    let planned = contract::planned_data(instance.layout(), &config.value);
    let after = instance.marked(&planned, &config.sensitive);
    Ok(Change {
        reason: Some(reason),
        ..sheet.change(instance, Action::Read, instance.null(), after)
    })
}

/// Why a data source cannot be read before the apply, if it cannot.
pub(super) fn read_is_put_off(
    sheet: &Worksheet<'_>,
    declared: &Declared<'_>,
    config: &Configuration,
) -> Option<Reason> {
    if !config.value.is_wholly_known() {
        return Some(Reason::ReadBecauseConfigUnknown);
    }
    let (mut awaited, decisions) = (declared.resource.awaits.iter(), sheet.decisions.borrow());
    let (graph, frame) = (declared.instance.pass.graph, declared.scope.frame);
    let awaits = awaited.any(|id| decisions.is_pending(graph, *id, frame));
    awaits.then_some(Reason::ReadBecauseDependencyPending)
}
