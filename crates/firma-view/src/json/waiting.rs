//! What waits for a later round, in the words of Terraform's deferred changes.

use firma_engine::{Deferral, Deferred, Obstacle, ObstacleKind, Plan};

use super::document::Object;
use super::events::{event, resource};
use super::{names, plan};
use crate::waiting;

/// The entries of `deferred_changes`.
pub(super) fn in_plan(plan: &Plan) -> impl Iterator<Item = Object> {
    all(plan).map(|(obstacle, deferred)| {
        let change = plan::addressed_change(&deferred.change, &deferred.address);
        let has_unknown_key = deferred.address.ends_with("[*]");
        (explained(obstacle, deferred)).with(
            "resource_change",
            change.flagged("index_unknown", has_unknown_key),
        )
    })
}

/// An event for each change that waits.
pub(super) fn events(plan: &Plan) -> String {
    let lines = all(plan).map(|(obstacle, deferred)| {
        let details = explained(obstacle, deferred)
            .with("resource", resource(&deferred.change.address))
            .with("action", names::action(deferred.change.action));
        let message = format!("{}: Deferred to a later round", deferred.address);
        (event("info", "deferred_change", &message).with("change", details)).line()
    });
    lines.collect()
}

fn all(plan: &Plan) -> impl Iterator<Item = (&Obstacle, &Deferred)> {
    let groups = plan.waiting.groups.iter();
    groups.flat_map(|group| group.changes.iter().map(|it| (&group.obstacle, it)))
}

fn explained(obstacle: &Obstacle, deferred: &Deferred) -> Object {
    Object::new()
        .with("reason", reason(obstacle, deferred))
        .with("explanation", &*waiting::reason(obstacle, str::to_owned))
        .list("waits_for", obstacle.awaited.iter().map(String::as_str))
}

fn reason(obstacle: &Obstacle, deferred: &Deferred) -> &'static str {
    let rest = deferred.address.strip_prefix(&obstacle.subject);
    let is_subject = rest.is_some_and(|it| it.is_empty() || it.starts_with(['[', '.']));
    match &obstacle.kind {
        ObstacleKind::UnknownProvider(it) if *it == deferred.change.provider.with_key(None) => {
            "provider_config_unknown"
        }
        _ if !is_subject => "deferred_prereq",
        ObstacleKind::UnknownKeys(_) => "instance_count_unknown",
        ObstacleKind::UnknownImport | ObstacleKind::Deferred(Deferral::ArgumentsUnknown) => {
            "resource_config_unknown"
        }
        ObstacleKind::UnknownProvider(_) | ObstacleKind::Deferred(Deferral::ProviderUnknown) => {
            "provider_config_unknown"
        }
        ObstacleKind::Refused(_) | ObstacleKind::Deferred(Deferral::PrerequisiteAbsent) => {
            "absent_prereq"
        }
        ObstacleKind::InDoubt | ObstacleKind::Deferred(Deferral::Unexplained) => "unknown",
    }
}
