//! Which objects the deletion of another may take along, though the plan does not create them.

use std::collections::BTreeSet;

use firma_config::address::{ConfigResource, Mode};
use firma_syntax::Diagnostic;
use firma_value::{Path, Step, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::naming::{Naming, instance_of, is_inert, is_name, runs_provisioners, words};
use super::twins::{self, Twins};
use crate::pass::Pass;
use crate::plan::{Action, Change, Exposure, Plan};

/// The objects that stay, by what may tie them to a parent. Changes are known by their indexes.
pub(super) struct Children<'a> {
    pass: &'a Pass<'a>,
    plan: &'a Plan,
    /// Those that hold a word, each with whether that is the whole of one of its references.
    by_word: FxHashMap<String, Vec<(usize, bool)>>,
    /// Those that depend on a block.
    by_block: FxHashMap<&'a ConfigResource, Vec<usize>>,
    taken: FxHashSet<usize>,
    /// The blocks whose dependents have been gone through, which all their instances share.
    searched: FxHashSet<ConfigResource>,
}

/// The changes that delete an object whose like is made again, or has been already.
pub(super) fn remade(pass: &Pass<'_>, plan: &Plan, twins: &[Twins]) -> BTreeSet<usize> {
    let created = plan.changes.iter().filter(|it| it.action == Action::Create);
    let growing = FxHashSet::from_iter(created.map(|it| it.address.config()));
    let has_successor = |it: &Change| match it.action {
        Action::Delete => it.deposed.is_some() || growing.contains(&it.address.config()),
        action => action.deletes(),
    };
    let succeeded = (0..plan.changes.len()).filter(|it| has_successor(&plan.changes[*it]));
    let renamed = twins.iter().flat_map(|it| it.deleted.iter().copied());
    let all = succeeded.chain(renamed);
    all.filter(|it| !is_inert(pass, &plan.changes[*it]))
        .collect()
}

/// What a plan says of this. An update is read too if it turns out to change nothing.
pub(super) fn exposures(pass: &Pass<'_>, plan: &Plan) -> Vec<Exposure> {
    let parents = remade(pass, plan, &twins::find(pass, plan));
    let stays = |index: usize| !parents.is_empty() && plan.changes[index].action == Action::NoOp;
    let mut children = Children::new(pass, plan, stays);
    let address = |index: usize| plan.changes[index].address.clone();
    let exposures = parents.iter().map(|parent| Exposure {
        parent: address(*parent),
        children: children.take(*parent).into_iter().map(address).collect(),
    });
    exposures.filter(|it| !it.children.is_empty()).collect()
}

/// Warns of the objects that `plan` only forgets, and that one of its deletions may take along.
pub(crate) fn endangered(pass: &Pass<'_>, plan: &Plan) -> Option<Diagnostic> {
    plan.changes.iter().find(|it| it.action.forgets())?;
    let mut children = Children::new(pass, plan, |it| plan.changes[it].action.forgets());
    let changes = plan.changes.iter().enumerate();
    let mut list = String::new();
    for (index, parent) in changes.filter(|(_, it)| it.action.deletes() && !is_inert(pass, it)) {
        for child in children.take(index) {
            list += &format!(
                "\n - {}, with {}",
                plan.changes[child].address, parent.address
            );
        }
    }
    (!list.is_empty()).then(|| {
        let detail =
            format!("These are only forgotten, but may go with an object that is deleted:{list}");
        Diagnostic::warning("A deletion may take along what is to be kept", detail)
            .hint("To be sure of keeping one, keep the object that it rests on too.")
    })
}

impl<'a> Children<'a> {
    pub(super) fn new(pass: &'a Pass<'a>, plan: &'a Plan, stays: impl Fn(usize) -> bool) -> Self {
        let mut children = Self {
            pass,
            plan,
            by_word: FxHashMap::default(),
            by_block: FxHashMap::default(),
            taken: FxHashSet::default(),
            searched: FxHashSet::default(),
        };
        for (index, change) in plan.changes.iter().enumerate() {
            if change.address.resource.mode == Mode::Managed && stays(index) {
                children.add(index, change);
            }
        }
        children
    }

    fn add(&mut self, index: usize, change: &Change) -> Option<()> {
        let (settings, source) = (self.pass.settings, &change.provider.source);
        let resource = self.pass.graph.resource_at(&change.address.config())?;
        let (layout, habits) = (&resource.schema.block, settings.habits(source));
        // A local object without a name, such as a random one, exists only in the state.
        if settings.is_local(source) {
            let names = Naming::of(layout, &habits, &change.before).names_in(&change.before)?;
            names.iter().find_map(Value::as_str)?;
        }
        for block in resource.dependencies.iter() {
            self.by_block.entry(block).or_default().push(index);
        }
        change.before.walk(&mut |path: &Path, part: &Value| {
            if let Some(text) = part.as_str() {
                let is_own = is_name(&habits, path) || *path == Path::attribute("id");
                let is_in_map = path.steps().iter().any(|it| matches!(it, Step::Key(_)));
                let words = words(text).filter(|it| *it != text).map(|it| (it, false));
                for (word, is_whole) in words.chain([(text, !is_own && !is_in_map)]) {
                    (self.by_word.entry(word.into()).or_default()).push((index, is_whole));
                }
            }
            (layout.attribute_at(path)).is_none_or(|it| it.required || it.optional)
        });
        Some(())
    }

    /// Those that the old object of `parent` may take along, and that no earlier call has given.
    pub(super) fn take(&mut self, parent: usize) -> Vec<usize> {
        let parent = &self.plan.changes[parent];
        let mut found = self.that_name(parent);
        if self.searched.insert(parent.address.config()) {
            found.extend(self.that_rest_on(parent));
        }
        found.retain(|it| self.plan.changes[*it].address != parent.address);
        found.retain(|it| self.taken.insert(*it));
        found.sort_unstable();
        found
    }

    /// A name may be written out, so one that is the whole of an argument needs no dependency.
    fn that_name(&self, parent: &Change) -> Vec<usize> {
        let Some(instance) = instance_of(self.pass, parent) else {
            return Vec::new();
        };
        let (habits, block) = (
            self.pass.settings.habits(&parent.provider.source),
            parent.address.config(),
        );
        let naming = Naming::of(instance.layout(), &habits, &parent.before);
        let references = naming.references(&habits, &parent.before);
        let holders = references.iter().filter_map(|it| self.by_word.get(it));
        let tied = holders.flatten().filter(|(index, is_whole)| {
            let child = &self.plan.changes[*index];
            (*is_whole && child.provider.source == parent.provider.source)
                || (self.by_block.get(&block)).is_some_and(|it| it.binary_search(index).is_ok())
        });
        tied.map(|(index, _)| *index).collect()
    }

    /// A dependency alone counts if a provisioner may delete anything, if the parent is where the
    /// child's provider goes, or if both have one provider and no other instance can be meant.
    fn that_rest_on(&self, parent: &Change) -> Vec<usize> {
        let (graph, address) = (self.pass.graph, &parent.address);
        let Some(dependents) = self.by_block.get(&address.config()) else {
            return Vec::new();
        };
        let id = graph.resource_at(&address.config()).map(|it| it.id);
        let is_single = address.key.is_none() && address.module == address.module.path().unkeyed();
        let (takes_any, mut hosted) = (runs_provisioners(self.pass, parent), FxHashMap::default());
        let tied = dependents.iter().filter(|index| {
            let provider = &self.plan.changes[**index].provider;
            let is_hosted = || {
                let node = graph.provider(provider).zip(id);
                node.is_some_and(|((node, _), id)| graph.behind_provider(*node).contains(&id))
            };
            takes_any
                || (is_single && *provider == parent.provider)
                || *hosted.entry(provider).or_insert_with(is_hosted)
        });
        tied.copied().collect()
    }
}
