//! A configuration's folder, as `init` has set it up.

mod backend;
mod encryption;
mod first_init;
mod projects;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use firma_backend::Record;
use firma_config::address::ProviderSource;
use firma_config::inputs::{self, Argument, Input};
use firma_config::{Disk, Entry, Files, LoadOptions, Loaded, Module, Packages};
use firma_encryption::Encryption;
use firma_environment::Environment;
use firma_install::{Installed, InstalledModules, Locations};
use firma_syntax::{Diagnostic, Diagnostics};

pub use self::backend::MIGRATE_OR_RECONFIGURE;
pub use self::first_init::WITH_OPTIONS;
use crate::machine::{Installation, Machine};
use crate::observer::Observer;
use crate::settings::Settings;
use crate::state::Opener;

/// The installed providers, by canonical name.
pub type Plugins = BTreeMap<ProviderSource, Installed>;

/// A working directory: its files, its modules and providers, and its backend.
pub struct Folder {
    /// Where it is, and the variables.
    pub environment: Environment,
    /// Where things are installed.
    pub locations: Locations,
    /// Its files.
    pub files: Disk,
    /// The value of `path.cwd`.
    pub original_dir: PathBuf,
    /// The program's name, for the messages that wrappers look for.
    pub program: String,
    /// What its projects start with.
    pub settings: Settings,
    /// Gives its installed providers, and its recipes.
    pub machine: Rc<dyn Machine>,
    /// The `-var` and `-var-file` options, for its `encryption` block.
    pub arguments: Vec<Argument>,
    /// By workspace. Each is loaded when it is first needed, and then kept with its keys.
    encryption: RefCell<BTreeMap<Option<String>, Result<Encryption, Diagnostics>>>,
    /// The backend that is taken from the block, where no `init` has recorded one.
    assumed_backend: OnceCell<Record>,
}

impl Folder {
    /// The folder of `environment`, which must be canonical.
    pub fn new(environment: Environment) -> Self {
        Self::with_locations(Locations::new(&environment, environment.folder()))
    }

    /// Like [`Self::new`], where `locations` differ from those that the variables give.
    pub fn with_locations(locations: Locations) -> Self {
        let environment = locations.environment.clone();
        Self {
            files: Disk::new(environment.folder()),
            original_dir: environment.folder().into(),
            program: "firma".into(),
            settings: Settings::default(),
            machine: Rc::new(Installation {
                locations: locations.clone(),
                recipes: OnceCell::new(),
            }),
            arguments: Vec::new(),
            encryption: RefCell::default(),
            assumed_backend: OnceCell::new(),
            environment,
            locations,
        }
    }

    /// The configuration that starts at `entry`, whose module sources may use `arguments`.
    pub fn load(
        &self,
        entry: Entry<'_>,
        arguments: &[Argument],
        diagnostics: &mut Diagnostics,
    ) -> Option<Loaded> {
        let packages = InstalledModules::below(&self.locations, entry.key());
        self.load_from(&self.files, entry, &packages, arguments, diagnostics)
    }

    /// Like [`Self::load`], reading `files`, with the modules that are not local in `packages`.
    pub fn load_from(
        &self,
        files: &dyn Files,
        entry: Entry<'_>,
        packages: &dyn Packages,
        arguments: &[Argument],
        diagnostics: &mut Diagnostics,
    ) -> Option<Loaded> {
        let workspace = diagnostics.take(self.workspace())?;
        let load_options = LoadOptions {
            workspace: Some(&workspace),
            packages: Some(packages),
            entry,
            ..self.load_options(arguments)
        };
        firma_config::load(files, &load_options, diagnostics)
    }

    fn load_options<'a>(&'a self, arguments: &'a [Argument]) -> LoadOptions<'a> {
        LoadOptions {
            environment: self.environment.clone(),
            arguments,
            original_dir: self.original_dir.clone(),
            ..LoadOptions::default()
        }
    }

    /// The values for the variables of `root`, from the environment, the files and `arguments`.
    pub fn inputs(
        &self,
        root: &Module,
        arguments: &[Argument],
        diagnostics: &mut Diagnostics,
    ) -> BTreeMap<Arc<str>, Input> {
        let sources = inputs::Sources {
            files: &self.files,
            environment: &self.environment,
            arguments,
        };
        sources.collect(root, diagnostics)
    }

    /// For a caller that only reads states.
    pub fn reader(&self, observer: Rc<dyn Observer>) -> Opener {
        Opener {
            environment: self.environment.clone(),
            machine: self.machine.clone(),
            observer,
            interrupts: self.settings.interrupts.clone(),
            pin: None,
            cipher: self.encryption().state,
        }
    }

    /// For a caller that writes a state, and needs no configuration. It keeps to the
    /// `required_version` of the whole, or of the root module if the whole does not load.
    pub fn writer(&self, observer: Rc<dyn Observer>) -> Result<Opener, Diagnostic> {
        // Its mistakes are not this caller's to report.
        let whole = self.load(Entry::Root, &[], &mut Diagnostics::new());
        let of_root = || {
            Some(
                firma_config::load_settings(&self.files)
                    .ok()?
                    .required_version,
            )
        };
        let pin = whole.map(|it| it.config.required_version());
        self.reader(observer).pinned(pin.or_else(of_root))
    }
}
