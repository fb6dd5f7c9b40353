//! Brings objects that the state lacks into the prior state, as `import` asks.
//!
//! An import only reads. The object is stored with the rest of the prior state, before an apply
//! makes its first change.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use firma_config::Config;
use firma_config::address::{ConfigResource, ResourceInstance};
use firma_provider::{Complaint, ImportKey, ImportRequest, Imported, Object};
use firma_state::{State, StoredObject};
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Path;
use rustc_hash::FxHashMap;

use super::Planner;
use super::prior::Prior;
use crate::eval::Run;
use crate::imports::{self, Blocks, Wish, Wishes};
use crate::instance::Instance;
use crate::planning::Request;
use crate::providers::Server;
use crate::walk::Walk;
use crate::{Action, EventKind, ImportStep, Importing, PlanMode};

/// The imports of one plan, through all its rounds.
pub(super) struct Imports<'a> {
    pub(super) blocks: Blocks<'a>,
    /// The state that the plan started from. What it holds is not imported, even if it is gone.
    stored: State,
    wishes: RefCell<BTreeMap<ConfigResource, Rc<Wishes>>>,
    done: RefCell<BTreeMap<ResourceInstance, Importing>>,
}

impl<'a> Imports<'a> {
    pub(super) fn new(root: &'a Config, state: &State, options: &Request) -> Self {
        let blocks = match options.mode {
            PlanMode::Normal => imports::blocks(root),
            PlanMode::Destroy | PlanMode::RefreshOnly => Blocks::new(),
        };
        let requested = options.import.iter().map(|(address, id)| {
            let (key, span) = (id.as_str().into(), None);
            let wishes = Wishes::from([(address.clone(), Wish { key, span })]);
            (address.config(), Rc::new(wishes))
        });
        Self {
            stored: match blocks.is_empty() {
                true => State::default(),
                false => state.clone(),
            },
            blocks,
            wishes: RefCell::new(requested.collect()),
            done: RefCell::default(),
        }
    }

    /// Evaluates the blocks for `resource` the first time that it is asked.
    pub(super) fn wishes(
        &self,
        run: &Run<'_>,
        resource: &ConfigResource,
        server: &Server,
    ) -> Result<Option<Rc<Wishes>>, Diagnostics> {
        let mut evaluated = self.wishes.borrow_mut();
        if let (None, Some(blocks)) = (evaluated.get(resource), self.blocks.get(resource)) {
            let wishes = imports::wishes(run, server, blocks)?;
            evaluated.insert(resource.clone(), Rc::new(wishes));
        }
        Ok(evaluated.get(resource).cloned())
    }

    pub(super) fn was_stored(&self, address: &ResourceInstance) -> bool {
        self.stored.instance(address).is_some()
    }

    /// How the object at `address` was imported, if it was.
    pub(super) fn of(&self, address: &ResourceInstance) -> Option<Importing> {
        self.done.borrow().get(address).cloned()
    }
}

impl Planner<'_> {
    /// Imports the object of an instance that has none, if that is asked for. `sensitive` is what
    /// its configuration hides.
    pub(super) async fn import(
        &self,
        instance: &Instance<'_>,
        sensitive: &[Path],
    ) -> Result<Option<Prior>, Diagnostics> {
        let (address, imports) = (&instance.address, self.imports);
        let wishes = imports.wishes(instance.run, &address.config(), &instance.server)?;
        let wish = wishes.as_ref().and_then(|it| it.get(address));
        let Some(wish) = wish.filter(|_| !imports.was_stored(address)) else {
            return Ok(None);
        };
        let stub = instance.known(instance.find(wish).await?, sensitive);
        let known = instance.refresh(&stub).await?;
        if known.value.is_null() {
            return Err(absent(instance, wish).into());
        }
        // What it rests on is known once it is found to match its block, or is written.
        let stored = StoredObject {
            dependencies: Arc::default(),
            ..instance.store(&known)?
        };
        let importing = Importing {
            id: Some(wish.key.clone()).filter(|key| key.as_str().is_some()),
            identity: Some(wish.key.clone()).filter(|key| key.as_str().is_none()),
            generated_config: None,
        };
        // The user has named the object that a create in doubt was for.
        self.recovery.doubts.borrow_mut().remove(address);
        imports.done.borrow_mut().insert(address.clone(), importing);
        let stored = self.keep(instance, stored);
        Ok(Some(Prior { known, stored }))
    }

    /// An error for each import into an instance that its block turned out not to have.
    pub(super) fn imports_left_out(&self, walk: &Walk<'_, Self>) -> Diagnostics {
        let (run, changes) = (walk.run, self.changes.borrow());
        let requested = self.options.import.iter().map(|(it, _)| it.config());
        let targets = self.imports.blocks.keys().map(|it| (*it).clone());
        let mut errors = Diagnostics::new();
        for target in targets.chain(requested) {
            let resource = run.graph.resource_at(&target);
            let Some(resource) = resource.filter(|it| walk.selection.has(it.end)) else {
                continue;
            };
            let wishes = errors.take(self.imports.wishes(run, &target, &resource.server));
            for (address, wish) in wishes.flatten().iter().flat_map(|it| it.iter()) {
                let is_planned = changes.contains_key(&(address.clone(), None));
                if !is_planned && self.scope.covers(walk, address) {
                    errors.push(imports::missing_target(address, wish.span.as_ref()));
                }
            }
        }
        errors
    }

    /// Warns where the plan imports an object at one address, and deletes its like at another.
    pub(super) fn imports_deleted_elsewhere(&self) -> Vec<Diagnostic> {
        let (state, changes) = (self.state.borrow(), self.changes.borrow());
        let name = |address: &ResourceInstance| {
            let id = state.current(address)?.id()?;
            let provider = state.provider(address)?.canonical();
            Some((provider, address.resource.type_name.clone(), id))
        };
        let done = self.imports.done.borrow();
        let imported: FxHashMap<_, _> = done
            .keys()
            .filter_map(|it| name(it).zip(Some(it)))
            .collect();
        let deleted = changes.values().filter(|it| {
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

impl Instance<'_> {
    /// Has the provider turn an id or an identity into enough of an object to read it.
    async fn find(&self, wish: &Wish) -> Result<Object, Diagnostics> {
        let step = match wish.span {
            Some(_) => ImportStep::Preparing,
            None => ImportStep::Requested,
        };
        self.emit(EventKind::Import(step, &wish.key));
        let key = wish.key.unmarked();
        let request = ImportRequest {
            type_name: self.type_name(),
            key: key
                .as_str()
                .map_or(ImportKey::Identity(&key), ImportKey::Id),
        };
        let reply = self.client().import(request).await;
        let placed = |complaint: &Complaint| {
            let said = self.hide_in(complaint.to_diagnostic());
            at_import(hidden(said, wish), self, wish)
        };
        self.run.sift(reply.complaints.iter().map(placed))?;
        let found = self.single(reply.value.unwrap_or_default(), wish)?;
        if step == ImportStep::Requested {
            self.emit(EventKind::Import(ImportStep::Prepared, &wish.key));
        }
        Ok(found)
    }

    /// Old providers add the objects of other types that belong to the one that was asked for.
    fn single(&self, found: Vec<Imported>, wish: &Wish) -> Result<Object, Diagnostic> {
        let found = found.into_iter().filter(|it| !it.object.value.is_null());
        let (mut own, others): (Vec<_>, Vec<_>) =
            found.partition(|it| it.type_name == self.type_name());
        let first = own.pop().ok_or_else(|| absent(self, wish))?;
        if !own.is_empty() {
            let detail = format!("The provider found several objects for {self}.");
            let error = Diagnostic::error("Multiple import states not supported", detail);
            return Err(at_import(error, self, wish));
        }
        if let Some(other) = others.first() {
            let detail = format!(
                "With {self} the provider found related objects, such as a {}. Each needs an \
                 import of its own.",
                other.type_name
            );
            let warning = Diagnostic::warning("Related objects were not imported", detail);
            self.run.report([at_import(warning, self, wish)]);
        }
        Ok(first.object)
    }
}

fn absent(instance: &Instance<'_>, wish: &Wish) -> Diagnostic {
    let detail = format!("The provider finds no such object for {instance}.");
    let error = Diagnostic::error("Cannot import non-existent remote object", detail).hint(
        "Check the id, and the provider's account and region. To create the object instead, \
         leave out the import.",
    );
    at_import(error, instance, wish)
}

fn at_import(mut diagnostic: Diagnostic, instance: &Instance<'_>, wish: &Wish) -> Diagnostic {
    diagnostic.span.clone_from(&wish.span);
    diagnostic.about(&instance.address)
}

/// Providers like to quote an id that they refuse, or any part of it.
fn hidden(mut diagnostic: Diagnostic, wish: &Wish) -> Diagnostic {
    if wish.key.is_sensitive() {
        diagnostic.summary = match diagnostic.is_error() {
            true => "The provider refused an import".into(),
            false => "The provider warned of an import".into(),
        };
        diagnostic.detail = "Its words are not shown, since they may quote the id or identity, \
                             which is sensitive. To see them, put that in nonsensitive()."
            .into();
    }
    diagnostic
}
