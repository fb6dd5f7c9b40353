//! The projects of a folder: for its own configuration, and for that of a saved plan.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use firma_backend::Place;
use firma_config::inputs::{self, Argument};
use firma_config::{Config, Entry, Loaded, Module};
use firma_engine::{Engine, Plan};
use firma_state::State;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::Value;

use super::Folder;
use crate::project::{Project, Source, end_providers};
use crate::saved::SavedPlan;
use crate::state::providers_of;

impl Folder {
    /// The folder's configuration, with values from `arguments` and the state in its backend.
    pub fn project(&self, arguments: &[Argument]) -> Result<Project, Diagnostics> {
        let mut found = Diagnostics::new();
        let Some(loaded) = self.load(Entry::Root, arguments, &mut found) else {
            return Err(found);
        };
        let inputs = self.inputs(&loaded.config.module, arguments, &mut found);
        if found.has_errors() {
            return Err(found);
        }
        let encryption = self.encryption_with(arguments)?;
        found.extend(encryption.warnings.clone());
        Ok(Project {
            inputs,
            encryption,
            warnings: found,
            ..self.project_of(loaded, arguments, None)?
        })
    }

    /// A project with no values for variables. Its backend must be the one of the last `init`. If
    /// that is local, the state may be in another `file`.
    pub fn project_of(
        &self,
        Loaded { config, snapshot }: Loaded,
        arguments: &[Argument],
        file: Option<&Path>,
    ) -> Result<Project, Diagnostics> {
        // The state is the working directory's, wherever the configuration is.
        let backend = match &*config.module.dir {
            "." => self.backend_for(&config.module, arguments)?,
            _ => self.backend_for(&firma_config::load_alone(&self.files, ".")?, arguments)?,
        };
        let project = self.project_at(config.into(), self.place_in(&backend, file)?)?;
        let source = Some(Rc::new(Source { snapshot, backend }));
        let warnings = project.encryption.warnings.clone();
        Ok(Project {
            source,
            warnings,
            ..project
        })
    }

    /// A project with no values for variables, whose state is at `place` whatever its backend is.
    pub fn project_at(&self, config: Arc<Config>, place: Place) -> Result<Project, Diagnostic> {
        Ok(Project {
            encryption: self.encryption(),
            workspace: self.workspace()?,
            original_dir: self.original_dir.clone(),
            settings: self.settings.clone(),
            ..Project::new(
                config,
                place,
                self.environment.clone(),
                self.machine.clone(),
            )
        })
    }

    /// The project that applies `saved`, in its backend whatever the last `init` chose.
    pub fn project_for(
        &self,
        saved: &SavedPlan,
        arguments: &[Argument],
        file: Option<&Path>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Project> {
        diagnostics.take(saved.plan().check_reviewed())?;
        let config = Arc::new(diagnostics.take(saved.config())?);
        let root = config.module.clone();
        self.check_variables_agree(&root, saved.plan(), arguments, diagnostics)?;
        let place = (self.workspace()).and_then(|it| self.place_in(saved.backend(&it)?, file));
        let mut project = diagnostics.take(place.and_then(|it| self.project_at(config, it)))?;
        project.source = Some(Rc::new(saved.source()));
        // A saved plan lacks their values, so they come from where a plan's would.
        if root.variables.values().any(|it| it.ephemeral) {
            let mut found = Diagnostics::new();
            project.inputs = self.inputs(&root, arguments, &mut found);
            diagnostics.take(found.into_result(()))?;
        }
        Some(project)
    }

    /// Does `work` that opens no state with an engine, which has the providers of `config` and of
    /// `state`. They are gone by the time that this returns.
    pub async fn with_engine<T>(
        &self,
        config: Arc<Config>,
        state: &State,
        work: impl AsyncFnOnce(&Engine) -> T,
    ) -> Result<T, Diagnostics> {
        // It is never opened.
        let project = self.project_at(config, Place::local(&self.environment, ""))?;
        let providers = project.providers(providers_of(state).collect(), state)?;
        let engine = project.engine(&providers, None, &())?;
        let result = work(&engine).await;
        end_providers(&engine, &self.settings.interrupts).await;
        Ok(result)
    }

    fn place_in(
        &self,
        backend: &firma_backend::Settings,
        file: Option<&Path>,
    ) -> Result<Place, Diagnostic> {
        match (self.current_place(backend)?, file) {
            (place, None) => Ok(place),
            (place, Some(file)) if place.file().is_some() => {
                Ok(Place::local(&self.environment, file))
            }
            (place, Some(_)) => {
                let detail = format!("-state is for local states, and this one is in {place}.");
                Err(Diagnostic::error("Invalid command line", detail))
            }
        }
    }

    /// Pipelines pass the same `-var` and `-var-file` to both steps, which is harmless.
    fn check_variables_agree(
        &self,
        root: &Module,
        plan: &Plan,
        arguments: &[Argument],
        diagnostics: &mut Diagnostics,
    ) -> Option<()> {
        for (name, input) in inputs::collect_options(root, &self.files, arguments, diagnostics) {
            let variable = root.variables.get(&name);
            if variable.is_some_and(|it| it.ephemeral) {
                continue;
            }
            let constraint = variable.and_then(|it| it.constraint.as_ref());
            let converted = constraint.and_then(|it| it.apply(&input.value).ok());
            let is_planned = |given: &Value| {
                let mut planned = [&plan.inputs, &plan.variables]
                    .into_iter()
                    .filter_map(|it| it.get(&name));
                planned.any(|it| it.known_equal(given) == Some(true))
            };
            if !converted.iter().chain([&input.value]).any(is_planned) {
                let summary = "Can't change variable when applying a saved plan";
                let detail = format!(
                    "var.{name}, set by {}, differs from the plan's.",
                    input.origin
                );
                let hint = "Leave it out, or make a new plan with this value.";
                diagnostics.push(Diagnostic::error(summary, detail).hint(hint));
            }
        }
        (!diagnostics.has_errors()).then_some(())
    }
}
