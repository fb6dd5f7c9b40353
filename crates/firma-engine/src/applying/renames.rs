//! The `moved` blocks that would spare a plan a deletion and a create.

use std::collections::{BTreeMap, VecDeque};

use firma_config::address::{AbsResource, ResourceInstance};
use firma_value::schema::Block;
use firma_value::{Path, Value, View};
use rustc_hash::FxHashMap;

use super::naming::instance_of;
use super::twins::types_with_deletions;
use crate::pass::Pass;
use crate::plan::{Action, Change, Plan};

/// From and to, for each deleted object whose arguments are those of a new one.
pub(super) fn find(pass: &Pass<'_>, plan: &Plan) -> Vec<(String, String)> {
    let mut pairs = BTreeMap::<AbsResource, Vec<_>>::new();
    for indexes in types_with_deletions(plan) {
        let changes = Vec::from_iter(indexes.iter().map(|it| &plan.changes[*it]));
        for (from, to) in matches(pass, &changes) {
            pairs
                .entry(from.abs_resource())
                .or_default()
                .push((from, to));
        }
    }
    let mut renames = Vec::new();
    for (resource, pairs) in pairs {
        let (stored, target) = (&plan.prior_state.resources, pairs[0].1.abs_resource());
        let count = |it| stored.get(it).map_or(0, |it| it.instances.len());
        let is_whole = pass.graph.resource_at(&resource.config()).is_none()
            && (count(&resource), count(&target)) == (pairs.len(), 0)
            && (pairs.iter()).all(|(from, to)| **to == target.instance(from.key.clone()));
        match is_whole {
            true => renames.push((resource.to_string(), target.to_string())),
            false => renames.extend(pairs.iter().map(|(a, b)| (a.to_string(), b.to_string()))),
        }
    }
    renames
}

/// Pairs objects of one type, in the order of their addresses.
fn matches<'a>(
    pass: &Pass<'_>,
    changes: &[&'a Change],
) -> Vec<(&'a ResourceInstance, &'a ResourceInstance)> {
    let is_leaving = |it: &&&Change| it.action == Action::Delete && it.deposed.is_none();
    let mut leaving = Vec::from_iter(changes.iter().filter(is_leaving));
    let mut wanted = BTreeMap::<Vec<Path>, FxHashMap<_, VecDeque<_>>>::new();
    for change in (changes.iter()).filter(|it| it.action == Action::Create && !leaving.is_empty()) {
        let paths = instance_of(pass, change).and_then(|it| given(it.layout(), &change.after));
        if let Some(paths) = paths {
            let key = (&change.provider, parts(&change.after, &paths));
            let alike = wanted.entry(paths).or_default().entry(key).or_default();
            alike.push_back(&change.address);
        }
    }
    let mut pairs = Vec::new();
    for (paths, mut by_values) in wanted {
        leaving.retain(|old| {
            let alike = by_values.get_mut(&(&old.provider, parts(&old.before, &paths)));
            let new = alike.and_then(VecDeque::pop_front);
            pairs.extend(new.map(|it| (&old.address, it)));
            new.is_none()
        });
    }
    pairs
}

/// The known parts of a planned object. `None` if an argument is unknown, or none is set.
fn given(layout: &Block, planned: &Value) -> Option<Vec<Path>> {
    let (mut paths, mut is_open) = (Vec::new(), false);
    planned.walk(&mut |path: &Path, part: &Value| {
        let attribute = layout.attribute_at(path);
        // The legacy SDK also computes whole blocks.
        let is_computed = match attribute {
            Some(it) => it.computed && (part.is_unknown() || !it.optional),
            None => part.is_unknown(),
        };
        if is_computed {
            return false;
        }
        let is_whole = part.is_wholly_known() && !path.is_empty();
        paths.extend(is_whole.then(|| path.clone()));
        is_open |= part.is_unknown();
        !is_whole
    });
    let sets_any = parts(planned, &paths).iter().any(Option::is_some);
    (sets_any && !is_open).then_some(paths)
}

/// What `object` has at `paths`. The legacy SDK stores an argument that is not set as a zero value.
fn parts(object: &Value, paths: &[Path]) -> Vec<Option<Value>> {
    let is_zero = |it: &Value| match it.view() {
        View::Bool(flag) => !flag,
        View::Number(number) => number.to_i64() == Some(0),
        View::String(text) => text.is_empty(),
        _ => it.children().is_empty(),
    };
    let plain = |part: Value| {
        part.unmarked().transform(&mut |_, it| match is_zero(&it) {
            true => Value::null(it.ty().clone()),
            false => it,
        })
    };
    let parts = paths.iter().map(|it| object.at(it).map(plain));
    parts.map(|it| it.filter(|it| !it.is_null())).collect()
}
