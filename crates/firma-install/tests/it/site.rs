//! A temporary machine: a home folder, a working directory and mirrors.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;

use firma_config::address::ProviderSource;
use firma_install::{
    Event, Installed, Locations, Options, Requirements, install_providers, installed_providers,
};
use firma_syntax::Diagnostics;
use tempfile::TempDir;
use zip::write::SimpleFileOptions;

pub(crate) const DEMO: &str = "registry.terraform.io/acme/demo";
pub(crate) const TOFU_DEMO: &str = "registry.opentofu.org/acme/demo";
pub(crate) const LOCK_FILE: &str = ".terraform.lock.hcl";

pub(crate) struct Site {
    root: TempDir,
    pub(crate) locations: Locations,
}

impl Site {
    /// A working directory with its home folder at `home`, and no CLI configuration.
    pub(crate) fn bare() -> Self {
        let root = tempfile::tempdir().unwrap();
        let locations = Locations {
            home: Some(root.path().join("home")),
            cache_dir: Some(root.path().join("home/.cache")),
            platform: "test_os".into(),
            ..Locations::within(root.path())
        };
        Self { root, locations }
    }

    /// A site whose only source is the folder `mirror`, which has these versions of `DEMO`.
    pub(crate) fn with_versions(versions: &[&str]) -> Self {
        let site = Self::bare();
        site.configure(r#"filesystem_mirror { path = "mirror" }"#);
        for version in versions {
            site.publish("mirror", DEMO, version);
        }
        site
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.root.path().join(path)
    }

    pub(crate) fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub(crate) fn remove(&self, folder: &str) {
        fs::remove_dir_all(self.path(folder)).unwrap();
    }

    pub(crate) fn configure(&self, methods: &str) {
        let text = format!("provider_installation {{\n{methods}\n}}\n");
        self.write("home/.terraformrc", text);
    }

    /// Adds an unpacked package, whose program holds the text `MIRROR VERSION`.
    pub(crate) fn publish(&self, mirror: &str, source: &str, version: &str) {
        let name = source.rsplit('/').next().unwrap().to_lowercase();
        let file = format!("{mirror}/{source}/{version}/test_os/terraform-provider-{name}");
        self.write(&file, format!("{mirror} {version}"));
    }

    pub(crate) fn zip(&self, path: &str, entries: &[(&str, &[u8])]) {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        let options = SimpleFileOptions::default().unix_permissions(0o755);
        for (name, contents) in entries {
            zip.start_file(name, options).unwrap();
            zip.write_all(contents).unwrap();
        }
        self.write(path, zip.finish().unwrap().into_inner());
    }

    /// Runs `init`. Errors and warnings come as text, without this site's own path.
    pub(crate) fn init_with(
        &self,
        requirements: &Requirements,
        options: &Options,
    ) -> Result<Vec<Event>, String> {
        let (mut events, mut diagnostics) = (Vec::new(), Diagnostics::new());
        let observer = &mut |event| events.push(event);
        install_providers(
            &self.locations,
            requirements,
            options,
            observer,
            &mut diagnostics,
        );
        if diagnostics.is_empty() {
            Ok(events)
        } else {
            Err(self.text(&diagnostics))
        }
    }

    pub(crate) fn init(&self, constraints: &str) -> Result<Vec<Event>, String> {
        self.init_with(&needs(DEMO, constraints), &Options::default())
    }

    pub(crate) fn installed(
        &self,
        requirements: &Requirements,
    ) -> Result<BTreeMap<ProviderSource, Installed>, String> {
        installed_providers(&self.locations, requirements).map_err(|errors| self.text(&errors))
    }

    /// The text of the program that a command would run for `DEMO`.
    pub(crate) fn program(&self) -> Result<String, String> {
        let installed = self.installed(&needs(DEMO, ""))?;
        Ok(fs::read_to_string(&installed[&source(DEMO)].executable).unwrap())
    }

    fn text(&self, diagnostics: &Diagnostics) -> String {
        let root = format!("{}/", self.root.path().display());
        diagnostics.to_string().replace(&root, "")
    }
}

pub(crate) fn source(text: &str) -> ProviderSource {
    text.parse().unwrap()
}

pub(crate) fn needs(name: &str, constraints: &str) -> Requirements {
    Requirements::new([(source(name), constraints.parse().unwrap())], [])
}

pub(crate) fn upgrade() -> Options {
    Options {
        upgrade: true,
        ..Options::default()
    }
}

pub(crate) fn plugin_dirs(folders: &[&str]) -> Options {
    Options {
        plugin_dirs: folders.iter().map(PathBuf::from).collect(),
        ..Options::default()
    }
}
