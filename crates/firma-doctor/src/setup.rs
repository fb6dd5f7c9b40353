//! What `init` would set up, done in a [`Shadow`]: modules, the state to read, and providers.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::Arc;

use firma_backend::{Place, Purpose, Record, Settings};
use firma_config::address::ProviderSource;
use firma_config::inputs::Input;
use firma_config::{Config, Entry, Files, Packages};
use firma_install::{Event, Locations, Options, Requirements};
use firma_run::{Folder, OpenState, Plugins};
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};

use crate::examination::Examination;
use crate::report::count;
use crate::shadow::{self, Shadow};

pub(crate) const LOCK_FILE: &str = ".terraform.lock.hcl";
/// From `providers` down to a version: only the packages themselves stay links.
const PROVIDER_LEVELS: usize = 5;

/// A folder that is ready to be examined.
pub(crate) struct Subject<'a> {
    pub(crate) folder: &'a Folder,
    pub(crate) config: Arc<Config>,
    pub(crate) inputs: BTreeMap<Arc<str>, Input>,
    /// There is none if it could not be read.
    pub(crate) state: Option<State>,
    /// The same with its journal, until a run takes it.
    pub(crate) open: Option<(Place, OpenState)>,
    pub(crate) plugins: Plugins,
}

pub(crate) fn uncopied(error: io::Error) -> Diagnostic {
    let detail = format!("firma doctor works on a copy of the folder, but {error}.");
    Diagnostic::error("Failed to copy the folder", detail)
}

/// The stand-in of the `real` folder. If it `copies`, the installed modules can be written to.
pub(crate) fn stand_in(real: &Folder, shadow: &Shadow, copies: bool) -> io::Result<Folder> {
    let here = &real.locations.working_dir;
    let working_dir = shadow.open(here)?;
    for name in [LOCK_FILE, firma_install::OWN_LOCK_FILE] {
        shadow.copy_file(&here.join(name))?;
    }
    let data_dir = match real.locations.data_dir.canonicalize() {
        Ok(data_dir) => {
            shadow.open_down(&data_dir.join("providers"), PROVIDER_LEVELS)?;
            let modules = data_dir.join("modules");
            shadow.open_down(&modules, 1)?;
            if copies && modules.is_dir() {
                shadow.copy_tree(&modules, &data_dir)?;
            }
            redirect_modules(shadow, &modules.join("modules.json"))?;
            shadow.copy_file(&data_dir.join("environment"))?;
            shadow.open(&data_dir)?
        }
        Err(_) => {
            let data_dir = working_dir.join(".terraform");
            shadow::remove(&data_dir).map(|()| data_dir)?
        }
    };
    let environment = real.environment.clone().in_folder(&working_dir);
    let locations = Locations {
        environment,
        working_dir,
        data_dir,
        ..real.locations.clone()
    };
    let mut folder = Folder::with_locations(locations);
    folder.original_dir = shadow.of(&real.original_dir);
    folder.program.clone_from(&real.program);
    folder.arguments.clone_from(&real.arguments);
    folder.settings = real.settings.clone();
    Ok(folder)
}

/// Has the list of installed modules lead into the shadow, where it has absolute paths.
fn redirect_modules(shadow: &Shadow, manifest: &Path) -> io::Result<()> {
    shadow.copy_file(manifest)?;
    // One that cannot be read counts as empty.
    let text = fs::read(manifest).unwrap_or_default();
    let mut document: serde_json::Value = serde_json::from_slice(&text).unwrap_or_default();
    let Some(modules) = document.get_mut("Modules").and_then(|it| it.as_array_mut()) else {
        return Ok(());
    };
    for dir in modules.iter_mut().filter_map(|it| it.get_mut("Dir")) {
        if let Some(real) = dir.as_str().filter(|it| it.starts_with('/')) {
            *dir = shadow.of(Path::new(real)).to_string_lossy().into();
        }
    }
    shadow::remove(&shadow.of(manifest))?;
    fs::write(shadow.of(manifest), document.to_string())
}

/// The files of the configuration. Each module's folder becomes the shadow's own before it is
/// read, since `path.module` would otherwise follow a link out to the real one.
struct Modules<'a> {
    shadow: &'a Shadow,
    folder: &'a Folder,
    /// Whether to copy what is in the folders, where some data sources write.
    copies: bool,
}

impl Modules<'_> {
    fn adopt(&self, dir: &str) -> io::Result<()> {
        let (shadow, locations) = (self.shadow, &self.folder.locations);
        let path = locations.working_dir.join(dir);
        let found = path.canonicalize()?;
        // What is installed has been copied, or has just been downloaded.
        if found.starts_with(locations.data_dir.join("modules")) {
            return Ok(());
        }
        let real = shadow.real(found);
        match self.copies {
            true => shadow.copy_tree(&real, &shadow.real(locations.data_dir.clone()))?,
            false => drop(shadow.open(&real)?),
        }
        // A module with an absolute source is installed as a link.
        let modules = locations.data_dir.join("modules");
        let package = path.ancestors().find(|it| it.parent() == Some(&modules));
        if let Some(link) = package.filter(|it| it.is_symlink()) {
            let target = shadow.of(&shadow.real(link.canonicalize()?));
            fs::remove_file(link)?;
            symlink(target, link)?;
        }
        Ok(())
    }
}

impl Files for Modules<'_> {
    fn list(&self, dir: &str) -> io::Result<Vec<String>> {
        self.adopt(dir)?;
        self.folder.files.list(dir)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.folder.files.read(path)
    }

    fn resolve(&self, dir: &str) -> io::Result<String> {
        self.adopt(dir)?;
        self.folder.files.resolve(dir)
    }
}

impl Examination<'_> {
    pub(crate) async fn set_up<'a>(
        &self,
        shadow: &Shadow,
        folder: &'a Folder,
        diagnostics: &mut Diagnostics,
    ) -> Option<Subject<'a>> {
        let config = self.modules(shadow, folder, diagnostics)?;
        let inputs = folder.inputs(&config.module, self.arguments, diagnostics);
        let open = self.state(folder, &config, diagnostics).await?;
        let stored = open.as_ref().map(|(_, it)| it);
        Some(Subject {
            folder,
            plugins: self.providers(folder, &config, stored, diagnostics)?,
            config: Arc::new(config),
            inputs,
            state: stored.map(OpenState::state),
            open,
        })
    }

    /// Tells of downloads alone: all else would speak of files that the user never gets.
    fn tell(&self, event: Event) {
        if let Event::Transfer(..) | Event::Downloading { .. } = event {
            self.reporter.download(event);
        }
    }

    fn modules(
        &self,
        shadow: &Shadow,
        folder: &Folder,
        diagnostics: &mut Diagnostics,
    ) -> Option<Config> {
        let files = Modules {
            shadow,
            folder,
            copies: self.plans,
        };
        let load = &|packages: &dyn Packages, diagnostics: &mut Diagnostics| {
            folder.load_from(&files, Entry::Root, packages, self.arguments, diagnostics)
        };
        let (locations, observer) = (&folder.locations, &mut |event| self.tell(event));
        let loaded =
            firma_install::install_modules(locations, load, "", false, observer, diagnostics)?;
        if loaded.config.module.files.is_empty() {
            let error = Diagnostic::error("No configuration files", "This folder has no .tf file.");
            diagnostics.push(error.hint("Change to the configuration's folder."));
            return None;
        }
        Some(loaded.config)
    }

    /// The state, or nothing if only the user's credentials or options are lacking to read it.
    async fn state(
        &self,
        folder: &Folder,
        config: &Config,
        diagnostics: &mut Diagnostics,
    ) -> Option<Option<(Place, OpenState)>> {
        let block = folder.configured_backend(&config.module, self.arguments);
        let block = diagnostics.take(block)?;
        let settings = diagnostics.take(self.settings(folder, block))?;
        let place = settings.and_then(|it| folder.connect(&it.creating_nothing()));
        let place = place.and_then(|it| folder.select_named_workspace(&it).map(|()| it));
        let workspace = diagnostics.take(folder.workspace())?;
        let place = place.and_then(|it| it.place(&workspace));
        let is_local = place.as_ref().is_ok_and(|it| it.file().is_some());
        match self.read(folder, place, &workspace).await {
            Ok(open) => {
                let admitted = open.0.admit(Purpose::Run).await;
                diagnostics.take(admitted).map(|()| Some(open))
            }
            Err(error) if is_local || self.plans => diagnostics.take(Err(error)),
            Err(error) => {
                let mut warning = Diagnostic::warning("The state was not read", &error.detail);
                warning.hint.clone_from(&error.hint);
                diagnostics.push(warning);
                Some(None)
            }
        }
    }

    /// The backend that a plan would use. The inner error says why that cannot be told.
    fn settings(
        &self,
        folder: &Folder,
        block: Option<Settings>,
    ) -> Result<Result<Settings, Diagnostic>, Diagnostics> {
        let untold = |detail: String| {
            let error = Diagnostic::error("Cannot tell which state is meant", detail);
            Ok(Err(error.hint(
                "Pass the -backend-config options of your init, or run init first.",
            )))
        };
        let record = Record::read(&folder.locations.data_dir)?;
        let record = record.filter(|_| self.backend_config.is_empty());
        let mut settings = match (block, record) {
            (None, None) => return Ok(Ok(Settings::default())),
            (Some(block), Some(record)) if record.stands_for(&block) => {
                return Ok(Ok(record.settings));
            }
            (_, Some(_)) => return untold("The backend has changed since the last init.".into()),
            (Some(block), None) => block,
        };
        folder.add_to_backend(&mut settings, self.backend_config)?;
        match settings.missing().first() {
            Some(name) => untold(format!(
                "The backend {:?} needs {name:?}.",
                settings.type_name()
            )),
            None => Ok(Ok(settings)),
        }
    }

    async fn read(
        &self,
        folder: &Folder,
        place: Result<Place, Diagnostic>,
        workspace: &str,
    ) -> Result<(Place, OpenState), Diagnostic> {
        let (place, reader) = (place?, folder.reader(self.observer.clone()));
        let reading = reader.observe(&place, None);
        let open = folder.settings.interrupts.unless_raised(reading).await??;
        let instances = count(open.state().instances().count(), "instance");
        let line = format!("{place}, of the workspace {workspace:?}: {instances}");
        if open.is_in_use() || !open.unsettled().is_empty() {
            (self.reporter).caveat("Some writes are under way or in doubt: see \"firma journal\".");
        }
        self.reporter.section("State", &[line]);
        Ok((place, open))
    }

    /// Installs the providers, and lists them.
    fn providers(
        &self,
        folder: &Folder,
        config: &Config,
        open: Option<&OpenState>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Plugins> {
        let locations = &folder.locations;
        let stored = open.map(OpenState::providers).unwrap_or_default();
        let requirements = Requirements::new(config.provider_requirements(), stored);
        let locked = diagnostics.take(firma_install::locked_providers(locations))?;
        let mut unlocked =
            diagnostics.take(firma_install::unlocked_builds(locations, &requirements))?;
        let observer = &mut |event| self.tell(event);
        firma_install::install_providers(
            locations,
            &requirements,
            &Options::default(),
            observer,
            diagnostics,
        );
        if diagnostics.has_errors() {
            return None;
        }
        let plugins =
            diagnostics.take(firma_install::installed_providers(locations, &requirements))?;
        let after = diagnostics.take(firma_install::locked_providers(locations))?;
        let is_locked = |name: &ProviderSource| locked.keys().any(|it| it.canonical() == *name);
        // A mirror, too, may have another build than the locked one.
        let added = after.keys().filter(|it| !locked.contains_key(it));
        unlocked.extend(added.map(ProviderSource::canonical).filter(is_locked));
        let lines = plugins.iter().map(|(source, installed)| {
            let standing = match is_locked(source) {
                true if unlocked.contains(source) => {
                    "locked, but only for the other registry's build"
                }
                true => "locked",
                false => "not locked",
            };
            format!("{} {} ({standing})", source.short(), installed.version)
        });
        self.reporter
            .section("Providers", &lines.collect::<Vec<_>>());
        if !unlocked.is_empty() {
            self.reporter.caveat(
                "In a fresh checkout, \"init -lockfile=readonly\" and a plan with no init will \
                 stop: the lock file lacks the builds that firma would get.",
            );
            let lines = firma_install::OTHER_BUILD_REMEDIES.map(String::from);
            self.reporter.section("Lock file", &lines);
        }
        Some(plugins)
    }
}
