//! Follows each replacement and deletion of a plan back to what has set it off.
//!
//! No state keeps the old values of variables or the old text of a block. So a variable is named as
//! the cause only if its value is in the new object and not in the old one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use firma_config::Repetition;
use firma_config::address::{AbsResource, ConfigResource, Mode, ModuleInstance, ResourceInstance};
use firma_value::{Path, Step, Value, View};
use rustc_hash::{FxHashMap, FxHashSet};

use super::relevance::Referents;
use crate::applying::has_word;
use crate::pass::Pass;
use crate::plan::{Action, Change, Origin, Plan, Reason, RootCause};

/// To look for more texts of one variable in each instance would take quadratic time.
const MOST_TEXTS: usize = 200;

/// The root causes of the deletions in `plan`, the most far-reaching first.
pub(super) fn root_causes(pass: &Pass<'_>, plan: &Plan) -> Vec<RootCause> {
    let mut tracer = Tracer::new(pass, plan);
    let mut causes = BTreeMap::new();
    for (index, change) in plan.changes.iter().enumerate() {
        if !change.action.deletes() || change.address.resource.mode != Mode::Managed {
            continue;
        }
        let (origin, first) = tracer.root_of(index);
        let replaces = plan.changes[first.unwrap_or(index)].action.is_replace();
        let (direct, indirect) = causes.entry((origin, replaces)).or_insert((Vec::new(), 0));
        match first == Some(index) {
            true => direct.push(change.address.clone()),
            false => *indirect += 1,
        }
    }
    let causes = (causes.into_iter()).map(|((origin, replaces), (direct, indirect))| RootCause {
        origin: Rc::unwrap_or_clone(origin),
        replaces,
        direct,
        indirect,
    });
    let mut causes = Vec::from_iter(causes);
    causes.sort_by_key(|it| Reverse(it.direct.len() + it.indirect));
    causes
}

/// Why a change is in the plan.
enum Link {
    /// The change at this index leads to it.
    Upstream(usize),
    Origin(Origin),
}

/// Where a chain starts, and the first change on it that deletes.
type Root = (Rc<Origin>, Option<usize>);

/// Changes are known by their index in the plan.
struct Tracer<'a> {
    pass: &'a Pass<'a>,
    plan: &'a Plan,
    current: FxHashMap<&'a ResourceInstance, usize>,
    /// The first that does something, for each resource and for each block.
    in_resource: FxHashMap<AbsResource, usize>,
    in_block: FxHashMap<ConfigResource, usize>,
    drift: FxHashMap<&'a ResourceInstance, &'a Change>,
    modules: FxHashSet<&'a ModuleInstance>,
    /// The instances of a block share these, by the names of the arguments.
    referents: FxHashMap<(AbsResource, Vec<String>), Rc<Referents>>,
    /// Those of the variables and data sources, by their names.
    texts: FxHashMap<String, Vec<String>>,
    roots: FxHashMap<usize, Root>,
}

impl<'a> Tracer<'a> {
    fn new(pass: &'a Pass<'a>, plan: &'a Plan) -> Self {
        let current = (plan.changes.iter().enumerate()).filter(|(_, it)| it.deposed.is_none());
        let changing = (current.clone().rev()).filter(|(_, it)| it.action != Action::NoOp);
        Self {
            pass,
            plan,
            current: current.map(|(at, it)| (&it.address, at)).collect(),
            in_resource: (changing
                .clone()
                .map(|(at, it)| (it.address.abs_resource(), at)))
            .collect(),
            in_block: changing.map(|(at, it)| (it.address.config(), at)).collect(),
            drift: plan.drift.iter().map(|it| (&it.address, it)).collect(),
            modules: plan.module_instances.iter().collect(),
            referents: FxHashMap::default(),
            texts: FxHashMap::default(),
            roots: FxHashMap::default(),
        }
    }

    /// Links follow references, so a chain has an end. It can be as long as the plan.
    fn root_of(&mut self, index: usize) -> Root {
        let (mut chain, mut next) = (Vec::new(), index);
        let (origin, mut first) = loop {
            if let Some(known) = self.roots.get(&next) {
                break known.clone();
            }
            chain.push(next);
            match self.link(&self.plan.changes[next]) {
                Link::Upstream(upstream) => next = upstream,
                Link::Origin(origin) => break (Rc::new(origin), None),
            }
        };
        for at in chain.into_iter().rev() {
            first = first.or(self.plan.changes[at].action.deletes().then_some(at));
            self.roots.insert(at, (origin.clone(), first));
        }
        (origin, first)
    }

    fn link(&mut self, change: &Change) -> Link {
        let address = &change.address;
        Link::Origin(match (change.action, change.reason) {
            _ if change.deposed.is_some() => Origin::Unfinished,
            (Action::Create, _) if self.drift.contains_key(address) => {
                Origin::Drift(address.to_string())
            }
            (Action::Create, _) => Origin::Creation(address.to_string()),
            (Action::Delete | Action::Forget, _) => return self.of_deletion(change),
            (_, Some(Reason::ReplaceBecauseTainted)) => Origin::Taint,
            (_, Some(Reason::ReplaceByRequest)) => Origin::Request,
            (_, Some(Reason::ReplaceByTriggers)) => match self.trigger_of(address) {
                Some(trigger) => return Link::Upstream(trigger),
                None => Origin::Unfinished,
            },
            (_, Some(Reason::ReadBecauseDependencyPending)) => {
                Origin::LateRead(address.config().to_string())
            }
            _ => return self.of_arguments(change),
        })
    }

    fn trigger_of(&self, address: &ResourceInstance) -> Option<usize> {
        let block = &self.pass.graph.resource_at(&address.config())?.block;
        block.lifecycle.replace_triggered_by.iter().find_map(|it| {
            let (module, resource) = (address.module.clone(), it.resource.clone());
            let named = AbsResource { module, resource }.instance(None);
            let found = self.instance_meant(&named, address)?;
            let action = self.plan.changes[found].action;
            (action == Action::Update || action.is_replace()).then_some(found)
        })
    }

    /// The outermost module that has lost the instance is the cause, or else its own block.
    fn of_deletion(&self, change: &Change) -> Link {
        let (graph, address) = (self.pass.graph, &change.address);
        let modules = std::iter::successors(Some(address.module.clone()), |it| it.parent());
        let gone = modules.filter(|it| !it.is_root() && !self.modules.contains(it));
        let (block, home, repetition) = match gone.last() {
            Some(module) => {
                let called = graph.module_at(&module.path()).map(|it| graph.module(it));
                let call = called.and_then(|it| Some(&it.caller.as_ref()?.call.repetition));
                (module.path().to_string(), module.parent(), call)
            }
            None => {
                let declared = graph.resource_at(&address.config());
                let home = Some(address.module.clone());
                (
                    address.config().to_string(),
                    home,
                    declared.map(|it| &it.block.repetition),
                )
            }
        };
        let Some((home, repetition)) = home.zip(repetition) else {
            return Link::Origin(Origin::Removal(block));
        };
        let name = match repetition {
            Repetition::Count(_) => "count",
            Repetition::ForEach(_) => "for_each",
            Repetition::Enabled(_) => "enabled",
            Repetition::Single => "count or for_each",
        };
        let referents = Referents::of(self.pass, &home, repetition.expr());
        self.upstream(&referents, address).unwrap_or_else(|| {
            let values = self.values(&referents).map(|(name, _)| name).collect();
            let names = vec![name.to_owned()];
            Link::Origin(Origin::Arguments {
                block,
                names,
                values,
            })
        })
    }

    fn of_arguments(&mut self, change: &Change) -> Link {
        let (address, names) = (&change.address, self.changed_arguments(change));
        let referents = (self
            .referents
            .entry((address.abs_resource(), names.clone())))
        .or_insert_with_key(|(it, names)| Referents::of_arguments(self.pass, it, names).into())
        .clone();
        if let Some(link) = self.upstream(&referents, address) {
            return link;
        }
        let drift = self.drift.get(address);
        if drift.is_some_and(|it| names.iter().any(|name| differs(it, Some(name)))) {
            return Link::Origin(Origin::Drift(address.to_string()));
        }
        let [before, after] = [&change.before, &change.after]
            .map(|side| Vec::from_iter(names.iter().filter_map(|it| side.get(it)).flat_map(texts)));
        let is_in = |side: &[String], text: &String| side.iter().any(|it| has_word(it, text));
        let (mut sure, mut values) = (Vec::new(), Vec::new());
        for (name, value) in Vec::from_iter(self.values(&referents)) {
            let all = self
                .texts
                .entry(name.clone())
                .or_insert_with(|| texts(&value));
            if all.len() > MOST_TEXTS {
                values.push(name);
                continue;
            }
            let mut new = Vec::from_iter(all.iter());
            new.retain(|it| !is_in(&before, it));
            if new.iter().any(|it| is_in(&after, it)) {
                sure.push(name);
            } else if !new.is_empty() || !value.children().is_empty() {
                values.push(name);
            }
        }
        let block = address.config().to_string();
        Link::Origin(match sure.is_empty() {
            true => Origin::Arguments {
                block,
                names,
                values,
            },
            false => Origin::Values(sure),
        })
    }

    /// Those that force a replacement, or else those that the block sets and that change.
    fn changed_arguments(&self, change: &Change) -> Vec<String> {
        let mut names = change.forcing_arguments();
        let resource = self.pass.graph.resource_at(&change.address.config());
        if let Some(resource) = resource.filter(|_| names.is_empty()) {
            let (body, layout) = (&resource.block.body, &resource.schema.block);
            names.extend(layout.members().map(|(name, _)| &**name).filter(|name| {
                differs(change, Some(name))
                    && !firma_lang::body_expressions(body, layout, Some(name)).is_empty()
            }));
        }
        names.into_iter().map(String::from).collect()
    }

    /// A change or a drift in what `user` refers to.
    fn upstream(&self, referents: &Referents, user: &ResourceInstance) -> Option<Link> {
        let touches = |change: &Change, paths: &BTreeSet<Path>| {
            paths.iter().any(|it| differs(change, first_name(it)))
        };
        let changes = referents.resources.iter().filter_map(|(named, paths)| {
            let found = self.instance_meant(named, user)?;
            touches(&self.plan.changes[found], paths).then_some(found)
        });
        // Of several, one that deletes explains the most.
        if let Some(found) = changes.min_by_key(|it| !self.plan.changes[*it].action.deletes()) {
            return Some(Link::Upstream(found));
        }
        let mut named = referents.resources.iter();
        let (drifted, _) =
            named.find(|(it, paths)| self.drift.get(it).is_some_and(|it| touches(it, paths)))?;
        Some(Link::Origin(Origin::Drift(drifted.to_string())))
    }

    /// A reference with a computed key names no instance. It is taken to mean the one with the
    /// user's own key, or else any that changes.
    fn instance_meant(&self, named: &ResourceInstance, user: &ResourceInstance) -> Option<usize> {
        let resource = named.abs_resource();
        let alike = || self.current.get(&resource.instance(user.key.clone()));
        let is_placed = named.module.is_root() || self.modules.contains(&named.module);
        let any = || match is_placed {
            true => self.in_resource.get(&resource),
            false => self.in_block.get(&named.config()),
        };
        self.current.get(named).or_else(alike).or_else(any).copied()
    }

    /// The variables and the data sources among `referents`, with their values.
    fn values(&self, referents: &Referents) -> impl Iterator<Item = (String, Value)> {
        let variables = (referents.variables.iter())
            .filter_map(|it| Some((format!("var.{it}"), self.plan.variables.get(it)?.clone())));
        let data = referents.resources.iter().filter_map(|(named, paths)| {
            let read = self
                .current
                .get(named)
                .filter(|_| named.resource.mode == Mode::Data)?;
            let path = paths.first()?;
            let name = first_name(path).map_or(named.to_string(), |it| format!("{named}.{it}"));
            Some((name, self.plan.changes[*read].after.at(path)?))
        });
        variables.chain(data)
    }
}

fn first_name(path: &Path) -> Option<&str> {
    match path.steps().first()? {
        Step::Attribute(name) | Step::Key(name) => Some(name),
        _ => None,
    }
}

/// Whether an attribute changes or, with no name, the object.
fn differs(change: &Change, name: Option<&str>) -> bool {
    let [before, after] = [&change.before, &change.after].map(|side| {
        name.map_or(Some(side), |it| side.get(it))
            .map(Value::unmarked)
    });
    change.action != Action::NoOp && before != after
}

/// The strings, numbers and bools in a value, as a template would write them.
fn texts(value: &Value) -> Vec<String> {
    match value.view() {
        View::String(text) => vec![text.to_string()],
        View::Number(number) => vec![number.to_string()],
        View::Bool(flag) => vec![flag.to_string()],
        _ => value.children().iter().flat_map(texts).collect(),
    }
}
