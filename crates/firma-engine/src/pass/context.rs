//! What lasts from one pass to the next.

use std::rc::Rc;
use std::sync::Arc;

use firma_config::Config;

use super::settings::Settings;
use crate::eval::Surroundings;
use crate::providers::{Providers, SharedSecrets};

pub(crate) struct Context {
    pub(crate) config: Arc<Config>,
    pub(crate) settings: Settings,
    pub(crate) providers: Providers,
    pub(crate) secrets: SharedSecrets,
    pub(super) surroundings: Rc<Surroundings>,
}

impl Context {
    pub(crate) fn new(config: Arc<Config>, settings: Settings) -> Self {
        Self {
            surroundings: Rc::new(Surroundings {
                config: config.clone(),
                environment: settings.environment.clone(),
                original_dir: settings.original_dir.clone(),
                workspace: settings.workspace.clone(),
                interrupt: settings.interrupt.clone(),
                test: settings.test.clone(),
            }),
            providers: Providers::new(settings.factory.clone(), settings.test.clone()),
            secrets: SharedSecrets::default(),
            config,
            settings,
        }
    }
}
