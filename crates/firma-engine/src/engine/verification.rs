//! Plans again what an apply wrote, and says which block undoes a write that does not last.

use std::collections::BTreeSet;
use std::rc::Rc;

use firma_config::address::{Mode, ResourceInstance, Target};
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::applying::strings;
use crate::graph::Graph;
use crate::pass::Context;
use crate::plan::{Action, Change, Insight, Plan};
use crate::planning;
use crate::planning::Request;

/// How many of the blocks that match equally well are named.
const MAX_SUSPECTS: usize = 3;

/// A string that more instances hold, such as a region, points at none of them. To go through them
/// for each change would take quadratic time.
const MAX_HOLDERS: usize = 1_000;

/// What another apply would do to the objects that one has just written.
#[derive(Debug)]
pub struct Leftover {
    /// Those changes, and no others. It is for showing, not for applying.
    pub plan: Plan,
    /// An error for each of them, with the blocks that explain it, if any do.
    pub errors: Diagnostics,
}

/// `state` is what applying `applied` led to. The result is `None` if all has settled.
pub(super) async fn verify(
    context: &Context,
    graph: &Rc<Graph>,
    applied: &Plan,
    state: State,
) -> Result<Option<Leftover>, Diagnostics> {
    let targets: Vec<_> = applied.changes.iter().filter_map(written).collect();
    if targets.is_empty() {
        return Ok(None);
    }
    let mut found = Diagnostics::new();
    let request = Request::again(applied, targets);
    let planned = planning::plan(context, graph, state, &request, &mut found).await;
    let mut plan = planned.and_then(|it| it.plan).ok_or(found)?;

    let approved: FxHashSet<_> = applied.changes.iter().map(|it| &it.address).collect();
    plan.insight = Insight::default();
    plan.outputs.clear();
    plan.invocations.clear();
    plan.changes.retain(|change| {
        let is_managed = change.address.resource.mode == Mode::Managed;
        is_managed && change.action != Action::NoOp && approved.contains(&change.address)
    });
    if plan.changes.is_empty() {
        return Ok(None);
    }
    let mentions = Mentions::of(graph, &plan.prior_state);
    let errors = plan
        .changes
        .iter()
        .map(|it| explain(graph, it, &mentions))
        .collect();
    Ok(Some(Leftover { plan, errors }))
}

fn written(change: &Change) -> Option<Target> {
    let address = &change.address;
    match (change.action, &address.key) {
        (Action::NoOp | Action::Read | Action::Delete | Action::Forget, _) => None,
        (_, Some(_)) => Some(Target::Instance(address.clone())),
        (_, None) => Some(Target::Resource(address.abs_resource())),
    }
}

fn explain(graph: &Graph, change: &Change, mentions: &Mentions) -> Diagnostic {
    let address = &change.address;
    let place = |it: &ResourceInstance| Some(graph.resource_at(&it.config())?.block.span.clone());
    let what = match change.action {
        Action::Create => "is gone, and another apply would create it again".to_owned(),
        Action::Update => format!(
            "would be updated again, in {}",
            differing(change).join(", ")
        ),
        _ => format!(
            "would be replaced, and differs in {}",
            differing(change).join(", ")
        ),
    };
    let listed = |suspects: BTreeSet<&ResourceInstance>| {
        let named = suspects
            .into_iter()
            .take(MAX_SUSPECTS)
            .map(|it| match place(it) {
                Some(span) => format!("{it} ({}:{})", span.file.name(), span.line()),
                None => it.to_string(),
            });
        Some(named.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty())
    };
    let two_owners =
        "Declare all of it in one block, or each part in a block that owns only that part.";
    let (cause, hint) = if let Some(blocks) = listed(mentions.owners_of_removed(change)) {
        (
            format!("What it would remove is declared by {blocks}. They undo each other."),
            two_owners,
        )
    } else if let Some(blocks) = listed(mentions.twins(graph, change)) {
        (
            format!("It has the same required arguments as {blocks}, so they may be one object."),
            two_owners,
        )
    } else {
        let hint = match change.action {
            Action::Create => "Find out what deletes it, and apply again.",
            _ => "Write the value as it reads back, or list it in ignore_changes.",
        };
        ("No other block was found to explain it.".to_owned(), hint)
    };
    let detail = format!("Read again after the apply, {address} {what}.\n\n{cause}");
    let mut error = Diagnostic::error("The apply did not settle", detail);
    error.span = place(address);
    error.about(address).hint(hint)
}

/// The arguments and blocks that change to a known value, or else all that change.
fn differing(change: &Change) -> Vec<String> {
    let (before, after) = (change.before.unmarked(), change.after.unmarked());
    let changed = after.entries().into_iter().flatten();
    let changed = changed.filter(|(name, value)| before.get(name) != Some(*value));
    let (known, unknown): (Vec<_>, Vec<_>) = changed.partition(|(_, value)| value.is_known());
    let shown = if known.is_empty() { unknown } else { known };
    shown
        .into_iter()
        .map(|(name, _)| name.to_string())
        .collect()
}

/// For each string in the state, the managed instances that hold it where only a configuration
/// can have put it.
struct Mentions(FxHashMap<Value, BTreeSet<ResourceInstance>>);

impl Mentions {
    fn of(graph: &Graph, state: &State) -> Self {
        let mut mentions = FxHashMap::<_, BTreeSet<_>>::default();
        for (address, _, instance) in state.instances() {
            let resource = graph.resource_at(&address.config());
            let resource = resource.filter(|_| address.resource.mode == Mode::Managed);
            let stored = resource.zip(instance.current.as_ref());
            let Some((resource, object)) = stored else {
                continue;
            };
            let Ok(value) = object.decode(&resource.schema) else {
                continue;
            };
            let attributes = resource.schema.block.attributes();
            let parts = value.entries().into_iter().flatten();
            let declared =
                parts.filter(|(name, _)| attributes.get(*name).is_none_or(|it| !it.computed));
            for text in declared.flat_map(|(_, part)| strings(part)) {
                mentions.entry(text).or_default().insert(address.clone());
            }
        }
        Self(mentions)
    }

    /// The instances that hold most of what `change` would remove, and also something that it
    /// keeps: the name or id of the object that both write to.
    fn owners_of_removed(&self, change: &Change) -> BTreeSet<&ResourceInstance> {
        let (before, after) = (strings(&change.before), strings(&change.after));
        let removed = before.difference(&after).filter_map(|it| self.0.get(it));
        let mut scores = FxHashMap::<&ResourceInstance, usize>::default();
        for holder in removed.filter(|it| it.len() <= MAX_HOLDERS).flatten() {
            *scores.entry(holder).or_default() += 1;
        }
        let shares = |it: &ResourceInstance| {
            let mut kept = before
                .intersection(&after)
                .filter_map(|text| self.0.get(text));
            kept.any(|holders| holders.contains(it))
        };
        scores.retain(|it, _| **it != change.address && shares(it));
        let best = scores.values().copied().max();
        let suspects = scores.into_iter().filter(|(_, score)| Some(*score) == best);
        suspects.map(|(it, _)| it).collect()
    }

    /// The other instances of its type that hold all the strings of its required arguments.
    fn twins(&self, graph: &Graph, change: &Change) -> BTreeSet<&ResourceInstance> {
        let resource = graph.resource_at(&change.address.config());
        let attributes = resource
            .into_iter()
            .flat_map(|it| it.schema.block.attributes());
        let required = attributes.filter(|(_, attribute)| attribute.required);
        let values = required.filter_map(|(name, _)| change.after.get(name));
        let holders = values.flat_map(strings).map(|text| self.0.get(&text));
        let holders = holders.collect::<Option<Vec<_>>>().unwrap_or_default();
        let fewest = holders.iter().copied().min_by_key(|it| it.len());
        let address = &change.address;
        let is_twin = |it: &&ResourceInstance| {
            *it != address
                && it.resource.type_name == address.resource.type_name
                && holders.iter().all(|holders| holders.contains(*it))
        };
        let candidates = fewest.into_iter().flatten().take(MAX_HOLDERS);
        candidates.filter(is_twin).take(MAX_SUSPECTS).collect()
    }
}
