//! Gives stored objects the addresses that `moved` blocks, or a new or dropped `count`, imply.

mod index;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use firma_config::address::{
    AbsResource, ConfigResource, InstanceKey, Mode, ModuleInstance, ModulePath, ModuleStep,
    ResourceInstance,
};
use firma_config::{Config, Endpoints, Moved, Repetition};
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};
use rustc_hash::FxHashSet;

use index::Index;

/// The `moved` blocks of a whole configuration.
pub(crate) struct Moves<'a> {
    config: &'a Config,
    /// Of those that fit an address, the first counts.
    statements: Vec<Statement<'a>>,
    index: Index,
}

/// A `moved` block, which counts in every instance of its module.
struct Statement<'a> {
    module: &'a ModulePath,
    block: &'a Moved,
}

impl<'a> Moves<'a> {
    pub(crate) fn new(config: &'a Config) -> Result<Self, Diagnostics> {
        let mut statements = Vec::new();
        for config in config.modules() {
            let (module, blocks) = (&config.path, &config.module.moved);
            statements.extend(blocks.iter().map(|block| Statement { module, block }));
        }
        let errors = contradictions(&statements);
        // What is taken out of a module, or of a resource, does not go along when that one moves.
        statements.sort_by_key(|it| Reverse(it.narrowness()));
        let index = Index::of(&statements);
        errors.into_result(Self {
            config,
            statements,
            index,
        })
    }

    /// Whether no `moved` block is there to follow.
    pub(crate) fn is_empty(&self) -> bool {
        self.statements.is_empty()
    }

    /// Fails if a block moves objects away from `address`, which the configuration still declares.
    pub(crate) fn check_declared(&self, address: &ResourceInstance) -> Result<(), Diagnostic> {
        let Some(position) = self.index.leading_from(address).into_iter().min() else {
            return Ok(());
        };
        let statement = &self.statements[position];
        let (from, _) = statement.spelled();
        let detail = format!("This block moves objects away from {from}, which is still declared.");
        let error = Diagnostic::error("Moved object still exists", detail);
        Err(error
            .at(&statement.block.span)
            .hint("Rename that block too, or remove this one."))
    }

    /// Where the object that is stored at `address` belongs now.
    pub(crate) fn destination(&self, address: &ResourceInstance) -> ResourceInstance {
        self.route(address).1
    }

    /// How many blocks move the object that is stored at `address`, and where it ends up.
    fn route(&self, address: &ResourceInstance) -> (usize, ResourceInstance) {
        let mut address = address.clone();
        // Each statement is used at most once, so that a ring of them ends.
        let mut used = FxHashSet::default();
        while let Some((position, next)) = self.hop(&address, &used) {
            used.insert(position);
            address = next;
        }
        (used.len(), self.implied(self.switched(address)))
    }

    /// The first statement that moves `address` and is not among the `used`, and where it leads.
    fn hop(
        &self,
        address: &ResourceInstance,
        used: &FxHashSet<usize>,
    ) -> Option<(usize, ResourceInstance)> {
        let fitting = self.index.leading_from(address).into_iter();
        let position = fitting.filter(|it| !used.contains(it)).min()?;
        Some((position, self.statements[position].destination(address)?))
    }

    /// A module call whose `count` has given way to `enabled` keeps the objects of `[0]`.
    fn switched(&self, address: ResourceInstance) -> ResourceInstance {
        let mut config = Some(self.config);
        let steps = address.module.steps().iter().cloned().map(|mut step| {
            config = config.and_then(|it| it.children.get(&step.name));
            let repetition = config.and_then(|it| Some(&it.call.as_ref()?.repetition));
            if let (Some(Repetition::Enabled(_)), Some(InstanceKey::Int(0))) =
                (repetition, &step.key)
            {
                step.key = None;
            }
            step
        });
        let module = steps.collect();
        ResourceInstance { module, ..address }
    }

    /// Adding `count` to a block keeps its object as `[0]`, and removing it does the reverse.
    fn implied(&self, address: ResourceInstance) -> ResourceInstance {
        if !matches!(address.key, None | Some(InstanceKey::Int(0)))
            || self.index.names_instance_of(&address)
        {
            return address;
        }
        let placed = self.config.resource(&address.config());
        let key = match placed.map(|placed| &placed.block.repetition) {
            Some(Repetition::Count(_)) => Some(InstanceKey::Int(0)),
            Some(Repetition::Single | Repetition::Enabled(_)) => None,
            Some(Repetition::ForEach(_)) | None => return address,
        };
        ResourceInstance { key, ..address }
    }

    /// Moves the objects of `state`, and returns the old address of each new one.
    pub(crate) fn apply(
        &self,
        state: &mut State,
        warnings: &mut Diagnostics,
    ) -> BTreeMap<ResourceInstance, ResourceInstance> {
        let wishes = state.instances().filter_map(|(from, ..)| {
            let (hops, to) = self.route(&from);
            (to != from).then_some((hops, from, to))
        });
        // Of two objects on one chain of moves, the one that is further along stays in front.
        let mut wishes: Vec<_> = wishes.collect();
        wishes.sort_by_key(|(hops, ..)| *hops);
        let mut origins = BTreeMap::new();
        for (_, from, to) in wishes {
            if state.move_instance(&from, &to) {
                origins.insert(to, from);
            } else if from.resource.mode == Mode::Managed {
                let detail = format!(
                    "{from} cannot move to {to}, where the state already has an object. \
                     It stays where it is, and so will be destroyed."
                );
                warnings.push(Diagnostic::warning(
                    "Unresolved resource instance address changes",
                    detail,
                ));
            }
        }
        if !self.statements.is_empty() {
            self.redirect_dependencies(state);
        }
        origins
    }

    /// Stored dependencies, with the blocks that they have moved to. They order the deletions.
    pub(crate) fn follow(&self, dependencies: &[ConfigResource]) -> Arc<[ConfigResource]> {
        let destination = |block: &ConfigResource| {
            let address = ResourceInstance {
                module: block.module.unkeyed(),
                resource: block.resource.clone(),
                key: None,
            };
            self.destination(&address).config()
        };
        let mut followed = dependencies.to_vec();
        let moved = dependencies.iter().map(destination);
        followed.extend(moved.filter(|it| !dependencies.contains(it)));
        followed.into()
    }

    fn redirect_dependencies(&self, state: &mut State) {
        let mut followed = BTreeMap::new();
        let resources = state.resources.values_mut().map(Arc::make_mut);
        for instance in resources.flat_map(|it| it.instances.values_mut()) {
            for object in instance
                .current
                .iter_mut()
                .chain(instance.deposed.values_mut())
            {
                let list = (followed.entry(object.dependencies.clone()))
                    .or_insert_with_key(|stored| self.follow(stored));
                if list.len() > object.dependencies.len() {
                    Arc::make_mut(object).dependencies = list.clone();
                }
            }
        }
    }
}

impl Statement<'_> {
    /// Greater than that of any block whose `from` holds this one's.
    fn narrowness(&self) -> (usize, u8) {
        let (module, kind) = match &self.block.endpoints {
            Endpoints::Call(from, _) => (from, 0),
            Endpoints::Module(from, _) => (from, 1),
            Endpoints::Resource(from, _) => (&from.module, 2),
            Endpoints::Instance(from, _) => (&from.module, 3),
        };
        (self.module.names().len() + module.steps().len(), kind)
    }

    /// Its `from` and its `to`, as the root module would write them.
    fn spelled(&self) -> (String, String) {
        let (from, to): (&dyn Display, &dyn Display) = match &self.block.endpoints {
            Endpoints::Call(from, to) | Endpoints::Module(from, to) => (from, to),
            Endpoints::Resource(from, to) => (from, to),
            Endpoints::Instance(from, to) => (from, to),
        };
        let calls = self.module.names().iter();
        let home: String = calls.map(|name| format!("module.{name}.")).collect();
        (format!("{home}{from}"), format!("{home}{to}"))
    }

    /// The module instance that has this block, and the calls from there down to `module`.
    fn split<'m>(
        &self,
        module: &'m ModuleInstance,
    ) -> Option<(&'m [ModuleStep], &'m [ModuleStep])> {
        let (home, below) = module.steps().split_at_checked(self.module.names().len())?;
        let is_home = home.iter().map(|step| &step.name).eq(self.module.names());
        is_home.then_some((home, below))
    }

    fn destination(&self, address: &ResourceInstance) -> Option<ResourceInstance> {
        let (home, below) = self.split(&address.module)?;
        let mut moved = address.clone();
        let steps = match &self.block.endpoints {
            Endpoints::Call(from, to) => {
                let (call, leading) = from.steps().split_last()?;
                let (step, rest) = below.strip_prefix(leading)?.split_first()?;
                let mut steps = to.steps().to_vec();
                steps.last_mut().filter(|_| step.name == call.name)?.key = step.key.clone();
                [&steps, rest].concat()
            }
            Endpoints::Module(from, to) => [to.steps(), below.strip_prefix(from.steps())?].concat(),
            Endpoints::Resource(from, to) if is_at(from, below, address) => {
                moved.resource = to.resource.clone();
                to.module.steps().to_vec()
            }
            Endpoints::Instance(from, to)
                if from.key == address.key && is_at(&from.abs_resource(), below, address) =>
            {
                (moved.resource, moved.key) = (to.resource.clone(), to.key.clone());
                to.module.steps().to_vec()
            }
            Endpoints::Resource(..) | Endpoints::Instance(..) => return None,
        };
        moved.module = home.iter().cloned().chain(steps).collect();
        Some(moved)
    }
}

fn is_at(end: &AbsResource, below: &[ModuleStep], address: &ResourceInstance) -> bool {
    end.resource == address.resource && end.module.steps() == below
}

fn leads_back(destinations: &BTreeMap<String, String>, start: &String) -> bool {
    let chain = std::iter::successors(destinations.get(start), |it| destinations.get(*it));
    chain.take(destinations.len()).any(|it| it == start)
}

/// The blocks that cannot be followed.
fn contradictions(statements: &[Statement<'_>]) -> Diagnostics {
    let (mut destinations, mut sources) = (BTreeMap::new(), BTreeMap::new());
    let complaints = statements.iter().filter_map(|statement| {
        let (from, to) = statement.spelled();
        let ambiguous = |detail| Diagnostic::error("Ambiguous move statements", detail);
        let error = if from == to {
            Diagnostic::error(
                "Redundant move statement",
                format!("{from} is moved to itself."),
            )
        } else if let Some(other) = destinations
            .insert(from.clone(), to.clone())
            .filter(|it| *it != to)
        {
            ambiguous(format!("{from} is moved both to {other} and to {to}."))
        } else if leads_back(&destinations, &from) {
            let detail = format!("A chain of moved blocks leads from {from} back to itself.");
            Diagnostic::error("Cyclic dependency in move statements", detail)
                .hint("To undo a move, remove its block and add the reverse one.")
        } else {
            let other = sources
                .insert(to.clone(), from.clone())
                .filter(|it| *it != from)?;
            ambiguous(format!("Both {other} and {from} are moved to {to}."))
        };
        Some(error.at(&statement.block.span))
    });
    complaints.collect()
}
