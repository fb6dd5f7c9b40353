//! The folder in which the entries are tried.

use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Mutex;

use crate::project::Project;

/// The configuration in `scene/`, applied with another value of its variable, so that a plan has
/// one change. It also has the saved plan `saved`, the copy `pulled` of its state, and the empty
/// workspace `other`.
pub(super) struct Scene {
    project: Project,
    outputs: Mutex<HashMap<String, String>>,
}

impl Scene {
    pub(super) fn new() -> Self {
        let scene = Self {
            project: Project::in_lab(""),
            outputs: Mutex::default(),
        };
        let script = format!(
            "cp -R {:?} model && cd model && firma init && firma workspace new other && \
             firma workspace select default && firma apply -auto-approve -var v=applied && \
             firma plan -out=saved && firma state pull >pulled",
            super::here().join("scene")
        );
        let said = scene.shell(&script);
        assert!(said.contains("Saved the plan"), "{said}");
        scene
    }

    /// All that `script` prints in a copy of the folder, on one line. It is run only once.
    pub(super) fn run(&self, script: &str) -> String {
        if let Some(known) = self.outputs.lock().unwrap().get(script) {
            return known.clone();
        }
        let copying = "cd \"$(mktemp -d copy.XXXXXX)\" && cp -R ../model/. .";
        let said = self.shell(&format!("{copying} || exit\n{script}"));
        (self.outputs.lock().unwrap()).insert(script.into(), said.clone());
        said
    }

    fn shell(&self, script: &str) -> String {
        let firma = Path::new(env!("CARGO_BIN_EXE_firma")).parent().unwrap();
        let model = self.project.command("");
        let variables = model
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?)));
        let output = Command::new("/bin/sh")
            .args(["-c", &format!("exec 2>&1\n{script}")])
            .current_dir(self.project.path(""))
            .env_clear()
            .envs(variables)
            .env("PATH", format!("{}:/usr/bin:/bin", firma.display()))
            .env("HOME", self.project.path("home"))
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        Vec::from_iter(said.split_whitespace()).join(" ")
    }
}
