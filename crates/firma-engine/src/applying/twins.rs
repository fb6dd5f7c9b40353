//! A deletion and a create of one plan that may mean the same remote object, as when a block is
//! renamed or a `count` shifts. Where the other orders allow it, the deletion goes first.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_config::address::{Mode, ProviderSource};
use firma_converge::recipe::Habits;
use firma_value::Value;
use firma_value::schema::Schema;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Applier;
use super::naming::{Naming, id_of, instance_of, string_arguments, words};
use super::ordering::Operations;
use crate::objects::Instance;
use crate::pass::Pass;
use crate::plan::{Action, Change, Plan};
use crate::schedule::{StepId, Strength};
use crate::walk::{Task, Walk};

/// Changes whose objects have the same names, by their indexes.
#[derive(Default)]
pub(super) struct Twins {
    pub(super) deleted: Vec<usize>,
    pub(super) created: Vec<usize>,
    is_firm: bool,
}

/// The indexes of the changes to managed objects, for each type of which one is deleted.
pub(super) fn types_with_deletions(plan: &Plan) -> Vec<Vec<usize>> {
    let mut types = BTreeMap::<(&ProviderSource, &str), Vec<usize>>::new();
    for (index, change) in plan.changes.iter().enumerate() {
        let resource = &change.address.resource;
        if resource.mode == Mode::Managed {
            let key = (&change.provider.source, &*resource.type_name);
            types.entry(key).or_default().push(index);
        }
    }
    let deletes = |all: &Vec<usize>| all.iter().any(|it| plan.changes[*it].action.deletes());
    types.into_values().filter(deletes).collect()
}

/// A change that deletes or may have a twin that does, with its index and its schema.
struct Member<'a> {
    index: usize,
    is_new: bool,
    change: &'a Change,
    schema: Arc<Schema>,
}

pub(super) fn find(pass: &Pass<'_>, plan: &Plan) -> Vec<Twins> {
    among(pass, plan, Action::creates)
}

/// The same with the objects that stay, too, since an earlier round may have made them.
pub(super) fn with_those_that_stay(pass: &Pass<'_>, plan: &Plan) -> Vec<Twins> {
    among(pass, plan, |it| {
        it.creates() || matches!(it, Action::NoOp | Action::Update)
    })
}

fn among(pass: &Pass<'_>, plan: &Plan, is_new: fn(Action) -> bool) -> Vec<Twins> {
    let mut found = Vec::new();
    for ((source, _), family) in families(pass, plan, is_new) {
        if family.iter().any(|it| it.is_new) {
            found.extend(by_names(&pass.settings.habits(source), &family));
            found.extend(by_written_id(&family));
        }
    }
    // A plain replacement has its order already.
    found.retain(|it| !it.created.is_empty() && (it.deleted.len() > 1 || it.created != it.deleted));
    found.sort_by_key(|it| it.deleted[0]);
    found
}

/// The changes by their provider and the names of their required arguments. Two types can stand for
/// one kind of object, as when a provider has renamed one, and then they require the same.
fn families<'a>(
    pass: &Pass<'_>,
    plan: &'a Plan,
    is_new: fn(Action) -> bool,
) -> BTreeMap<(&'a ProviderSource, Vec<Arc<str>>), Vec<Member<'a>>> {
    let mut families = BTreeMap::<_, Vec<_>>::new();
    for (index, change) in plan.changes.iter().enumerate() {
        if (is_new(change.action) || change.action.deletes())
            && change.address.resource.mode == Mode::Managed
            && let Some(Instance { schema, .. }) = instance_of(pass, change)
        {
            let required = schema.block.attributes().iter().filter(|it| it.1.required);
            let key = (
                &change.provider.source,
                required.map(|it| it.0.clone()).collect(),
            );
            families.entry(key).or_default().push(Member {
                index,
                is_new: is_new(change.action),
                change,
                schema,
            });
        }
    }
    families
}

fn by_names(habits: &Habits, family: &[Member<'_>]) -> Vec<Twins> {
    let mut groups = BTreeMap::<Naming, FxHashMap<_, Twins>>::new();
    for Member {
        index,
        change,
        schema,
        ..
    } in family.iter().filter(|it| it.change.action.deletes())
    {
        let naming = Naming::of(&schema.block, habits, &change.before);
        let names = naming.names_in(&change.before);
        // Whoever asks to create first under the same name gets that order.
        let is_own_twin =
            change.action == Action::CreateThenDelete && names == naming.names_in(&change.after);
        if let Some(names) = names.filter(|_| !is_own_twin) {
            let twins = groups.entry(naming).or_default().entry(names).or_default();
            twins.deleted.push(*index);
        }
    }
    for (naming, alike) in &mut groups {
        for new in family.iter().filter(|it| it.is_new) {
            if let Some(twins) = naming
                .names_in(&new.change.after)
                .and_then(|it| alike.get_mut(&it))
            {
                twins.created.push(new.index);
                twins.is_firm = naming.is_firm;
            }
        }
    }
    groups
        .into_values()
        .flat_map(FxHashMap::into_values)
        .collect()
}

/// The twins of objects whose id is written somewhere inside an argument, as in a JSON document.
fn by_written_id(family: &[Member<'_>]) -> Vec<Twins> {
    let words_in = |member: &Member<'_>, object: &Value| {
        let texts = string_arguments(&member.schema.block, object);
        let inner = texts
            .iter()
            .flat_map(|(_, text)| words(text).filter(move |it| it != text));
        FxHashSet::from_iter(inner.map(String::from))
    };
    let mut by_id = BTreeMap::<&str, Twins>::new();
    for old in family
        .iter()
        .filter(|it| it.change.action == Action::Delete)
    {
        let object = &old.change.before;
        if let Some(id) = id_of(object).filter(|it| words_in(old, object).contains(*it)) {
            by_id.entry(id).or_default().deleted.push(old.index);
        }
    }
    for new in family {
        if new.is_new && !by_id.is_empty() {
            for word in words_in(new, &new.change.after) {
                by_id
                    .get_mut(&*word)
                    .into_iter()
                    .for_each(|it| it.created.push(new.index));
            }
        }
    }
    by_id.into_values().collect()
}

/// For each deletion with twins, the joins behind which they wait, and whether they must go on
/// waiting if it fails.
#[derive(Default)]
pub(super) struct TwinOrder(FxHashMap<usize, Vec<(StepId, bool)>>);

impl TwinOrder {
    /// These orders are the weakest, so they displace no other.
    pub(super) fn add(walk: &Walk<'_, Applier<'_>>, plan: &Plan, operations: &Operations) -> Self {
        let (mut order, all) = (Self::default(), find(walk.pass, plan));
        let mut schedule = walk.schedule();
        for twins in all {
            let join = schedule.add(Task::Join);
            let created = || twins.created.iter().map(|it| &plan.changes[*it]);
            for write in created().filter_map(|it| operations.write_of(&it.address)) {
                schedule.order(join, write, Strength::Guessed);
            }
            for index in &twins.deleted {
                let Some(delete) = operations.deletion_of(*index) else {
                    continue;
                };
                // It may be kept, and if not it takes its names again itself.
                if operations.reprieves.is_undecided(*index)
                    && twins.created.binary_search(index).is_ok()
                {
                    continue;
                }
                let old = &plan.changes[*index];
                let is_beside = |it: &Change| {
                    it.provider == old.provider
                        && it.address.resource.type_name == old.address.resource.type_name
                };
                schedule.order(delete, join, Strength::Guessed);
                let holds = twins.is_firm && created().any(is_beside);
                order.0.entry(*index).or_default().push((join, holds));
            }
        }
        if !order.0.is_empty() {
            let broken = schedule.break_cycles();
            debug_assert!(broken.is_ok(), "each new cycle has an optional order");
        }
        order
    }

    /// The joins behind which the twins of a deletion wait.
    pub(super) fn joins_after(&self, index: usize) -> impl Iterator<Item = StepId> {
        self.0.get(&index).into_iter().flatten().map(|it| it.0)
    }

    /// The same, but for those behind which a create would surely meet the object if it stays.
    pub(super) fn joins_to_open(&self, index: usize) -> impl Iterator<Item = StepId> {
        let joins = self.0.get(&index).into_iter().flatten();
        joins.filter(|(_, holds)| !holds).map(|it| it.0)
    }
}
