//! What an engine is handed.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::rc::Rc;

use firma_config::address::ProviderSource;
use firma_converge::ownership::Ownership;
use firma_converge::recipe::{Habits, Recipes};
use firma_environment::Environment;
use firma_journal::Journal;
use firma_provider::Factory;
use firma_provisioner::Runner;

use crate::events::Observer;
use crate::providers::TestHooks;
use crate::schedule::Interrupt;

/// All that an engine is handed, besides its configuration.
#[derive(Clone)]
pub struct Settings {
    /// Starts the providers.
    pub factory: Rc<dyn Factory>,
    /// Hears what the engine does.
    pub observer: Rc<dyn Observer>,
    /// The means to run provisioners. Without them, a provisioner fails.
    pub provisioners: Option<Rc<dyn Runner>>,
    /// They tell by which attributes objects name each other, which orders some deletions. With
    /// none, as when convergence is off, the built-in ones are read if they are needed.
    pub recipes: Option<Rc<Recipes>>,
    /// Turns on the engine's part of convergence: blocks keep what their siblings declare, and a
    /// final plan may differ from the approved one in ways that are harmless.
    pub ownership: Option<Rc<Ownership>>,
    /// Tells of the values that objects have not kept, and of where providers last went.
    pub journal: Option<Rc<Journal>>,
    /// Whether a change may take several rounds, and is kept from undoing itself.
    pub finishes: bool,
    /// Lets a test take part.
    pub test: Option<Rc<dyn TestHooks>>,
    /// Whether a plan and an apply keep their values, for an inspection.
    pub keeps_values: bool,
    /// The most instances that are worked on at once. With none it is ten, beside those that go by
    /// the lanes of a provider that has a pace.
    pub parallelism: Option<NonZeroUsize>,
    /// Its folder is the root module's, from which file functions read.
    pub environment: Environment,
    /// The value of `path.cwd`.
    pub original_dir: PathBuf,
    /// The value of `terraform.workspace`.
    pub workspace: String,
    /// Once it is raised, no new step starts.
    pub interrupt: Interrupt,
    /// Once it is raised, the providers are asked to cut their calls short, and provisioners are
    /// ended. What the providers answer is recorded as usual. Raise `interrupt` first.
    pub cancel: Interrupt,
}

impl Settings {
    /// The providers of `factory` in the default workspace, and nothing else.
    pub fn new(factory: Rc<dyn Factory>) -> Self {
        Self {
            factory,
            observer: Rc::new(()),
            provisioners: None,
            recipes: None,
            ownership: None,
            journal: None,
            finishes: false,
            test: None,
            keeps_values: false,
            parallelism: None,
            environment: Environment::default(),
            original_dir: PathBuf::new(),
            workspace: "default".into(),
            interrupt: Interrupt::default(),
            cancel: Interrupt::default(),
        }
    }

    /// How a provider names its objects, as far as the recipes tell.
    pub(crate) fn habits(&self, provider: &ProviderSource) -> Habits {
        (self.recipes.as_ref()).map_or_else(Habits::default, |it| it.habits(provider))
    }

    /// Whether the recipes say that a provider reaches no remote system.
    pub(crate) fn is_local(&self, provider: &ProviderSource) -> bool {
        let mut files = self.recipes.iter().flat_map(|it| it.files());
        files.any(|it| it.local && it.covers(provider))
    }
}
