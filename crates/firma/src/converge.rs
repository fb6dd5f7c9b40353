//! Puts convergence between the engine and the providers, unless it is turned off.

use std::env;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::SystemTime;

use firma_config::Config;
use firma_config::address::{ProviderConfig, ResourceInstance};
use firma_converge::ownership::Ownership;
use firma_converge::recipe::{RecipeError, Recipes};
use firma_converge::{Convergence, Settings, ways_out};
use firma_engine::{Engine, Observer};
use firma_keeper::Keeper;
use firma_provider::Factory;
use firma_syntax::{Diagnostic, Diagnostics};

use crate::context::{Context, Plugins};

/// What an engine runs on.
pub(crate) struct Providers {
    factory: Rc<dyn Factory>,
    /// There is one exactly when convergence is on.
    pub(crate) ownership: Option<Ownership>,
}

impl From<Rc<dyn Factory>> for Providers {
    fn from(factory: Rc<dyn Factory>) -> Self {
        let ownership = None;
        Self { factory, ownership }
    }
}

impl Providers {
    /// An engine on these, which can run provisioners.
    pub(crate) fn engine(
        self,
        config: Arc<Config>,
        observer: Rc<dyn Observer>,
        settings: firma_engine::Settings,
    ) -> Engine {
        let engine = Engine::new(config, self.factory, observer, settings)
            .provisioning(Rc::new(firma_provisioner::System));
        match self.ownership {
            Some(ownership) => engine.converging(ownership),
            None => engine,
        }
    }
}

/// The providers, as the engine is to see them.
pub(crate) fn factory(
    context: &Context,
    keeper: &Keeper,
    plugins: &Plugins,
) -> Result<Providers, Diagnostics> {
    let factory = context.factory(plugins);
    if !context.convergence.is_on() {
        return check_nothing_is_in_doubt(keeper).map(|()| factory.into());
    }
    let recipes = recipes()?;
    let versions = plugins
        .iter()
        .map(|(source, it)| (source.clone(), it.version.clone()));
    let settings = Settings {
        timeout: context.convergence.timeout,
        seed: RandomState::new().hash_one(()),
        now: SystemTime::now(),
        versions: versions.collect(),
    };
    let convergence = Convergence::new(factory, keeper.journal().clone(), recipes, settings);
    Ok(Providers {
        ownership: Some(convergence.ownership()),
        factory: Rc::new(convergence),
    })
}

/// The instances with a write whose outcome an earlier run did not learn.
pub(crate) fn unsettled(
    context: &Context,
    keeper: &Keeper,
    engine: &Engine,
) -> Vec<(ResourceInstance, ProviderConfig)> {
    if !context.convergence.is_on() {
        return Vec::new();
    }
    keeper.to_look_for(engine)
}

/// Without convergence nothing would look for such an object, and it would be created again.
fn check_nothing_is_in_doubt(keeper: &Keeper) -> Result<(), Diagnostics> {
    let intents = keeper
        .journal()
        .unsettled()
        .into_iter()
        .map(|(_, intent)| intent);
    let creates = intents.filter(|intent| intent.bars_create() && intent.values.is_some());
    let errors = creates.map(|intent| {
        Diagnostic::error(
            format!("The create of {} is in doubt", intent.address),
            format!(
                "Run without -converge=off, so that firma looks for the object, or settle it \
                 yourself:\n{}",
                ways_out(&intent.address)
            ),
        )
    });
    errors.collect::<Diagnostics>().into_result(())
}

/// The built-in recipes, and the user's.
pub(crate) fn recipes() -> Result<Recipes, Diagnostic> {
    read_recipes().map_err(|error| Diagnostic::error("Invalid recipe", error.to_string()))
}

fn read_recipes() -> Result<Recipes, RecipeError> {
    let mut recipes = Recipes::built_in()?;
    let local = Some(PathBuf::from(".firma/recipes")).filter(|folder| folder.exists());
    let listed = env::var_os("FIRMA_RECIPES").unwrap_or_default();
    let listed = env::split_paths(&listed).filter(|path| !path.as_os_str().is_empty());
    local
        .into_iter()
        .chain(listed)
        .try_for_each(|path| recipes.add_path(&path))?;
    Ok(recipes)
}
