//! Notes how each condition comes out during a walk, and sums that up by block and instance.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use firma_config::Condition;
use firma_config::address::{InstanceKey, ModuleInstance};
use firma_state::{CheckResult, CheckStatus, CheckedKind, CheckedObject};
use rustc_hash::{FxHashMap, FxHashSet};

use super::evaluation::Evaluation;
use super::frame::{Frame, Group};
use super::scope::Scope;
use crate::graph::{Kind, ModuleId, NodeId, ResourceNode};

/// How a condition came out for one instance.
#[derive(Clone)]
pub(crate) struct Outcome {
    pub(crate) status: CheckStatus,
    /// Why it failed, if that may be stored.
    pub(crate) message: Option<String>,
}

impl From<CheckStatus> for Outcome {
    fn from(status: CheckStatus) -> Self {
        let message = None;
        Self { status, message }
    }
}

/// A condition, by where it is in memory, for one instance of its block.
type Rule = (usize, ModuleInstance, Option<InstanceKey>);

/// A `check` block in one module instance.
type CheckInstance = (ModuleInstance, Arc<str>);

#[derive(Default)]
pub(crate) struct Outcomes {
    rules: RefCell<FxHashMap<Rule, Outcome>>,
    /// Why the data source of a check could not be read.
    unread: RefCell<FxHashMap<CheckInstance, Vec<String>>>,
}

fn rule(condition: &Condition, module: &ModuleInstance, key: Option<InstanceKey>) -> Rule {
    (std::ptr::from_ref(condition).addr(), module.clone(), key)
}

impl Outcomes {
    pub(crate) fn note(&self, scope: &Scope<'_>, condition: &Condition, outcome: Outcome) {
        let rule = rule(condition, &scope.frame.address, scope.iteration.key());
        self.rules.borrow_mut().insert(rule, outcome);
    }

    pub(crate) fn note_unread(&self, module: &ModuleInstance, check: &Arc<str>, why: Vec<String>) {
        let check = (module.clone(), check.clone());
        self.unread.borrow_mut().insert(check, why);
    }

    pub(super) fn is_unread(&self, module: &ModuleInstance, check: &Arc<str>) -> bool {
        let check = (module.clone(), check.clone());
        self.unread.borrow().contains_key(&check)
    }
}

/// A block that has conditions.
struct Checked<'a> {
    kind: CheckedKind,
    /// Its address within its module.
    name: String,
    conditions: Vec<&'a Condition>,
    resource: Option<&'a ResourceNode>,
    check: Option<&'a Arc<str>>,
}

impl Evaluation<'_> {
    /// The results of this walk, in order of address. The instances that it did not get to are
    /// taken from `planned`, as unknown. A configuration that `is_gone` afterwards has none.
    pub(crate) fn check_results(&self, planned: &[CheckResult], is_gone: bool) -> Vec<CheckResult> {
        let planned: FxHashMap<_, _> = planned.iter().map(|it| (&it.config_addr, it)).collect();
        let mut frames = FxHashMap::default();
        let results = self.graph.node_ids().filter_map(|id| {
            let (block, module) = (self.checked(id)?, self.graph.node(id).module);
            let config_addr = within(&self.graph.module(module).path, &block.name);
            let frames = frames.entry(module).or_insert_with(|| match is_gone {
                true => (Vec::new(), false),
                false => self.instances_of(module),
            });
            let (mut objects, is_complete) = self.objects(&block, frames);
            // Terraform lists the outputs that a destroy removes.
            if is_gone && block.kind == CheckedKind::Output && module == ModuleId::ROOT {
                objects.push(self.object(&block, &ModuleInstance::root(), None));
            }
            let mut statuses = vec![CheckStatus::Pass];
            if !is_complete {
                statuses.push(CheckStatus::Unknown);
                add_missing(&mut objects, planned.get(&config_addr).copied());
            }
            objects.sort_by(|a, b| a.object_addr.cmp(&b.object_addr));
            statuses.extend(objects.iter().map(|it| it.status));
            Some(CheckResult {
                object_kind: block.kind,
                config_addr,
                status: statuses.into_iter().max()?,
                objects: Some(objects).filter(|it| !it.is_empty()),
            })
        });
        let mut results: Vec<_> = results.collect();
        results.sort_by(|a, b| a.config_addr.cmp(&b.config_addr));
        results
    }

    fn checked(&self, id: NodeId) -> Option<Checked<'_>> {
        let (mut resource, mut check) = (None, None);
        let (kind, name, conditions) = match &self.graph.node(id).kind {
            Kind::Variable(it) => {
                let conditions = Vec::from_iter(&it.validations);
                (CheckedKind::Var, format!("var.{}", it.name), conditions)
            }
            Kind::Output(it, _) => {
                let conditions = Vec::from_iter(&it.preconditions);
                (
                    CheckedKind::Output,
                    format!("output.{}", it.name),
                    conditions,
                )
            }
            Kind::Check(it) => {
                check = Some(&it.name);
                let conditions = Vec::from_iter(&it.asserts);
                (CheckedKind::Check, format!("check.{}", it.name), conditions)
            }
            Kind::ResourceEnd(id) => {
                let block = &resource.insert(self.graph.resource(*id)).block;
                let before = block.lifecycle.preconditions.iter();
                let conditions = before.chain(&block.lifecycle.postconditions).collect();
                (CheckedKind::Resource, block.address.to_string(), conditions)
            }
            _ => return None,
        };
        (!conditions.is_empty()).then_some(Checked {
            kind,
            name,
            conditions,
            resource,
            check,
        })
    }

    /// The instances of a module that the walk has found, and whether those are all.
    fn instances_of(&self, module: ModuleId) -> (Vec<Rc<Frame>>, bool) {
        let Some(caller) = &self.graph.module(module).caller else {
            return (Vec::from_iter(self.frame(&ModuleInstance::root())), true);
        };
        let (parents, mut is_complete) = self.instances_of(caller.module);
        let mut frames = Vec::new();
        for parent in parents {
            let group = self.known_group(&parent, caller.start);
            is_complete &= group.is_some();
            let keys = group.into_iter().flat_map(|it| it.expansion.keys());
            let addresses = keys.map(|key| parent.address.child(caller.call.name.clone(), key));
            frames.extend(addresses.filter_map(|it| self.frame(&it)));
        }
        (frames, is_complete)
    }

    fn known_group<'f>(&self, frame: &'f Frame, start: NodeId) -> Option<&'f Rc<Group>> {
        (frame.group(self.graph, start)).filter(|it| !it.expansion.is_sample())
    }

    /// The results for the instances of `block`, and whether those are all.
    fn objects(
        &self,
        block: &Checked<'_>,
        (frames, is_complete): &(Vec<Rc<Frame>>, bool),
    ) -> (Vec<CheckedObject>, bool) {
        let (mut objects, mut is_complete) = (Vec::new(), *is_complete);
        for frame in frames {
            let object = |key| self.object(block, &frame.address, key);
            match block.resource.map(|it| self.known_group(frame, it.start)) {
                None if self.has_judged(block, &frame.address) => objects.push(object(None)),
                None | Some(None) => is_complete = false,
                Some(Some(group)) => objects.extend(group.expansion.keys().map(object)),
            }
        }
        (objects, is_complete)
    }

    /// Whether the walk got to a block that has one instance in `module`.
    fn has_judged(&self, block: &Checked<'_>, module: &ModuleInstance) -> bool {
        let rules = self.outcomes.rules.borrow();
        (block.conditions.iter()).any(|it| rules.contains_key(&rule(it, module, None)))
    }

    fn object(
        &self,
        block: &Checked<'_>,
        module: &ModuleInstance,
        key: Option<InstanceKey>,
    ) -> CheckedObject {
        let (rules, unread) = (self.outcomes.rules.borrow(), self.outcomes.unread.borrow());
        let unread = (block.check).and_then(|it| unread.get(&(module.clone(), it.clone())));
        let mut object = CheckedObject {
            object_addr: within(module, &block.name),
            status: unread.map_or(CheckStatus::Pass, |_| CheckStatus::Fail),
            failure_messages: unread.cloned().unwrap_or_default(),
        };
        object
            .object_addr
            .extend(key.iter().map(ToString::to_string));
        for condition in &block.conditions {
            let outcome = rules.get(&rule(condition, module, key.clone()));
            let status = outcome.map_or(CheckStatus::Unknown, |it| it.status);
            object.status = object.status.max(status);
            (object.failure_messages).extend(outcome.and_then(|it| it.message.clone()));
        }
        object.failure_messages.sort();
        object
    }
}

fn add_missing(objects: &mut Vec<CheckedObject>, planned: Option<&CheckResult>) {
    let present: FxHashSet<_> = objects.iter().map(|it| it.object_addr.clone()).collect();
    let planned = planned
        .into_iter()
        .flat_map(|it| it.objects.iter().flatten());
    let missing = planned.filter(|it| !present.contains(&it.object_addr));
    objects.extend(missing.map(|it| CheckedObject {
        object_addr: it.object_addr.clone(),
        status: CheckStatus::Unknown,
        failure_messages: Vec::new(),
    }));
}

fn within(module: &impl ToString, name: &str) -> String {
    match module.to_string() {
        root if root.is_empty() => name.to_owned(),
        module => format!("{module}.{name}"),
    }
}
