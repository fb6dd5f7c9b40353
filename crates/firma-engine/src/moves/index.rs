//! Finds the `moved` blocks that bear on an address without asking each: a change from `count` to
//! `for_each` takes as many blocks as there are instances.

use firma_config::Endpoints;
use firma_config::address::{
    AbsResource, ModuleInstance, ModulePath, ModuleStep, ResourceInstance,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Statement;

/// The blocks, by the module that has them.
pub(super) struct Index(FxHashMap<ModulePath, Home>);

/// The blocks of one module. Addresses are as that module writes them.
#[derive(Default)]
struct Home {
    /// The positions of the statements, by their `from`.
    sources: FxHashMap<Source, Vec<usize>>,
    /// The resources of which a `from` or a `to` names a single instance.
    split: FxHashSet<AbsResource>,
}

#[derive(PartialEq, Eq, Hash)]
enum Source {
    Call(ModuleInstance),
    Module(ModuleInstance),
    Resource(AbsResource),
    Instance(ResourceInstance),
}

impl Index {
    pub(super) fn of(statements: &[Statement<'_>]) -> Self {
        let mut homes = FxHashMap::<_, Home>::default();
        for (position, statement) in statements.iter().enumerate() {
            let home = homes.entry(statement.module.clone()).or_default();
            let source = match &statement.block.endpoints {
                Endpoints::Call(from, _) => Source::Call(from.clone()),
                Endpoints::Module(from, _) => Source::Module(from.clone()),
                Endpoints::Resource(from, _) => Source::Resource(from.clone()),
                Endpoints::Instance(from, to) => {
                    home.split.extend([from.abs_resource(), to.abs_resource()]);
                    Source::Instance(from.clone())
                }
            };
            home.sources.entry(source).or_default().push(position);
        }
        Self(homes)
    }

    /// The positions of the statements whose `from` holds `address`, in no order.
    pub(super) fn leading_from(&self, address: &ResourceInstance) -> Vec<usize> {
        let mut positions = Vec::new();
        for (home, resource) in self.homes(address) {
            let sources = sources_of(resource.instance(address.key.clone()));
            positions.extend(
                sources
                    .iter()
                    .filter_map(|it| home.sources.get(it))
                    .flatten(),
            );
        }
        positions
    }

    /// Whether a block says where single instances of the resource of `address` come from or go.
    pub(super) fn names_instance_of(&self, address: &ResourceInstance) -> bool {
        (self.homes(address)).any(|(home, resource)| home.split.contains(&resource))
    }

    /// Each module on the way to `address` that has blocks, and its name for the resource.
    fn homes(&self, address: &ResourceInstance) -> impl Iterator<Item = (&Home, AbsResource)> {
        let steps = address.module.steps();
        let depths = (0..=steps.len()).filter(|_| !self.0.is_empty());
        depths.filter_map(move |depth| {
            let (above, below) = steps.split_at(depth);
            let path: ModulePath = above.iter().map(|step| step.name.clone()).collect();
            let home = self.0.get(&path)?;
            let (module, resource) = (below.iter().cloned().collect(), address.resource.clone());
            Some((home, AbsResource { module, resource }))
        })
    }
}

/// Every `from` that holds `address`.
fn sources_of(address: ResourceInstance) -> Vec<Source> {
    let (mut sources, mut module) = (Vec::new(), ModuleInstance::root());
    for ModuleStep { name, key } in address.module.steps() {
        sources.push(Source::Call(module.child(name.clone(), None)));
        module = module.child(name.clone(), key.clone());
        sources.push(Source::Module(module.clone()));
    }
    sources.push(Source::Resource(address.abs_resource()));
    sources.push(Source::Instance(address));
    sources
}
