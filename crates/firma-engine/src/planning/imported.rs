//! Brings objects that the state lacks into the prior state, as `import` asks.
//!
//! An import only reads. The object is stored with the rest of the prior state, before an apply
//! makes its first change.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use firma_config::Config;
use firma_config::address::{ConfigResource, ModuleInstance, ResourceInstance};
use firma_state::{State, StoredObject};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Path;
use rustc_hash::FxHashMap;

use super::coverage::Coverage;
use super::decisions::Decisions;
use super::prior::{Prior, PriorState};
use crate::eval::{Flaw, WantedImport, WantedImports, imports};
use crate::graph::{ImportBlocks, Targets, import_blocks};
use crate::objects::{Instance, importing, reading, storage};
use crate::pass::Pass;
use crate::plan::{Action, Goal, Importing};
use crate::providers::Server;

/// The imports of one plan, through all attempts at it.
pub(super) struct Imports<'a> {
    pub(super) blocks: ImportBlocks<'a>,
    /// The state that the plan started from. What it holds is not imported, even if it is gone.
    stored: State,
    /// By resource, and by the module instance that asks. A command asks as the root module.
    wanted: RefCell<BTreeMap<(ConfigResource, ModuleInstance), Rc<WantedImports>>>,
    done: RefCell<BTreeMap<ResourceInstance, Importing>>,
}

impl<'a> Imports<'a> {
    pub(super) fn new(root: &'a Config, state: &State, goal: &Goal) -> Self {
        let (mut blocks, mut requested) = (ImportBlocks::new(), BTreeMap::new());
        match goal {
            Goal::Converge { .. } => blocks = import_blocks(root),
            Goal::Import { address, id } => {
                let (key, span) = (id.as_str().into(), None);
                let wanted = WantedImports::from([(address.clone(), WantedImport { key, span })]);
                requested.insert((address.config(), ModuleInstance::root()), Rc::new(wanted));
            }
            Goal::Destroy | Goal::Refresh | Goal::Invoke(_) => {}
        }
        Self {
            stored: match blocks.is_empty() {
                true => State::default(),
                false => state.clone(),
            },
            blocks,
            wanted: RefCell::new(requested),
            done: RefCell::default(),
        }
    }

    /// Evaluates the blocks for `resource` in `module`, the first time that it is asked.
    pub(super) fn wanted(
        &self,
        pass: &Pass<'_>,
        (resource, module): (&ConfigResource, &ModuleInstance),
        server: &Server,
    ) -> Result<Option<Rc<WantedImports>>, Flaw> {
        let (mut evaluated, blocks) = (self.wanted.borrow_mut(), self.blocks.get(resource));
        let home = blocks.and_then(|it| it.home_of(module));
        let key = (resource.clone(), home.unwrap_or_else(ModuleInstance::root));
        if let (None, Some(blocks)) = (evaluated.get(&key), blocks) {
            let wanted = imports::wanted(&pass.eval, server, blocks, &key.1)?;
            evaluated.insert(key.clone(), Rc::new(wanted));
        }
        Ok(evaluated.get(&key).cloned())
    }

    pub(super) fn was_stored(&self, address: &ResourceInstance) -> bool {
        self.stored.instance(address).is_some()
    }

    /// How the object at `address` was imported, if it was.
    pub(super) fn of(&self, address: &ResourceInstance) -> Option<Importing> {
        self.done.borrow().get(address).cloned()
    }

    /// Imports the object of an instance that has none, if that is asked for. `sensitive` is what
    /// its configuration hides.
    pub(super) async fn import(
        &self,
        instance: &Instance<'_>,
        sensitive: &[Path],
        state: &PriorState,
    ) -> Result<Option<Prior>, Diagnostics> {
        let address = &instance.address;
        let wanted = self.wanted(
            instance.pass,
            (&address.config(), &address.module),
            &instance.server,
        )?;
        let wanted = wanted.as_ref().and_then(|it| it.get(address));
        let Some(wanted) = wanted.filter(|_| !self.was_stored(address)) else {
            return Ok(None);
        };
        let stub = instance.known(importing::find(instance, wanted).await?, sensitive);
        let known = reading::refresh(instance, &stub).await?;
        if known.value.is_null() {
            return Err(importing::absent(instance, wanted).into());
        }
        // What it rests on is known once it is found to match its block, or is written.
        let stored = StoredObject {
            dependencies: Arc::default(),
            ..storage::store(instance, &known)?
        };
        let importing = Importing {
            id: Some(wanted.key.clone()).filter(|key| key.as_str().is_some()),
            identity: Some(wanted.key.clone()).filter(|key| key.as_str().is_none()),
            generated_config: None,
        };
        self.done.borrow_mut().insert(address.clone(), importing);
        let stored = state.keep(instance, stored);
        Ok(Some(Prior { known, stored }))
    }

    /// An error for each import into an instance that its block turned out not to have.
    pub(super) fn left_out(
        &self,
        pass: &Pass<'_>,
        coverage: &Coverage<'_>,
        decisions: &Decisions,
        waiting: &Targets<'_>,
    ) -> Diagnostics {
        let mut targets: BTreeSet<_> = self.wanted.borrow().keys().cloned().collect();
        let homes = imports::homes(&pass.eval, &self.blocks);
        for (target, blocks) in &self.blocks {
            let instances = homes.get(blocks.home).into_iter().flatten();
            targets.extend(instances.map(|it| (target.clone(), it.clone())));
        }
        let mut errors = Diagnostics::new();
        for (target, home) in targets.into_iter().filter(|(it, _)| !waiting.touches(it)) {
            let resource = pass.graph.resource_at(&target);
            let Some(resource) = resource.filter(|it| pass.selection.has(it.end)) else {
                continue;
            };
            let wanted = errors.take(self.wanted(pass, (&target, &home), &resource.server));
            for (address, wanted) in wanted.flatten().iter().flat_map(|it| it.iter()) {
                let is_planned = decisions.change_of(address).is_some();
                if !is_planned && coverage.covers(pass, address) {
                    errors.push(imports::missing_target(address, wanted.span.as_ref()));
                }
            }
        }
        errors
    }

    /// Warns where the plan imports an object at one address, and deletes its like at another.
    pub(super) fn deleted_elsewhere(
        &self,
        state: &State,
        decisions: &Decisions,
    ) -> Vec<Diagnostic> {
        let name = |address: &ResourceInstance| {
            let id = state.current(address)?.id()?;
            let provider = state.provider(address)?.canonical();
            Some((provider, address.resource.type_name.clone(), id))
        };
        let done = self.done.borrow();
        let imported: FxHashMap<_, _> = done
            .keys()
            .filter_map(|it| name(it).zip(Some(it)))
            .collect();
        let deleted = decisions.changes.values().filter(|it| {
            !imported.is_empty() && it.action == Action::Delete && it.deposed.is_none()
        });
        let warnings = deleted.filter_map(|change| {
            let (old, new) = (&change.address, imported.get(&name(&change.address)?)?);
            let detail = format!("{new} is imported with the id of {old}, which is destroyed.");
            let warning = Diagnostic::warning("An imported object may be destroyed", detail);
            Some(warning.hint("If both are one object, write a moved block instead of the import."))
        });
        warnings.collect()
    }
}
