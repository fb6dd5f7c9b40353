//! What a plan leaves to a later round, and why.

use firma_engine::{Action, Deferred, Obstacle, ObstacleKind, Plan, Postponed, Schemas};

use crate::diff::{self, Printer};
use crate::plan::{block_header, sign};
use crate::text::{counted, listed, one_line};
use crate::{Paint, Style};

const HEADING: &str = "Some changes wait for a later round";
const OPENING: &str = "They are not a part of this plan, and no provider has planned them yet. \
    This is what is known of them.";

/// The section on what waits, or nothing.
pub(crate) fn section(plan: &Plan, schemas: &Schemas, style: Style) -> String {
    if plan.waiting.is_empty() {
        return String::new();
    }
    let mut printer = Printer::for_plan(style);
    printer.text += &(style.note(HEADING) + &style.wrap(OPENING) + "\n");
    for group in &plan.waiting.groups {
        let reason = reason(&group.obstacle, |it| it.to_owned());
        printer.text += &format!("\n{}\n", style.wrap(&reason));
        for deferred in &group.changes {
            print_deferred(&mut printer, plan, deferred, schemas, style);
        }
    }
    printer.text
}

/// One or two sentences on `obstacle`. Addresses, and a provider's words, pass through `quoted`.
pub(crate) fn reason(obstacle: &Obstacle, quoted: impl Fn(&str) -> String) -> String {
    let subject = quoted(&obstacle.subject);
    let awaited = listed(obstacle.awaited.iter().map(|it| quoted(it)), "and");
    let until = match obstacle.awaited.len() {
        1 => format!("until {awaited} is applied"),
        _ => format!("until {awaited} are applied"),
    };
    match &obstacle.kind {
        ObstacleKind::UnknownKeys(keyword) => {
            format!("The {keyword} of {subject} is not known {until}.")
        }
        ObstacleKind::UnknownImport => format!("The import into {subject} is not known {until}."),
        ObstacleKind::UnknownProvider(_) => {
            format!("The configuration of {subject} is not known {until}.")
        }
        ObstacleKind::Deferred(deferral) => {
            let said = format!("The provider has put off {subject}: {}.", deferral.reason());
            match obstacle.awaited.is_empty() {
                true => said,
                false => format!("{said} It waits {until}."),
            }
        }
        ObstacleKind::InDoubt => {
            format!(
                "The create of {subject} is in doubt, until a run finds its object or you settle it."
            )
        }
        ObstacleKind::Refused(words) => {
            let words = quoted(&one_line(words));
            format!("{subject} waits {until}, since it fails for now with: {words}")
        }
    }
}

/// A sentence that names what `group` has left to plan.
pub(crate) fn left_over(group: &Postponed) -> String {
    let names = group.changes.iter().map(|it| it.address.clone());
    match group.changes.is_empty() {
        true => format!("Still to plan: {}.", group.obstacle.subject),
        false => format!("Still to plan: {}.", listed(names, "and")),
    }
}

/// What is likely to become of it, in words that no script takes for a planned change.
pub(crate) fn fate(plan: &Plan, deferred: &Deferred) -> &'static str {
    let change = &deferred.change;
    let is_owed = || {
        (plan
            .owed
            .binary_search_by(|it| it.address.cmp(&change.address)))
        .is_ok()
    };
    match change.action {
        Action::Create if deferred.existing > 0 => "waits for its keys",
        Action::NoOp | Action::Update if is_owed() => "waits to be replaced",
        Action::Create => "waits to be created",
        Action::Read => "waits to be read",
        Action::Forget => "waits to leave the state",
        Action::Delete if plan.waiting.keeps_old_object(change) => "keeps its old object for now",
        Action::Delete => "waits to be destroyed",
        Action::NoOp => "waits to be refreshed",
        _ => "waits to be changed",
    }
}

/// What is to be said of a block's stored instances.
pub(crate) fn left_alone(deferred: &Deferred) -> Option<String> {
    let instances = counted(deferred.existing, "existing instance");
    (deferred.existing > 0).then(|| format!("{instances} left alone until the keys are known"))
}

fn print_deferred(
    printer: &mut Printer,
    plan: &Plan,
    deferred: &Deferred,
    schemas: &Schemas,
    style: Style,
) {
    let (change, reset) = (&deferred.change, style.reset());
    let mut subject = format!("  # {}", deferred.address);
    subject.extend((change.deposed.iter()).map(|key| format!(" (deposed object {key})")));
    let subject = style.paint(Paint::Bold, &subject);
    printer.text += &format!("\n{subject} {}\n", fate(plan, deferred));
    (printer.text).extend(left_alone(deferred).map(|it| format!("  # ({it})\n")));
    let others = if deferred.existing > 1 {
        ", among others"
    } else {
        ""
    };
    (printer.text).extend(
        change
            .moved_from
            .iter()
            .map(|it| format!("  # (moved from {it} in this round{others})\n")),
    );
    let resource = &change.address.resource;
    let has_values = matches!(
        change.action,
        Action::Create | Action::Read | Action::Update
    );
    let schema = schemas.get(&change.provider.source, resource);
    if let Some(schema) = schema.filter(|_| has_values && change.after.is_known()) {
        let (sign, header) = (sign(change.action, style), block_header(resource));
        printer.text += &format!("{reset}{sign}{reset} {header} ");
        printer.print(&diff::resource(
            style,
            &schema.block,
            &change.before,
            &change.after,
            &[],
        ));
    }
}
