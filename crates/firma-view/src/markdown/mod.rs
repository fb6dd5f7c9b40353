//! A plan for a pull request: its root causes, then what is dangerous, all within one comment.

mod causes;
mod folding;
mod quoting;

use firma_engine::{Action, Change, Plan, PlanMode, Schemas};

use self::quoting::{block, code};
use crate::diff::Printer;
use crate::text::{counted, printable};
use crate::{Paint, Style, actions, drift, insight, plan, waiting};

/// GitHub takes 65,536 characters in a comment. The rest is for what a pipeline adds.
const MOST_BYTES: usize = 60_000;
/// Of those, what is kept for the headings and notes that must follow whatever was cut.
const RESERVE: usize = 2_000;
/// A list of what loses no object has no more items than this.
const MOST_HARMLESS: usize = 50;
/// Nor has the list of what waits for one reason.
const MOST_WAITING: usize = 10;

/// Colour tells the signs of edits from the same characters in a value.
const COLOURED: Style = Style {
    color: true,
    ..Style::PLAIN
};

struct Page(String);

/// The summary of `plan`, in GitHub's Markdown.
pub fn markdown(plan: &Plan, schemas: &Schemas) -> String {
    let mut changes: Vec<_> = (plan.changes.iter())
        .filter(|it| plan::is_shown(it))
        .collect();
    changes.sort_by_key(|it| group(it).0);
    let mut page = Page(heading(plan));
    page.insight(plan);
    let groups: Vec<_> = changes.chunk_by(|a, b| group(a) == group(b)).collect();
    let (dangerous, harmless) =
        groups.split_at(groups.partition_point(|it| it[0].action.deletes()));
    for (at, changes) in dangerous.iter().enumerate() {
        // Replacements must not crowd out what is destroyed.
        let limit = (MOST_BYTES - RESERVE) * (at + 1) / dangerous.len();
        page.changes(changes, usize::MAX, limit);
    }
    page.overlaps(plan);
    page.waiting(plan);
    for changes in harmless {
        page.changes(changes, MOST_HARMLESS, MOST_BYTES - RESERVE);
    }
    page.others(plan);
    page.details(plan, &changes, schemas);
    page.0
}

fn heading(plan: &Plan) -> String {
    let mut text = match plan.mode {
        _ if !plan.has_changes() => "### No changes\n".to_owned(),
        PlanMode::RefreshOnly if plan.invocations.is_empty() => {
            "### Plan: update the state, and change no object\n".to_owned()
        }
        _ => format!("### Plan: {}\n", plan::counts(plan.tally())),
    };
    if plan.is_partial() {
        text += "\nThis plan was made with `-target` or `-exclude`, and may leave changes out.\n";
    }
    text.extend(plan::unread(plan).map(|it| format!("\n{it}\n")));
    if !plan.waiting.is_empty() {
        text += "\nThis plan is one round of the change, and leaves work for a later one.\n";
    }
    text
}

/// The rank and the title of the list in which a change stands.
fn group(change: &Change) -> (u8, &'static str) {
    match change.action {
        Action::DeleteThenCreate => (0, "Replace, destroying first"),
        Action::CreateThenDelete => (1, "Replace, creating first"),
        Action::Delete => (2, "Destroy"),
        Action::CreateThenForget => (3, "Replace, without destroying"),
        Action::Forget => (4, "Stop managing, without destroying"),
        Action::Update => (5, "Update in place"),
        Action::Create => (6, "Create"),
        Action::NoOp if change.importing.is_some() => (7, "Import"),
        Action::NoOp => (8, "Move"),
        Action::Read => (9, "Read during apply"),
    }
}

impl Page {
    /// Adds as many of `items` as fit within `limit` bytes in all.
    fn list(
        &mut self,
        title: &str,
        count: usize,
        items: impl Iterator<Item = String>,
        limit: usize,
    ) {
        self.folded_list(title, count, items.map(|it| (it, 1)), limit);
    }

    /// The same, where each item stands for some of the `count`.
    fn folded_list(
        &mut self,
        title: &str,
        count: usize,
        items: impl Iterator<Item = (String, usize)>,
        limit: usize,
    ) {
        if count == 0 {
            return;
        }
        self.0 += &format!("\n#### {title} ({count})\n\n");
        let mut left = count;
        for (item, share) in items {
            if self.0.len() + item.len() <= limit {
                self.0 += &item;
                left -= share;
            }
        }
        if left > 0 {
            self.0 += &format!("\n… and {left} more.\n");
        }
    }

    fn changes(&mut self, changes: &[&Change], most: usize, limit: usize) {
        let folds = folding::fold(changes);
        let items = (folds.iter().take(most)).map(|it| (folding::item(it), it.len()));
        self.folded_list(group(changes[0]).1, changes.len(), items, limit);
    }

    fn insight(&mut self, Plan { insight, .. }: &Plan) {
        let (most, limit) = (insight::MOST_ITEMS, MOST_BYTES / 4);
        let bullet = |sentence: String| format!("- {sentence}\n");
        let causes = insight.causes.iter().take(most);
        let causes = causes.map(|it| bullet(insight::cause(it, code)));
        self.list("Root causes", insight.causes.len(), causes, limit);

        let exposures = insight.exposures.iter().take(most);
        let exposures = exposures.map(|it| bullet(insight::exposure(it, code)));
        self.list(
            "May go with a parent",
            insight.exposures.len(),
            exposures,
            limit,
        );
        if !insight.exposures.is_empty() {
            self.0 += &format!("\n{}\n", insight::EXPOSURES);
        }
        let blocks = block("hcl", &insight::moved_blocks(insight));
        let offer = (
            format!("{}\n\n{blocks}", insight::RENAMES),
            insight.renames.len(),
        );
        self.folded_list("Perhaps renamed", offer.1, [offer].into_iter(), limit);
    }

    fn overlaps(&mut self, plan: &Plan) {
        let overlaps = plan.overlaps();
        let items = overlaps.iter().take(MOST_HARMLESS).map(|it| {
            let hint = it.hint.as_deref().unwrap_or_default();
            let text = format!("{}\n\n{}\n\nhint: {hint}", it.summary, it.detail);
            block("text", &Style::PLAIN.wrap(&printable(&text)))
        });
        let limit = MOST_BYTES - RESERVE;
        self.list("Ownership warnings", overlaps.len(), items, limit);
    }

    fn waiting(&mut self, plan: &Plan) {
        let groups = &plan.waiting.groups;
        let items = groups.iter().take(MOST_HARMLESS).map(|group| {
            let mut item = format!("- {}\n", waiting::reason(&group.obstacle, code));
            for deferred in group.changes.iter().take(MOST_WAITING) {
                item += &format!(
                    "  - {} {}",
                    code(&deferred.address),
                    waiting::fate(plan, deferred)
                );
                item.extend(waiting::left_alone(deferred).map(|it| format!("; {it}")));
                item.push('\n');
            }
            match group.changes.len().saturating_sub(MOST_WAITING) {
                0 => item,
                more => format!("{item}  - … and {more} more\n"),
            }
        });
        self.list(
            "Waits for a later round",
            groups.len(),
            items,
            MOST_BYTES - RESERVE,
        );
    }

    /// Lists what is no change to an instance.
    fn others(&mut self, plan: &Plan) {
        let invoked = plan.invocations.iter().map(|it| {
            let trigger = it.trigger.as_ref().map(|it| code(&it.resource.to_string()));
            let trigger = trigger.map(|it| format!(": triggered by {it}"));
            code(&it.address.to_string()) + &trigger.unwrap_or_default()
        });
        let outputs = plan.outputs.iter().filter_map(|(name, change)| {
            let fate = match change.action {
                Action::NoOp => return None,
                Action::Create => "added",
                Action::Delete => "removed",
                _ => "changed",
            };
            Some(format!("{}: {fate}", code(name)))
        });
        let drift = plan.drift.iter().filter_map(|change| {
            let is_relevant = plan.relevant.contains_key(&change.address);
            let fate = match change.action {
                Action::NoOp => return None,
                Action::Delete => "deleted",
                _ if is_relevant || plan.mode == PlanMode::RefreshOnly => {
                    &causes::changed_attributes(change)
                        .map_or("changed".to_owned(), |names| format!("changed in {names}"))
                }
                _ => return None,
            };
            Some(format!("{}: {fate}", code(&change.address.to_string())))
        });
        for (title, items) in [
            ("Invoke", Vec::from_iter(invoked)),
            ("Outputs", outputs.collect()),
            ("Changed outside of firma", drift.collect()),
        ] {
            let shown = items.iter().take(MOST_HARMLESS);
            let shown = shown.map(|it| format!("- {it}\n"));
            self.list(title, items.len(), shown, MOST_BYTES - RESERVE);
        }
    }

    /// Adds the plan as a terminal shows it, folded, and as far as there is room.
    fn details(&mut self, plan: &Plan, changes: &[&Change], schemas: &Schemas) {
        if !plan.has_changes() {
            return;
        }
        let invocations = actions::Listing::new(plan, schemas, COLOURED);
        let of_change = |change: &&Change| {
            let mut printer = Printer::for_plan(COLOURED);
            plan::print_change(&mut printer, change, schemas, COLOURED);
            printer.text += &invocations.around(change);
            printer.text
        };
        let closing = [
            invocations.requested(),
            plan::output_changes(plan, COLOURED),
            drift::note(plan, schemas, COLOURED),
        ];
        let closing = closing.into_iter().filter(|it| !it.is_empty());
        let mut room = (MOST_BYTES - RESERVE / 4).saturating_sub(self.0.len());
        let (mut text, mut left_out) = (String::new(), 0);
        for part in changes.iter().map(of_change).chain(closing) {
            let part = as_diff(&part);
            // The fences around the block grow with the backticks in it.
            let size = part.len() + 2 * part.matches('`').count();
            match room.checked_sub(size) {
                Some(rest) => (text, room) = (text + &part, rest),
                None => left_out += 1,
            }
        }
        if !text.is_empty() {
            let block = block("diff", &text);
            self.0 += &format!("\n<details><summary>Details</summary>\n\n{block}\n</details>\n");
        }
        if left_out > 0 {
            let changes = counted(left_out, "change");
            self.0 += &format!("\nThere is no room for the details of {changes}.\n");
        }
    }
}

/// `coloured` without its colours, and with the signs of edits in the first column.
fn as_diff(coloured: &str) -> String {
    let mut diff = String::new();
    for line in coloured.lines() {
        let line = line.trim_start_matches(COLOURED.reset());
        let rest = line.trim_start_matches(' ');
        let signs = [(Paint::Green, '+'), (Paint::Red, '-'), (Paint::Yellow, '~')];
        let is_edit = signs.iter().any(|(paint, sign)| {
            (rest.strip_prefix(COLOURED.code(*paint))).is_some_and(|it| it.starts_with(*sign))
        });
        let mut parts = rest.split('\x1b');
        let first = parts.next().unwrap_or_default();
        let others = parts.map(|it| it.split_once('m').map_or(it, |(_, text)| text));
        let plain: String = [first].into_iter().chain(others).collect();
        let indent = &line[..line.len() - rest.len()];
        let (sign, plain) = plain.split_at(usize::from(is_edit));
        diff.extend([sign, indent, plain, "\n"]);
    }
    diff
}
