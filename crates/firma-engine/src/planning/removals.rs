//! Which objects are forgotten instead of deleted, by `removed` blocks and by `destroy = false`.

use std::collections::BTreeMap;

use firma_config::address::{ModulePath, ResourceInstance};
use firma_config::{Config, Removed, RemovedTarget};
use firma_state::StoredObject;
use firma_syntax::{Diagnostic, Diagnostics, Severity, Span};
use rustc_hash::FxHashMap;

use super::worksheet::Worksheet;
use crate::eval::BlockInstance;
use crate::graph::Graph;
use crate::objects::Instance;
use crate::plan::{Action, Change, Plan, PlanMode, Reason};

/// The blocks by what they name, from the root module.
pub(super) struct Removals {
    /// Those with `destroy = false`.
    sparing: FxHashMap<RemovedTarget, Span>,
    /// Those that do not say.
    silent: FxHashMap<RemovedTarget, Span>,
    /// Those with `destroy = true`.
    destroying: FxHashMap<RemovedTarget, Span>,
}

impl Removals {
    /// Fails if a block names what the configuration still declares.
    pub(super) fn new(root: &Config) -> Result<Self, Diagnostics> {
        let [mut sparing, mut silent, mut destroying] = <[FxHashMap<_, _>; 3]>::default();
        let mut errors = Diagnostics::new();
        for config in root.modules() {
            for block in &config.module.removed {
                errors.extend(still_declared(config, block));
                let blocks = match block.destroy {
                    Some(true) => &mut destroying,
                    Some(false) => &mut sparing,
                    None => &mut silent,
                };
                blocks.insert(below(&config.path, &block.from), block.span.clone());
            }
        }
        errors.into_result(Self {
            sparing,
            silent,
            destroying,
        })
    }

    /// Whether a block asks for the objects of `address` to be left in place.
    fn spares(&self, address: &ResourceInstance) -> bool {
        block_for(&self.sparing, address).is_some()
    }

    /// Speaks up where `plan` deletes an object that OpenTofu would forget. If the state has the
    /// object from OpenTofu, that is most likely what the block was written for.
    pub(super) fn doubts(&self, plan: &Plan) -> Diagnostics {
        let mut doubts = BTreeMap::new();
        let deleted = plan.changes.iter().filter(|it| it.action == Action::Delete);
        for change in deleted.filter(|_| plan.mode == PlanMode::Normal) {
            let Some(span) = block_for(&self.silent, &change.address) else {
                continue;
            };
            let provider = plan.prior_state.provider(&change.address);
            let severity = match provider.is_some_and(|it| it.source.is_from_opentofu()) {
                true => Severity::Error,
                false => Severity::Warning,
            };
            let doubt = Diagnostic::new(
                severity,
                "A removed block does not say whether to destroy",
                "Terraform destroys the objects of such a block, and OpenTofu only forgets them.",
            );
            let hint = "Add lifecycle { destroy = true } to the block, or false to keep them.";
            let key = (span.to_string(), doubt.is_error());
            doubts.insert(key, doubt.at(span).hint(hint));
        }
        doubts.into_values().collect()
    }

    /// Warns of the objects that `plan` forgets or, as a destroy does, deletes all the same.
    pub(super) fn warnings(&self, plan: &Plan) -> Diagnostics {
        let warning = |summary: &str, fate: &str, is_meant: &dyn Fn(&Change) -> bool| {
            let changes = plan.changes.iter().filter(|it| is_meant(it));
            let list: String = changes.map(|it| format!("\n - {}", it.address)).collect();
            let detail = format!("These objects {fate}:{list}");
            (!list.is_empty()).then(|| Diagnostic::warning(summary, detail))
        };
        let is_by_state = |it: &Change| it.reason == Some(Reason::ForgetBecauseOfState);
        let hint = match plan.changes.iter().any(is_by_state) {
            true => {
                "To manage one again, import it. To destroy one whose block is gone, write a \
                 removed block with destroy = true."
            }
            false => "To manage one again, import it.",
        };
        let forgotten = warning(
            "Some objects will no longer be managed by Terraform",
            "leave the state, and firma does not delete them",
            &|it| it.action.forgets(),
        );
        let deleted = warning(
            "A destroy does not heed removed blocks",
            "are destroyed, though a removed block says destroy = false",
            &|it| it.action == Action::Delete && self.spares(&it.address),
        );
        let deleted = deleted.map(|it| it.hint("To keep them, first apply without -destroy."));
        (forgotten.map(|it| it.hint(hint)).into_iter().chain(deleted)).collect()
    }
}

/// What says that an object is to be left in place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SparedBy {
    Configuration,
    State,
}

/// `None` if the object of `instance` is deleted when it leaves the state.
///
/// As in OpenTofu, the state remembers `destroy = false`. Only a block that still declares the
/// instance, or a `removed` block with `destroy = true`, takes that back. A destroy does not
/// always find out which instances are declared, so there only the `removed` block counts.
pub(super) fn spared_by(sheet: &Worksheet<'_>, instance: &Instance<'_>) -> Option<SparedBy> {
    let (removals, address) = (sheet.removals, &instance.address);
    let is_removed = !sheet.request.goal.destroys() && removals.spares(address);
    if is_removed || instance.skips_destroy() {
        return Some(SparedBy::Configuration);
    }
    let is_declared = || {
        !sheet.request.goal.destroys()
            && instance.deposed.is_none()
            && BlockInstance::of(&instance.pass.eval, address).is_some()
    };
    let is_remembered = sheet.state.stored(instance)?.skip_destroy
        && block_for(&removals.destroying, address).is_none()
        && !is_declared();
    is_remembered.then_some(SparedBy::State)
}

/// Whether [`spared_by`] may spare `stored`, as far as that can be told before any block is expanded.
pub(super) fn may_be_spared(
    sheet: &Worksheet<'_>,
    graph: &Graph,
    address: &ResourceInstance,
    stored: &StoredObject,
) -> bool {
    let block = graph.resource_at(&address.config());
    stored.skip_destroy
        || sheet.removals.spares(address)
        || block.is_some_and(|it| it.block.lifecycle.skips_destroy)
}

fn block_for<'a>(
    blocks: &'a FxHashMap<RemovedTarget, Span>,
    address: &ResourceInstance,
) -> Option<&'a Span> {
    let block = (!blocks.is_empty()).then(|| address.config())?;
    let modules = std::iter::successors(Some(block.module.clone()), ModulePath::parent);
    let targets = modules.map(RemovedTarget::Module);
    let mut targets = targets.chain([RemovedTarget::Resource(block)]);
    targets.find_map(|it| blocks.get(&it))
}

fn below(home: &ModulePath, target: &RemovedTarget) -> RemovedTarget {
    match target {
        RemovedTarget::Module(path) => RemovedTarget::Module(path.below(home)),
        RemovedTarget::Resource(it) => RemovedTarget::Resource(it.below(home)),
    }
}

fn still_declared(home: &Config, block: &Removed) -> Option<Diagnostic> {
    let (kind, span) = match &block.from {
        RemovedTarget::Module(path) => ("module", &home.descendant(path)?.call.as_ref()?.span),
        RemovedTarget::Resource(it) => ("resource", &home.resource(it)?.block.span),
    };
    let detail = format!(
        "The block at {} says that this {kind} is removed.",
        block.span
    );
    let error = Diagnostic::error(format!("Removed {kind} still exists"), detail);
    Some(error.at(span).hint("Delete one of the two blocks."))
}
