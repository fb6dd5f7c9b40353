//! `-minimal-refresh`: an object that its block would leave as it is stored is not read.

use firma_syntax::Diagnostics;

use super::prior::Prior;
use super::triggers;
use super::worksheet::Worksheet;
use crate::objects::{Configuration, Declared, Instance, Proposal, proposal};
use crate::plan::{Action, Refresh};

/// Whether the refresh of the instance's object waits for a first plan of it.
pub(super) fn may_spare(sheet: &Worksheet<'_>, instance: &Instance<'_>) -> bool {
    let (options, address) = (&sheet.request.options, &instance.address);
    let mut addresses = [address].into_iter().chain(sheet.origins.get(address));
    options.refresh == Refresh::Minimal
        && sheet.is_due(address, false)
        && !options.earlier.undone.contains(address)
        && !sheet.recovery.is_due(address)
        && !sheet.request.replaces(address)
        && !addresses.any(|it| options.recent.contains(it))
        && (sheet.state.stored(instance))
            .is_some_and(|it| !it.tainted && it.schema_version == instance.schema.version)
}

/// The plan of the object as it is `stored`, if that changes nothing. It then counts as unread.
pub(super) async fn unchanged(
    sheet: &Worksheet<'_>,
    declared: &Declared<'_>,
    stored: &Prior,
    config: &Configuration,
) -> Result<Option<Proposal>, Diagnostics> {
    let instance = &declared.instance;
    if triggers::is_triggered(sheet, declared, true)? {
        return Ok(None);
    }
    // If the provider fails on the stored object, it may not on the fresh one.
    let proposal = proposal::propose(instance, &stored.known, config, false)
        .await
        .ok();
    instance.is_refused.set(false);
    let is_all_own = || {
        (sheet.claims).is_none_or(|it| it.is_all_own(instance, &stored.known.value, &config.value))
    };
    let proposal = proposal.filter(|it| it.action == Action::NoOp && is_all_own());
    if proposal.is_some() {
        sheet.spared.borrow_mut().insert(instance.address.clone());
    }
    Ok(proposal)
}
