//! Once the declared instances are planned: which blocks wait, and which deletions with them.
//!
//! No object is deleted while one that waits may still rest on it.

use std::collections::BTreeMap;
use std::rc::Rc;

use firma_config::address::{
    AbsResource, ConfigResource, Mode, ProviderConfig, ResourceInstance, Target,
};
use firma_state::DeposedKey;
use firma_syntax::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::estimates;
use crate::graph::{Kind, Targets};
use crate::objects::Instance;
use crate::plan::{Action, Obstacle};
use crate::planning::worksheet::Worksheet;
use crate::schedule::NoSlot;
use crate::walk::{Phase, Walk};

/// A stored object.
type Object = (ResourceInstance, Option<DeposedKey>);

/// What the walk has held.
#[derive(Default)]
struct Holds {
    targets: BTreeMap<Target, Rc<Obstacle>>,
    /// Those of them whose keys are not known.
    unknown: Vec<Target>,
    providers: BTreeMap<ProviderConfig, Rc<Obstacle>>,
}

pub(in crate::planning) fn gather(
    sheet: &Worksheet<'_>,
    walk: &Walk<'_, impl Phase>,
) -> Result<(), Diagnostic> {
    let mut obstacles = walk.obstacles();
    obstacles.extend(sheet.shields.all().map(|(_, it)| it.clone()));
    if obstacles.is_empty() {
        return Ok(());
    }
    let mut holds = holds(sheet, walk);
    let shields = sheet.shields.all();
    (holds.targets).extend(shields.map(|(it, why)| (Target::Instance(it.clone()), why.clone())));
    {
        let backlog = &mut *sheet.backlog.borrow_mut();
        for obstacle in obstacles {
            backlog.changes.entry(obstacle).or_default();
        }
        for (obstacle, changes) in &backlog.changes {
            let addresses = changes.iter().map(|it| it.change.address.clone());
            (holds.targets).extend(addresses.map(|it| (Target::Instance(it), obstacle.clone())));
        }
        let blocks = holds.targets.keys();
        let blocks = blocks.filter(|it| !matches!(it, Target::Instance(_)));
        backlog.held.extend(blocks.cloned());
    }
    hold_deletions(sheet, walk, &holds)
}

/// Also takes the outputs that wait out of the plan.
fn holds(sheet: &Worksheet<'_>, walk: &Walk<'_, impl Phase>) -> Holds {
    let (graph, mut holds) = (walk.pass.graph, Holds::default());
    for frame in walk.pass.eval.frames() {
        let nodes = graph.module(frame.module).nodes();
        for (node, obstacle) in nodes.filter_map(|it| Some((it, walk.obstacle(&frame, it)?))) {
            let target = match &graph.node(node).kind {
                Kind::ResourceStart(id) => Target::Resource(AbsResource {
                    module: frame.address.clone(),
                    resource: graph.resource(*id).address.resource.clone(),
                }),
                Kind::CallStart(child) => match &graph.module(*child).caller {
                    Some(it) => Target::Module(frame.address.child(it.call.name.clone(), None)),
                    None => continue,
                },
                Kind::Provider(server, _) => {
                    holds.providers.insert(server.address.clone(), obstacle);
                    continue;
                }
                Kind::Output(output, _) if frame.parent.is_none() => {
                    sheet.keep_output(&output.name);
                    continue;
                }
                _ => continue,
            };
            if (frame.group(graph, node)).is_some_and(|it| it.expansion.is_sample()) {
                holds.unknown.push(target.clone());
            }
            holds.targets.insert(target, obstacle);
        }
    }
    holds
}

impl Holds {
    fn obstacle(&self, address: &ResourceInstance) -> Option<&Rc<Obstacle>> {
        let modules = std::iter::successors(Some(address.module.clone()), |it| it.parent());
        let calls = modules.filter_map(|it| {
            let (parent, step) = it.split_last()?;
            Some(Target::Module(parent.child(step.name.clone(), None)))
        });
        let own = [
            Target::Instance(address.clone()),
            Target::Resource(address.abs_resource()),
        ];
        (own.into_iter().chain(calls)).find_map(|it| self.targets.get(&it))
    }
}

/// Holds each object that would be deleted, and whose block or provider waits, or on which an
/// object rests that waits.
fn hold_deletions(
    sheet: &Worksheet<'_>,
    walk: &Walk<'_, impl Phase>,
    holds: &Holds,
) -> Result<(), Diagnostic> {
    let (pass, state) = (walk.pass, sheet.state.view().clone());
    let listed: FxHashSet<_> = (sheet.backlog.borrow().held.iter().cloned()).collect();
    let unknown = Targets::new(&holds.unknown);
    let mut waiting = Vec::new();
    let mut leaving = FxHashMap::<ConfigResource, Vec<Object>>::default();
    for (address, provider, instance) in state.instances() {
        if address.resource.mode != Mode::Managed || !sheet.coverage.covers(pass, &address) {
            continue;
        }
        let manager = pass.graph.manager_of(&address, provider).with_key(None);
        let obstacle = holds.obstacle(&address).or(holds.providers.get(&manager));
        let action = (sheet.decisions.borrow().change_of(&address)).map(|it| it.action);
        for (key, _) in instance.objects() {
            let object = (address.clone(), key.cloned());
            if let Some(obstacle) = obstacle {
                waiting.push((object, obstacle.clone()));
            } else if key.is_some() || matches!(action, None | Some(Action::CreateThenDelete)) {
                leaving.entry(address.config()).or_default().push(object);
            }
        }
    }
    // The object of an open create is looked for only in its block's own round.
    for (written_as, dependencies) in &sheet.request.options.rested_on {
        if let Some(obstacle) = holds.obstacle(&sheet.moves.destination(written_as)) {
            let dependencies = sheet.moves.follow(dependencies);
            let used = dependencies.iter().filter_map(|it| leaving.remove(it));
            waiting.extend(used.flatten().map(|it| (it, obstacle.clone())));
        }
    }
    while let Some(((address, deposed), obstacle)) = waiting.pop() {
        let Some((stored, provider)) =
            (state.object(&address, deposed.as_ref())).zip(state.provider(&address))
        else {
            continue;
        };
        let used = stored
            .dependencies
            .iter()
            .filter_map(|it| leaving.remove(it));
        waiting.extend(used.flatten().map(|it| (it, obstacle.clone())));

        let is_declared = listed.contains(&Target::Instance(address.clone()));
        if deposed.is_none() && (is_declared || unknown.contains(&address)) {
            continue;
        }
        let is_planned = sheet.decisions.borrow().change_of(&address).is_some();
        let mut instance = Instance::stored(pass, address.clone(), provider, &NoSlot)?;
        instance.deposed = deposed.clone();
        estimates::postpone_deletion(sheet, &instance, obstacle);
        let mut backlog = sheet.backlog.borrow_mut();
        match deposed {
            Some(key) => drop(backlog.deposed.insert((address, key))),
            None if is_planned => drop(backlog.old_objects.insert(address)),
            None => drop(backlog.leftovers.insert(address)),
        }
    }
    // A create of an earlier run may have left an object that the state lacks.
    for (address, provider) in sheet.recovery.unsettled() {
        let manager = pass.graph.manager_of(&address, &provider).with_key(None);
        if holds.providers.contains_key(&manager) {
            sheet.backlog.borrow_mut().leftovers.insert(address);
        }
    }
    Ok(())
}
