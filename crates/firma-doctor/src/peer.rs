//! Has the user's Terraform or OpenTofu make a plan, in the [`Shadow`].
//!
//! It never sees the real backend, where even `init` may take a lock or create a state. It gets a
//! local copy of the state that firma has read, and the provider binaries that firma has run.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{fs, io};

use firma_config::inputs::Argument;
use firma_run::{Folder, Plugins};
use firma_state::State;
use firma_syntax::Diagnostic;
use rustix::process::{Pid, Signal, kill_process};
use tokio::process::Command;

use crate::setup::{LOCK_FILE, uncopied};
use crate::shadow::{Shadow, remove};

const REGISTRIES: [&str; 2] = ["registry.terraform.io", "registry.opentofu.org"];
/// `init` would offer to migrate these.
const LOCAL_STATES: [&str; 2] = ["terraform.tfstate", "terraform.tfstate.d"];

pub(crate) struct Peer<'a> {
    /// What the user calls it.
    pub(crate) name: String,
    program: PathBuf,
    folder: &'a Folder,
    shadow: &'a Shadow,
}

impl<'a> Peer<'a> {
    /// `program` is a name to look for in `PATH`, or a path from `start`.
    pub(crate) fn new(
        program: &Path,
        start: &Path,
        folder: &'a Folder,
        shadow: &'a Shadow,
    ) -> Self {
        let name = program.file_name().unwrap_or_default();
        Self {
            name: name.to_string_lossy().into_owned(),
            program: match program == name {
                true => program.into(),
                false => start.join(program),
            },
            folder,
            shadow,
        }
    }

    /// Its version. It must not be firma under another name, with which firma would always agree.
    pub(crate) async fn version(&self) -> Result<String, Diagnostic> {
        let text = self.run(&["version".into(), "-json".into()]).await?;
        let document: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
        let reason = match document["terraform_version"].as_str() {
            _ if document.get("firma_version").is_some() => "is firma itself",
            Some(version) => return Ok(version.escape_debug().to_string()),
            None => "does not tell its version as JSON",
        };
        let detail = format!("{} {reason}.", self.program.display());
        Err(Diagnostic::error("Nothing to compare with", detail)
            .hint("Give -compare the path of Terraform 0.13 or later, or of OpenTofu."))
    }

    /// Its plan, as `show -json` prints it. firma cannot run in the shadow afterwards.
    pub(crate) async fn plan(
        &self,
        state: &State,
        plugins: &Plugins,
        arguments: &[Argument],
    ) -> Result<String, Diagnostic> {
        let workspace = self.folder.workspace()?;
        let option = |name: &str, value: &dyn AsRef<Path>| {
            OsString::from_iter([format!("-{name}=").as_ref(), value.as_ref().as_os_str()])
        };
        let variables = arguments.iter().map(|it| match it {
            Argument::Var(text) => option("var", text),
            Argument::VarFile(path) => option("var-file", path),
        });
        let words = |start: &[&str], end: &[OsString]| {
            let start = start
                .iter()
                .chain(&["-input=false", "-no-color"])
                .map(OsString::from);
            start
                .chain(variables.clone())
                .chain(end.iter().cloned())
                .collect::<Vec<_>>()
        };
        let (states, mirror) = (self.shadow.aside("states"), self.shadow.aside("mirror"));
        self.lend_providers(plugins, &mirror).map_err(uncopied)?;
        self.lend_state(state, &workspace, &states)
            .map_err(uncopied)?;
        let here = &self.folder.locations.working_dir;
        move_local_states(here, &states).map_err(uncopied)?;
        self.run(&words(&["init"], &[option("plugin-dir", &mirror)]))
            .await?;
        move_local_states(&states, here).map_err(uncopied)?;
        let saved = self.shadow.aside("plan");
        self.run(&words(&["plan"], &[option("out", &saved)]))
            .await?;
        let show = async |variables: Vec<OsString>| {
            let start = vec!["show".into(), "-json".into()];
            self.run(&[start, variables, vec![saved.clone().into()]].concat())
                .await
        };
        match show(Vec::new()).await {
            // OpenTofu may need them for its key, and other peers refuse the options.
            Err(error) if !arguments.is_empty() => show(variables.collect()).await.or(Err(error)),
            shown => shown,
        }
    }

    /// Makes `mirror` offer exactly the `plugins`, under their names in both registries.
    fn lend_providers(&self, plugins: &Plugins, mirror: &Path) -> io::Result<()> {
        let locations = &self.folder.locations;
        let (installed, kept) = (
            locations.data_dir.join("providers"),
            self.shadow.aside("providers"),
        );
        fs::create_dir(mirror)?;
        for (source, plugin) in plugins {
            let package = plugin.executable.parent().unwrap_or(&plugin.executable);
            let package = package.canonicalize()?;
            let package = package
                .strip_prefix(&installed)
                .map_or(package.clone(), |it| kept.join(it));
            let own = [&*source.host];
            let hosts = if REGISTRIES.contains(&own[0]) {
                &REGISTRIES[..]
            } else {
                &own
            };
            for host in hosts {
                let path = format!(
                    "{host}/{}/{}/{}",
                    source.namespace, source.name, plugin.version
                );
                fs::create_dir_all(mirror.join(&path))?;
                symlink(&package, mirror.join(path).join(&locations.platform))?;
            }
        }
        if installed.exists() {
            fs::rename(installed, kept)?;
        }
        remove(&locations.data_dir.join("plugin_path"))?;
        remove(&locations.working_dir.join(LOCK_FILE))
    }

    /// Overrides the backend with a local one in `folder`, which holds `state`.
    fn lend_state(&self, state: &State, workspace: &str, folder: &Path) -> io::Result<()> {
        let locations = &self.folder.locations;
        let file = folder
            .join("workspaces")
            .join(workspace)
            .join("terraform.tfstate");
        let default = folder.join("default.tfstate");
        let is_default = workspace == firma_backend::DEFAULT_WORKSPACE;
        let file = if is_default { &default } else { &file };
        fs::create_dir_all(file.parent().unwrap_or(folder))?;
        if !state.is_empty() {
            let cipher = self.folder.encryption().state;
            fs::write(file, cipher.encrypt_state(state, &state.revision())?)?;
        }
        let arguments =
            serde_json::json!({ "path": default, "workspace_dir": folder.join("workspaces") });
        let text = serde_json::json!({ "terraform": { "backend": { "local": arguments } } });
        // Of several overrides the last by name wins, and the user's may set a backend too.
        let names = fs::read_dir(&locations.working_dir)?.map(|it| Ok(it?.file_name()));
        let names = names.collect::<io::Result<Vec<_>>>()?.into_iter();
        let is_read = |name: &OsString| name.to_string_lossy().contains("override.");
        let mut name = names
            .filter(is_read)
            .chain(["doctor".into()])
            .max()
            .unwrap_or_default();
        name.push("_override.tf.json");
        fs::write(locations.working_dir.join(name), text.to_string())?;
        remove(&locations.data_dir.join("terraform.tfstate"))
    }

    /// Runs it to its end, and gives its output.
    async fn run(&self, words: &[OsString]) -> Result<String, Diagnostic> {
        let (folder, cache) = (self.folder, self.shadow.aside("cache"));
        fs::create_dir_all(&cache).map_err(uncopied)?;
        let mut command = Command::from(folder.environment.command(&self.program));
        if folder.original_dir != folder.locations.working_dir {
            command.arg(OsString::from_iter([
                "-chdir=".as_ref(),
                folder.locations.working_dir.as_os_str(),
            ]));
        }
        // They could name another state, or a file to write.
        let options = folder.environment.variables().map(|(name, _)| name);
        for name in options.filter(|it| it.starts_with("TF_CLI_ARGS")) {
            command.env_remove(name);
        }
        let data_dir = &folder.locations.data_dir;
        command
            .args(words)
            .current_dir(&folder.original_dir)
            .env("PWD", &folder.original_dir)
            .env(
                "TF_DATA_DIR",
                data_dir
                    .strip_prefix(&folder.locations.working_dir)
                    .unwrap_or(data_dir),
            )
            .env("TF_WORKSPACE", folder.workspace()?)
            // The user's cache would be left with links into the shadow.
            .env("TF_PLUGIN_CACHE_DIR", cache)
            .envs([("TF_IN_AUTOMATION", "1"), ("CHECKPOINT_DISABLE", "1")])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        let summary = format!("{} {} failed", self.name, words[0].display());
        let unusable = |error: io::Error| {
            Diagnostic::error(
                &summary,
                format!("Cannot run {}: {error}.", self.program.display()),
            )
        };
        let child = command.spawn().map_err(unusable)?;
        let id = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        let mut ending = std::pin::pin!(child.wait_with_output());
        let output = match folder.settings.interrupts.unless_raised(&mut ending).await {
            Ok(output) => output.map_err(unusable)?,
            Err(interrupted) => {
                // Unlike a kill, this lets it end its providers.
                let _ = id.map(|id| kill_process(id, Signal::INT));
                tokio::select! {
                    _ = ending => {}
                    () = folder.settings.interrupts.forced.raised() => {}
                }
                return Err(interrupted);
            }
        };
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let said: String = said
            .trim()
            .lines()
            .map(|line| format!("\n  {line}"))
            .collect();
        Err(Diagnostic::error(
            summary,
            format!("It ended with {}:\n{said}", output.status),
        ))
    }
}

fn move_local_states(from: &Path, to: &Path) -> io::Result<()> {
    let mut present = LOCAL_STATES.iter().filter(|it| from.join(it).exists());
    present.try_for_each(|it| fs::rename(from.join(it), to.join(it)))
}
