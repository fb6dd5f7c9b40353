//! Giving objects other addresses, in their state or in another, as `state mv` does.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use firma_config::address::{
    AbsResource, ConfigResource, ModuleInstance, ResourceInstance, Target,
};

use crate::{ResourceState, State};

/// Why objects cannot move.
#[derive(Debug, thiserror::Error)]
pub enum RelocationError {
    /// Nothing is at the source.
    #[error("the state has nothing at the source")]
    Missing,
    /// The destination is of another kind than the source, which is named.
    #[error("the source is {0}, so the destination must be one too")]
    Kind(&'static str),
    /// The resources differ in type or mode.
    #[error("an object cannot change its type")]
    Type,
    /// Something is at this address already.
    #[error("the state already has {0}")]
    Taken(String),
}

/// A move that has been checked against its states.
pub struct Relocation {
    /// The old and the new address of each module, resource or instance that moves as a whole.
    pub units: Vec<(String, String)>,
    /// The old and the new address of each instance.
    pub instances: Vec<(ResourceInstance, ResourceInstance)>,
}

impl Relocation {
    /// The move from `from` in `source` to `to` in `destination`, which may be the same state.
    pub fn new(
        (source, from): (&State, &Target),
        (destination, to): (&State, &Target),
    ) -> Result<Self, RelocationError> {
        match from {
            Target::Module(from) => match to {
                Target::Module(to) => Self::of_module((source, from), (destination, to)),
                _ => Err(RelocationError::Kind("a module")),
            },
            Target::Resource(from) if source.instance(&from.instance(None)).is_none() => {
                Self::of_resource((source, from), (destination, to))
            }
            Target::Resource(from) => {
                Self::of_instance((source, &from.instance(None)), (destination, to))
            }
            Target::Instance(from) => Self::of_instance((source, from), (destination, to)),
        }
    }

    fn of_instance(
        (source, from): (&State, &ResourceInstance),
        (destination, to): (&State, &Target),
    ) -> Result<Self, RelocationError> {
        source.instance(from).ok_or(RelocationError::Missing)?;
        let to = match to {
            Target::Module(_) => return Err(RelocationError::Kind("a resource instance")),
            Target::Resource(to) => to.instance(None),
            Target::Instance(to) => to.clone(),
        };
        check_type(&from.abs_resource(), &to.abs_resource())?;
        if destination.instance(&to).is_some() {
            return Err(RelocationError::Taken(to.to_string()));
        }
        Ok(Self {
            units: vec![(from.to_string(), to.to_string())],
            instances: vec![(from.clone(), to)],
        })
    }

    fn of_resource(
        (source, from): (&State, &AbsResource),
        (destination, to): (&State, &Target),
    ) -> Result<Self, RelocationError> {
        let resource = source.resources.get(from).ok_or(RelocationError::Missing)?;
        let Target::Resource(to) = to else {
            return Err(RelocationError::Kind("a whole resource"));
        };
        check_type(from, to)?;
        if destination.resources.contains_key(to) {
            return Err(RelocationError::Taken(to.to_string()));
        }
        let keys = resource.instances.keys();
        let pairs = keys.map(|key| (from.instance(key.clone()), to.instance(key.clone())));
        Ok(Self {
            units: vec![(from.to_string(), to.to_string())],
            instances: pairs.collect(),
        })
    }

    fn of_module(
        (source, from): (&State, &ModuleInstance),
        (destination, to): (&State, &ModuleInstance),
    ) -> Result<Self, RelocationError> {
        let occupied: BTreeSet<_> = destination.resources.keys().map(|it| &it.module).collect();
        let (mut modules, mut instances) = (BTreeMap::new(), Vec::new());
        for (old, ..) in source
            .instances()
            .filter(|it| it.0.module.starts_with(from))
        {
            let below = &old.module.steps()[from.steps().len()..];
            let module: ModuleInstance = to.steps().iter().chain(below).cloned().collect();
            if occupied.contains(&module) {
                return Err(RelocationError::Taken(module.to_string()));
            }
            modules.insert(old.module.to_string(), module.to_string());
            instances.push((old.clone(), ResourceInstance { module, ..old }));
        }
        if instances.is_empty() {
            return Err(RelocationError::Missing);
        }
        let units = modules.into_iter().collect();
        Ok(Self { units, instances })
    }

    /// Makes the move within `state`. What depended on a block that has left for good depends on
    /// its successor, and so is still destroyed before it.
    pub fn apply(&self, state: &mut State) {
        let before = state.clone();
        self.remove_from(state);
        self.copy(&before, state);
        let (blocks_before, blocks_after) = (blocks(&before), blocks(state));
        let pairs = self.instances.iter();
        let renamed: BTreeMap<_, _> = pairs
            .map(|(old, new)| (old.config(), new.config()))
            .filter(|(old, new)| !blocks_after.contains(old) && !blocks_before.contains(new))
            .collect();
        for resource in state.resources.values_mut() {
            rename_dependencies(Arc::make_mut(resource), &renamed);
        }
    }

    /// Adds the objects of `source` to `destination`. A resource that is there keeps its provider.
    pub fn copy(&self, source: &State, destination: &mut State) {
        for (old, new) in &self.instances {
            let provider = destination.provider(new).or(source.provider(old)).cloned();
            if let Some((provider, objects)) = provider.zip(source.instance(old)) {
                destination.set_instance(new, &provider, objects.clone());
            }
        }
    }

    /// Takes the objects out of `source`.
    pub fn remove_from(&self, source: &mut State) {
        for (old, _) in &self.instances {
            source.remove_instance(old);
        }
    }
}

fn check_type(from: &AbsResource, to: &AbsResource) -> Result<(), RelocationError> {
    let (from, to) = (&from.resource, &to.resource);
    let is_same = from.mode == to.mode && from.type_name == to.type_name;
    is_same.then_some(()).ok_or(RelocationError::Type)
}

fn blocks(state: &State) -> BTreeSet<ConfigResource> {
    state.resources.keys().map(AbsResource::config).collect()
}

fn rename_dependencies(
    resource: &mut ResourceState,
    renamed: &BTreeMap<ConfigResource, ConfigResource>,
) {
    let instances = resource.instances.values_mut();
    for object in instances.flat_map(|it| it.current.iter_mut().chain(it.deposed.values_mut())) {
        if object
            .dependencies
            .iter()
            .any(|it| renamed.contains_key(it))
        {
            let names = object.dependencies.iter();
            let names = names
                .map(|it| renamed.get(it).unwrap_or(it).clone())
                .collect();
            Arc::make_mut(object).dependencies = names;
        }
    }
}
