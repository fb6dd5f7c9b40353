//! A plan, from its legend to its outputs.

use firma_config::address::{InstanceKey, Mode, Resource, ResourceInstance};
use firma_engine::{Action, Change, Plan, PlanMode, Reason, Schemas, Tally};

use crate::diff::{self, Edit, Pair, Printer, Reading};
use crate::text::quote;
use crate::{Paint, Style, actions, drift, import, insight, waiting};

/// The actions in the order of the legend.
const LEGEND: [(Action, &str); 7] = [
    (Action::Create, "create"),
    (Action::Update, "update in-place"),
    (Action::Delete, "destroy"),
    (
        Action::DeleteThenCreate,
        "destroy and then create replacement",
    ),
    (
        Action::CreateThenDelete,
        "create replacement and then destroy",
    ),
    (
        Action::CreateThenForget,
        "create replacement and then forget",
    ),
    (Action::Read, "read (data resources)"),
];

// Wrappers find the start of a plan by these two sentences, name and all.
const LEGEND_HEADING: &str = "Terraform used the selected providers to generate the following \
    execution plan. Resource actions are indicated with the following symbols:";
const ACTIONS_HEADING: &str = "Terraform will perform the following actions:";

/// What `plan` would do, or that it would do nothing.
pub fn plan(plan: &Plan, schemas: &Schemas, style: Style) -> String {
    // Wrappers stop reading at a rule, where Terraform's own closing notes begin.
    let notes = waiting::section(plan, schemas, style)
        + &unread_note(plan, style)
        + &insight::notes(&plan.insight, style);
    match notes.is_empty() {
        true => body(plan, schemas, style),
        false => body(plan, schemas, style) + &rule(style) + &notes,
    }
}

/// A sentence on the objects that `-minimal-refresh` has not read, if there are any.
pub(crate) fn unread(plan: &Plan) -> Option<String> {
    let objects = crate::text::counted(plan.unread, "object");
    (plan.unread > 0).then(|| {
        format!("This plan did not read {objects}, and does not show what others have done there.")
    })
}

fn unread_note(plan: &Plan, style: Style) -> String {
    let note = |it: String| style.note("The refresh was minimal") + &style.wrap(&it) + "\n";
    unread(plan).map(note).unwrap_or_default()
}

fn rule(style: Style) -> String {
    format!("\n{}\n", "─".repeat(style.width.saturating_sub(1)))
}

/// All that Terraform prints too.
fn body(plan: &Plan, schemas: &Schemas, style: Style) -> String {
    let changes: Vec<_> = plan
        .changes
        .iter()
        .filter(|change| is_shown(change))
        .collect();
    let outputs = output_changes(plan, style);
    let mut drift = drift::note(plan, schemas, style);
    let is_idle = changes.is_empty() && plan.invocations.is_empty();
    if is_idle && outputs.is_empty() {
        return match plan.mode {
            PlanMode::RefreshOnly if !drift.is_empty() => drift,
            mode => no_changes(mode, style),
        };
    }
    if !drift.is_empty() {
        drift += &rule(style);
    }
    if is_idle {
        let note = "Applying this plan saves these output values, and changes no infrastructure.";
        return format!("{drift}{outputs}\n{}\n", style.wrap(note));
    }
    let mut printer = Printer::for_plan(style);
    printer.text += &format!("{drift}{}\n{ACTIONS_HEADING}\n", legend(&changes, style));
    let actions = actions::Listing::new(plan, schemas, style);
    for change in changes {
        print_change(&mut printer, change, schemas, style);
        printer.text += &actions.around(change);
    }
    let (label, reset) = (style.paint(Paint::Bold, "Plan:"), style.reset());
    printer.text += &format!("\n{label} {reset}{}\n", counts(plan.tally()));
    printer.text + &actions.requested() + &outputs
}

/// What follows `Plan:`.
pub(crate) fn counts(tally: Tally) -> String {
    let imports = match tally.import {
        0 => String::new(),
        count => format!("{count} to import, "),
    };
    format!(
        "{imports}{} to add, {} to change, {} to destroy.{}",
        tally.add,
        tally.change,
        tally.destroy,
        actions::counted(tally.invoke, "to invoke")
    )
}

pub(crate) fn is_shown(change: &Change) -> bool {
    match change.action {
        Action::NoOp => change.has_effect(),
        Action::Delete => change.address.resource.mode == Mode::Managed,
        _ => true,
    }
}

fn no_changes(mode: PlanMode, style: Style) -> String {
    let (verdict, reason) = match mode {
        PlanMode::Normal => (
            " Your infrastructure matches the configuration.",
            "firma compared the objects that it manages with the configuration, and found no differences.",
        ),
        PlanMode::RefreshOnly => (
            " Your infrastructure still matches the configuration.",
            "firma compared the objects that it manages with the state, and found no differences.",
        ),
        PlanMode::Destroy => (
            " No objects need to be destroyed.",
            "None has been created yet, or all have been deleted already.",
        ),
    };
    let reset = style.reset();
    let heading = style.strong(Paint::Green, "No changes.") + &style.paint(Paint::Bold, verdict);
    format!("\n{reset}{heading}\n\n{reset}{}\n", style.wrap(reason))
}

fn legend(changes: &[&Change], style: Style) -> String {
    let lines: String = (LEGEND.iter())
        .filter(|(action, _)| changes.iter().any(|change| change.action == *action))
        .map(|(action, meaning)| format!("{} {meaning}{}\n", sign(*action, style), style.reset()))
        .collect();
    if changes.iter().all(|change| change.action == Action::NoOp) {
        return lines;
    }
    format!("\n{}\n{lines}", style.wrap(LEGEND_HEADING))
}

/// Three columns.
pub(crate) fn sign(action: Action, style: Style) -> String {
    let (plus, minus) = (style.paint(Paint::Green, "+"), style.paint(Paint::Red, "-"));
    match action {
        Action::NoOp => "   ".to_owned(),
        Action::Create => format!("  {plus}"),
        Action::Read => format!(" {}", style.paint(Paint::Cyan, "<=")),
        Action::Update => format!("  {}", style.paint(Paint::Yellow, "~")),
        Action::DeleteThenCreate => format!("{minus}/{plus}"),
        Action::CreateThenDelete => format!("{plus}/{minus}"),
        Action::CreateThenForget => format!("{plus}/{}", style.paint(Paint::Red, ".")),
        Action::Delete => format!("  {minus}"),
        Action::Forget => format!(" {}", style.paint(Paint::Red, ".")),
    }
}

/// `resource "a" "b"`.
pub(crate) fn block_header(resource: &Resource) -> String {
    let keyword = resource.mode.keyword();
    format!(
        "{keyword} {} {}",
        quote(&resource.type_name),
        quote(&resource.name)
    )
}

pub(crate) fn print_change(
    printer: &mut Printer,
    change: &Change,
    schemas: &Schemas,
    style: Style,
) {
    let (resource, reset) = (&change.address.resource, style.reset());
    printer.text += &format!("\n{}\n", headline(change, style));
    for remark in remarks(change) {
        let is_outdented = change.action == Action::Forget && !remark.starts_with("moved from");
        let indent = if is_outdented { " " } else { "  " };
        printer.text += &format!("{indent}# ({remark})\n");
    }
    if change.action != Action::NoOp {
        printer.text += &import::remarks(change, style);
    }
    let sign = sign(change.action, style);
    printer.text += &format!("{reset}{sign}{reset} {} ", block_header(resource));
    match schemas.get(&change.provider.source, resource) {
        Some(schema) => {
            let (before, after) = match change.action {
                Action::Forget => (&change.before, &change.before),
                _ => (&change.before, &change.after),
            };
            let diff = diff::resource(
                style,
                &schema.block,
                before,
                after,
                &change.requires_replace,
            );
            printer.print_showing(&diff, change.importing.is_some());
        }
        // Only the schema says which attributes are sensitive.
        None => printer.text += "(not shown: the provider's schema is missing)\n",
    }
}

fn headline(change: &Change, style: Style) -> String {
    let subject = crate::progress::subject(&change.address, change.deposed.as_ref());
    if let (Action::NoOp, Some(from)) = (change.action, &change.moved_from) {
        return has_moved(from, &subject, style);
    }
    let replaced = style.strong(Paint::Red, "replaced");
    let predicate = match (change.action, change.reason) {
        (Action::NoOp, _) => "will be imported".to_owned(),
        (Action::Forget, _) => return is_forgotten(change, &subject, style),
        (Action::Create, _) => "will be created".to_owned(),
        (Action::Read, _) => "will be read during apply".to_owned(),
        (Action::Update, _) => "will be updated in-place".to_owned(),
        (Action::Delete, _) => format!("will be {}", style.strong(Paint::Red, "destroyed")),
        (Action::CreateThenForget, _) => {
            format!("must be {replaced}, but the existing object will not be destroyed")
        }
        (_, Some(Reason::ReplaceBecauseTainted)) => format!("is tainted, so must be {replaced}"),
        (_, Some(Reason::ReplaceByRequest)) => format!("will be {replaced}, as requested"),
        (_, Some(Reason::ReplaceByTriggers)) => {
            format!("will be {replaced} due to changes in replace_triggered_by")
        }
        _ => format!("must be {replaced}"),
    };
    format!(
        "{} {predicate}",
        style.paint(Paint::Bold, &format!("  # {subject}"))
    )
}

pub(crate) fn has_moved(from: &ResourceInstance, to: &str, style: Style) -> String {
    let [from, to] = [&format!("  # {from}"), to].map(|text| style.paint(Paint::Bold, text));
    format!("{from} has moved to {to}")
}

/// Terraform indents all that it says of such an object by one column less.
fn is_forgotten(change: &Change, subject: &str, style: Style) -> String {
    let fate = match change.deposed {
        None => "will no longer be managed by Terraform",
        Some(_) => "will be removed from Terraform state",
    };
    format!(
        "{} {fate}, but {}",
        style.paint(Paint::Bold, &format!(" # {subject}")),
        style.strong(Paint::Red, "will not be destroyed")
    )
}

pub(crate) fn remarks(change: &Change) -> Vec<String> {
    let reason = change.reason.filter(|_| change.action != Action::Forget);
    let mut remarks = Vec::from_iter(reason.and_then(|reason| because(change, reason)));
    if change.action == Action::NoOp && change.generated_config().is_some() {
        remarks.push("config will be generated".to_owned());
    }
    if change.deposed.is_some() {
        remarks.push("left over from a partially-failed replacement of this instance".to_owned());
    }
    if change.reason == Some(Reason::ForgetBecauseOfState) {
        remarks.push("destroy = false was set when it was last applied".to_owned());
    } else if change.action.forgets() {
        remarks.push("destroy = false is set in the configuration".to_owned());
    }
    if let Some(from) = change
        .moved_from
        .as_ref()
        .filter(|_| change.action != Action::NoOp)
    {
        remarks.push(format!("moved from {from}"));
    }
    remarks
}

fn because(change: &Change, reason: Reason) -> Option<String> {
    let address = &change.address;
    Some(match (reason, &address.key) {
        (Reason::ReadBecauseConfigUnknown, _) => "config refers to values not yet known".to_owned(),
        (Reason::ReadBecauseDependencyPending, _) => {
            "depends on a resource or a module with changes pending".to_owned()
        }
        (Reason::ReadBecauseCheckNested, _) => {
            "config will be reloaded to verify a check block".to_owned()
        }
        (Reason::DeleteBecauseNoResourceConfig, _) => {
            format!("because {} is not in configuration", address.resource)
        }
        (Reason::DeleteBecauseNoModule, _) => {
            format!("because {} is not in configuration", address.module)
        }
        (Reason::DeleteBecauseNoMoveTarget, _) => {
            let from = change.moved_from.as_ref()?;
            format!("because {from} was moved to {address}, which is not in configuration")
        }
        (Reason::DeleteBecauseWrongRepetition, key) => match key {
            None => "because resource uses count or for_each".to_owned(),
            Some(InstanceKey::Int(_)) => "because resource does not use count".to_owned(),
            Some(InstanceKey::Str(_)) => "because resource does not use for_each".to_owned(),
        },
        (Reason::DeleteBecauseCountIndex, Some(InstanceKey::Int(index))) => {
            format!("because index [{index}] is out of range for count")
        }
        (Reason::DeleteBecauseEnabledFalse, _) => "because enabled is false".to_owned(),
        (Reason::DeleteBecauseEachKey, Some(InstanceKey::Str(key))) => {
            format!("because key [{}] is not in for_each map", quote(key))
        }
        _ => return None,
    })
}

/// The section on outputs, or nothing if none changes.
pub(crate) fn output_changes(plan: &Plan, style: Style) -> String {
    let widths = plan.outputs.keys().map(|name| name.len());
    let width = widths.max().unwrap_or(0);
    let mut printer = Printer::for_plan(style);
    for (name, change) in plan
        .outputs
        .iter()
        .filter(|(_, change)| change.action != Action::NoOp)
    {
        let [before, after] = [&change.before, &change.after].map(|it| style.disclose(it.clone()));
        let pair = Pair::new(Some(&before), Some(&after));
        let diff = diff::value(pair.without_nulls(), Reading::Untyped);
        // A change of type alone does not show.
        if diff.edit != Edit::Keep {
            printer.assignment(diff.edit, name, width);
            printer.print(&diff);
        }
    }
    if printer.text.is_empty() {
        return printer.text;
    }
    format!("\nChanges to Outputs:\n{}", printer.text)
}
