//! `removed` blocks: which objects are forgotten instead of deleted.

use std::collections::BTreeMap;

use firma_config::address::{ConfigResource, ModulePath, ResourceInstance};
use firma_config::{Config, Removed, RemovedTarget};
use firma_syntax::{Diagnostic, Diagnostics, Severity, Span};
use rustc_hash::FxHashMap;

use crate::plan::{Action, Plan, PlanMode};

/// The blocks by what they name, from the root module.
pub(super) struct Removals {
    /// Those with `destroy = false`.
    sparing: FxHashMap<RemovedTarget, Span>,
    /// Those that do not say.
    silent: FxHashMap<RemovedTarget, Span>,
}

impl Removals {
    /// Fails if a block names what the configuration still declares.
    pub(super) fn new(root: &Config) -> Result<Self, Diagnostics> {
        let (mut sparing, mut silent) = (FxHashMap::default(), FxHashMap::default());
        let mut errors = Diagnostics::new();
        for config in root.modules() {
            for block in &config.module.removed {
                errors.extend(still_declared(config, block));
                let blocks = match block.destroy {
                    Some(true) => continue,
                    Some(false) => &mut sparing,
                    None => &mut silent,
                };
                blocks.insert(below(&config.path, &block.from), block.span.clone());
            }
        }
        errors.into_result(Self { sparing, silent })
    }

    /// Whether the objects of `address` are to be left in place.
    pub(super) fn spares(&self, address: &ResourceInstance) -> bool {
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
    pub(super) fn warning(&self, plan: &Plan) -> Option<Diagnostic> {
        let spared = plan.changes.iter().filter(|it| {
            matches!(it.action, Action::Forget | Action::Delete) && self.spares(&it.address)
        });
        let mut spared = spared.peekable();
        let (summary, fate, hint) = match spared.peek()?.action {
            Action::Forget => (
                "Some objects will no longer be managed by Terraform",
                "leave the state, and go on existing",
                "To manage one again, import it.",
            ),
            _ => (
                "A destroy does not heed removed blocks",
                "are destroyed, though a removed block says destroy = false",
                "To keep them, first apply without -destroy.",
            ),
        };
        let list: String = spared.map(|it| format!("\n - {}", it.address)).collect();
        Some(Diagnostic::warning(summary, format!("These objects {fate}:{list}")).hint(hint))
    }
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
    let joined = |path: &ModulePath| {
        let names = path.names().iter();
        names.fold(home.clone(), |path, name| path.child(name.clone()))
    };
    match target {
        RemovedTarget::Module(path) => RemovedTarget::Module(joined(path)),
        RemovedTarget::Resource(it) => RemovedTarget::Resource(ConfigResource {
            module: joined(&it.module),
            resource: it.resource.clone(),
        }),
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
