//! What a run takes from the machine that it is on: providers, recipes, the time and chance.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::env::split_paths;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::SystemTime;

use firma_backend::RemoteOutputs;
use firma_config::address::ProviderSource;
use firma_config::{Config, Version};
use firma_converge::recipe::{RecipeError, Recipes};
use firma_encryption::Encryption;
use firma_install::{Locations, Requirements};
use firma_provider::{Factory, PluginFactory, PluginSettings, running_providers};
use firma_syntax::{Diagnostic, Diagnostics};

/// A [`Folder`](crate::Folder) has the real one, and the simulation has its own.
pub trait Machine {
    /// The providers that the configuration and the `stored` objects need. The built-in one reads
    /// other states by `encryption`.
    fn providers(
        &self,
        config: &Config,
        stored: Vec<ProviderSource>,
        encryption: &Encryption,
    ) -> Result<Providers, Diagnostics>;

    /// The versions and checksums that are locked, for a saved plan to carry.
    fn pins(&self) -> Result<Option<String>, Diagnostics> {
        Ok(None)
    }

    /// What is known of single resource types.
    fn recipes(&self) -> Result<Rc<Recipes>, Diagnostic>;

    /// The time of day.
    fn now(&self) -> SystemTime {
        SystemTime::now()
    }

    /// Decides the jitter of waits.
    fn seed(&self) -> u64 {
        RandomState::new().hash_one(())
    }

    /// What the engine calls, given the providers with convergence before them.
    fn around_convergence(&self, converging: Rc<dyn Factory>) -> Rc<dyn Factory> {
        converging
    }
}

/// The providers of a run, none of which has started.
pub struct Providers {
    /// Starts them.
    pub factory: Rc<dyn Factory>,
    /// Their versions, by canonical name.
    pub versions: BTreeMap<ProviderSource, Version>,
}

/// What `init` has installed for a folder, and the user's recipes.
pub(crate) struct Installation {
    pub(crate) locations: Locations,
    pub(crate) recipes: OnceCell<Result<Rc<Recipes>, Diagnostic>>,
}

impl Machine for Installation {
    fn providers(
        &self,
        config: &Config,
        stored: Vec<ProviderSource>,
        encryption: &Encryption,
    ) -> Result<Providers, Diagnostics> {
        let requirements = Requirements::new(config.provider_requirements(), stored);
        let plugins = firma_install::installed_providers(&self.locations, &requirements)?;
        let programs = (plugins.iter()).map(|(source, it)| (source.clone(), it.executable.clone()));
        let checksums = (plugins.iter())
            .filter_map(|(source, it)| Some((source.clone(), it.checksum.clone()?)));
        let settings = PluginSettings {
            cache_dir: self.locations.cache_dir.clone(),
            ..PluginSettings::new(self.locations.environment.clone())
        };
        let factory = PluginFactory::new(programs, &settings).verified(checksums);
        let mut running = running_providers(&self.locations.environment)?;
        running.retain(|source, _| requirements.contains(source));
        // Like a build in `dev_overrides`, a provider that runs already is no release.
        let unreleased = running.keys().map(|it| (it.clone(), Version::default()));
        let released = plugins.into_iter().map(|(source, it)| (source, it.version));
        let versions = released.chain(unreleased).collect();
        let outputs = Rc::new(RemoteOutputs(self.locations.clone(), encryption.clone()));
        Ok(Providers {
            factory: Rc::new(factory.attaching(running).reading_states(outputs)),
            versions,
        })
    }

    fn pins(&self) -> Result<Option<String>, Diagnostics> {
        firma_install::pins_as_text(&self.locations).map(Some)
    }

    fn recipes(&self) -> Result<Rc<Recipes>, Diagnostic> {
        let invalid = |error: RecipeError| Diagnostic::error("Invalid recipe", error.to_string());
        let read = || self.read_recipes().map(Rc::new).map_err(invalid);
        self.recipes.get_or_init(read).clone()
    }
}

impl Installation {
    fn read_recipes(&self) -> Result<Recipes, RecipeError> {
        let (mut recipes, environment) = (Recipes::built_in()?, &self.locations.environment);
        let local =
            Some(PathBuf::from(".firma/recipes")).filter(|it| environment.path(it).exists());
        let listed = split_paths(environment.raw("FIRMA_RECIPES").unwrap_or_default());
        let listed = listed.filter(|path| !path.as_os_str().is_empty());
        for path in local.into_iter().chain(listed) {
            recipes.add_files(environment.folder(), &path)?;
        }
        Ok(recipes)
    }
}
