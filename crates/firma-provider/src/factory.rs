//! The factory of real providers: installed plugins, and the built-in one.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use firma_config::address::ProviderSource;
use firma_environment::Environment;
use firma_syntax::{Diagnostic, Diagnostics};

use crate::plugin::{Installed, Plugin, Program};
use crate::{Builtin, DebugLog, Factory, Provider, Running, StateReader};

/// How plugins are run.
#[derive(Clone, Debug)]
pub struct PluginSettings {
    /// The folder in which they run, and the variables that they get.
    pub environment: Environment,
    /// Where schemas are kept between runs, if anywhere. The default is `$XDG_CACHE_HOME/firma`,
    /// or else `~/.cache/firma`.
    pub cache_dir: Option<PathBuf>,
    /// How long a plugin may take to start. The default is a minute.
    pub handshake_limit: Duration,
    /// Gets their lines. By default there is one if the process's logger takes such records.
    pub debug_log: Option<DebugLog>,
}

impl PluginSettings {
    /// The defaults for `environment`.
    pub fn new(environment: Environment) -> Self {
        let folder = |name| {
            let path = Path::new(environment.variable_os(name)?);
            path.is_absolute().then(|| path.to_owned())
        };
        let caches = folder("XDG_CACHE_HOME").or_else(|| Some(folder("HOME")?.join(".cache")));
        Self {
            cache_dir: caches.map(|caches| caches.join("firma")),
            handshake_limit: Duration::from_secs(60),
            debug_log: DebugLog::if_wanted(&environment),
            environment,
        }
    }
}

/// Makes providers from executables, and knows the built-in provider.
///
/// The providers need a tokio runtime with I/O and time. One that is dropped without
/// [`Provider::close`] is killed.
pub struct PluginFactory {
    installed: BTreeMap<ProviderSource, Rc<Installed>>,
    states: Option<Rc<dyn StateReader>>,
    has_stores: Cell<bool>,
    settings: PluginSettings,
}

impl PluginFactory {
    /// A factory for these providers. Each also answers to the other names of its
    /// [canonical](ProviderSource::canonical) source.
    pub fn new(
        executables: impl IntoIterator<Item = (ProviderSource, PathBuf)>,
        settings: &PluginSettings,
    ) -> Self {
        let install = |(source, executable): (ProviderSource, PathBuf)| {
            let program = Program::File(settings.environment.path(executable));
            (
                source.canonical(),
                Rc::new(Installed::new(source, program, settings.clone())),
            )
        };
        Self {
            installed: executables.into_iter().map(install).collect(),
            states: None,
            has_stores: Cell::new(false),
            settings: settings.clone(),
        }
    }

    /// Adds providers that run already, in place of any executable.
    #[must_use]
    pub fn attaching(mut self, all: impl IntoIterator<Item = (ProviderSource, Running)>) -> Self {
        for (source, running) in all {
            let (name, program) = (source.canonical(), Program::Running(running));
            let installed = Installed::new(source, program, self.settings.clone());
            self.installed.insert(name, Rc::new(installed));
        }
        self
    }

    /// Tells the checksums that the providers' packages have just been found to have. A cached
    /// schema then holds for every copy of its package, on any machine.
    #[must_use]
    pub fn verified(
        mut self,
        checksums: impl IntoIterator<Item = (ProviderSource, String)>,
    ) -> Self {
        for (source, checksum) in checksums {
            let installed = self.installed.get_mut(&source.canonical());
            if let Some(installed) = installed.and_then(Rc::get_mut) {
                installed.checksum = Some(checksum);
            }
        }
        self
    }

    /// Gives `terraform_remote_state` its way to other states.
    #[must_use]
    pub fn reading_states(mut self, states: Rc<dyn StateReader>) -> Self {
        self.states = Some(states);
        self
    }
}

#[async_trait(?Send)]
impl Factory for PluginFactory {
    fn debug_log(&self) -> Option<&DebugLog> {
        self.settings.debug_log.as_ref()
    }

    fn offer_stores(&self) {
        self.has_stores.set(true);
    }

    async fn start(&self, source: &ProviderSource) -> Result<Rc<dyn Provider>, Diagnostics> {
        if *source == ProviderSource::builtin() {
            let builtin = Builtin::with_stores(self.has_stores.get());
            return Ok(Rc::new(builtin.reading(self.states.clone())));
        }
        let installed = self.installed.get(&source.canonical()).ok_or_else(|| {
            Diagnostic::error(
                "Missing required provider",
                format!("Provider {source} is not installed in this directory."),
            )
            .hint("Run \"firma init\" to install it.")
        })?;
        Ok(Rc::new(Plugin::new(installed.clone())))
    }
}
