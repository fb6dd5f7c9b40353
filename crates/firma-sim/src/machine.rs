//! The world as a run of firma meets it: providers, recipes, the clock, and the state's place.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::SystemTime;

use firma_backend::{Opened, Place};
use firma_config::Config;
use firma_config::address::ProviderSource;
use firma_converge::recipe::{RecipeFile, Recipes};
use firma_provider::Factory;
use firma_run::{Environment, Machine, Observer, Project, Providers};
use firma_syntax::{Diagnostic, Diagnostics};

use crate::disk::Drive;
use crate::referee::Listener;
use crate::sabotage;
use crate::world::World;

thread_local! {
    /// Shared, so that each pattern is compiled once.
    static RECIPES: Rc<Recipes> = {
        let mut recipes = Recipes::built_in().expect("the built-in recipes are valid");
        let own = RecipeFile::parse("recipes.toml", include_str!("../recipes.toml"));
        recipes.add(own.expect("the simulation's recipes are valid"));
        Rc::new(recipes)
    };
}

pub(crate) struct Simulated(pub(crate) Rc<World>);

/// `config` in this world.
pub(crate) fn project(world: &Rc<World>, config: Arc<Config>) -> Project {
    let machine = Rc::new(Simulated(world.clone()));
    let world = world.clone();
    let place = Place::private(move || {
        let drive = || Box::new(Drive(world.clone()));
        let storage = sabotage::around_storage(&world, drive());
        Opened::new(drive(), storage, "the simulated journal".into())
    });
    Project::new(config, place, Environment::default(), machine)
}

impl Machine for Simulated {
    fn providers(
        &self,
        _: &Config,
        _: Vec<ProviderSource>,
        _: &firma_run::Encryption,
    ) -> Result<Providers, Diagnostics> {
        Ok(Providers {
            factory: sabotage::behind_convergence(&self.0),
            versions: BTreeMap::new(),
        })
    }

    fn recipes(&self) -> Result<Rc<Recipes>, Diagnostic> {
        Ok(RECIPES.with(Rc::clone))
    }

    fn now(&self) -> SystemTime {
        self.0.time_of_day()
    }

    fn seed(&self) -> u64 {
        self.0.dice.number()
    }

    fn around_convergence(&self, converging: Rc<dyn Factory>) -> Rc<dyn Factory> {
        sabotage::around_convergence(&self.0, converging)
    }
}

impl Observer for Simulated {
    fn of_objects(&self) -> Rc<dyn firma_engine::Observer> {
        sabotage::around_observer(&self.0, Rc::new(Listener(self.0.clone())))
    }
}
