//! Real providers, each behind a script that records its process id.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use firma_config::address::ProviderSource;
use firma_environment::Environment;
use firma_provider::{Factory, PluginFactory, PluginSettings, Provider};
use tempfile::TempDir;

/// The executable of a provider in the lab's mirror.
pub(crate) fn executable(name: &str, version: &str) -> PathBuf {
    let lab = std::env::var_os("FIRMA_LAB")
        .expect("FIRMA_LAB is not set: run these tests with ./test rust");
    let release = Path::new(&lab)
        .join("mirror/registry.terraform.io/hashicorp")
        .join(name)
        .join(version);
    let only_entry = |folder: &Path| {
        let mut entries =
            fs::read_dir(folder).unwrap_or_else(|_| panic!("the lab has no {name} {version}"));
        entries.next().unwrap().unwrap().path()
    };
    only_entry(&only_entry(&release))
}

/// A plugin with a folder and a schema cache of its own.
pub(crate) struct Rig {
    pub(crate) folder: TempDir,
    pub(crate) settings: PluginSettings,
    pub(crate) checksum: Option<String>,
    source: ProviderSource,
}

impl Rig {
    pub(crate) fn real(name: &str, version: &str) -> Self {
        Self::script(
            name,
            &format!("exec '{}'", executable(name, version).display()),
        )
    }

    /// A plugin that is a shell script. It runs in the rig's folder, and can reach only loopback.
    pub(crate) fn script(name: &str, body: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let variables = [
            ("PATH", "/usr/bin:/bin".into()),
            ("XDG_CACHE_HOME", folder.path().join("cache")),
        ];
        let settings = PluginSettings::new(Environment::new(folder.path(), variables));
        let rig = Self {
            folder,
            settings,
            checksum: None,
            source: ProviderSource::implied(name),
        };
        rig.install_script(body);
        rig
    }

    pub(crate) fn install_script(&self, body: &str) {
        let script = format!(
            "#!/bin/sh\necho $$ >>pids\n\
             export AWS_EC2_METADATA_DISABLED=true NO_PROXY=127.0.0.1\n\
             export HTTP_PROXY=http://127.0.0.1:1 HTTPS_PROXY=http://127.0.0.1:1\n{body}\n"
        );
        self.install(script.as_bytes());
    }

    /// Another process makes the file: one that a test's thread held open for writing while another
    /// thread forked could not be executed.
    pub(crate) fn install(&self, content: &[u8]) {
        let draft = self.folder.path().join("draft");
        fs::write(&draft, content).unwrap();
        assert!(
            Command::new("install")
                .arg(draft)
                .arg(self.plugin())
                .status()
                .unwrap()
                .success()
        );
    }

    pub(crate) fn plugin(&self) -> PathBuf {
        self.folder.path().join("plugin")
    }

    /// A provider from a new factory, as in a new run.
    pub(crate) async fn start(&self) -> Rc<dyn Provider> {
        let factory = PluginFactory::new([(self.source.clone(), self.plugin())], &self.settings);
        let factory = factory.verified(self.checksum.clone().map(|it| (self.source.clone(), it)));
        factory.start(&self.source).await.unwrap()
    }

    /// The processes started so far.
    pub(crate) fn pids(&self) -> Vec<i32> {
        let pids = fs::read_to_string(self.folder.path().join("pids")).unwrap_or_default();
        pids.lines().map(|pid| pid.parse().unwrap()).collect()
    }
}

/// The state that `ps` gives a process, `Z` if nobody has waited for it, or nothing if it is gone.
pub(crate) fn process_state(pid: i32) -> Option<char> {
    let output = Command::new("ps")
        .args(["-o", "stat=", "-p", &pid.to_string()])
        .output()
        .unwrap();
    String::from_utf8(output.stdout)
        .unwrap()
        .trim()
        .chars()
        .next()
}

pub(crate) fn send_signal(pid: i32, signal: i32) {
    // SAFETY: `kill` touches no memory.
    assert_eq!(unsafe { libc::kill(pid, signal) }, 0);
}

/// Waits for something that must happen. The limit only keeps a failing test from hanging.
pub(crate) async fn eventually(what: &str, happened: impl Fn() -> bool) {
    for _ in 0..6000 {
        if happened() {
            return;
        }
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    panic!("it never happened that {what}");
}
