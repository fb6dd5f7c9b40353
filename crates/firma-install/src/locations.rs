//! Where things are on this machine.

use std::env;
use std::path::{Path, PathBuf};

use firma_config::Version;
use firma_config::address::ProviderSource;
use firma_environment::Environment;

/// The places that installation reads and writes.
#[derive(Clone, Debug)]
pub struct Locations {
    /// The root module's folder, against which relative paths are resolved.
    pub working_dir: PathBuf,
    /// `.terraform` in the working directory, or `TF_DATA_DIR`.
    pub data_dir: PathBuf,
    /// `TF_CLI_CONFIG_FILE`, which replaces the CLI configuration in `home`.
    pub cli_config_file: Option<PathBuf>,
    /// The user's home folder.
    pub home: Option<PathBuf>,
    /// Mirrors outside `home` and `working_dir` that apply when none is configured.
    pub system_mirrors: Vec<PathBuf>,
    /// firma's cache, which is safe to delete. Without one, checksums are computed every time.
    pub cache_dir: Option<PathBuf>,
    /// The builds to install, in Go's spelling: `linux_amd64`.
    pub platform: String,
    /// Whether nothing may be downloaded.
    pub offline: bool,
    /// Gives tokens and settings, and runs programs.
    pub environment: Environment,
}

impl Locations {
    /// Locations that lie wholly within `working_dir`.
    pub fn within(working_dir: &Path) -> Self {
        Self {
            working_dir: working_dir.to_owned(),
            data_dir: working_dir.join(".terraform"),
            cli_config_file: None,
            home: None,
            system_mirrors: Vec::new(),
            cache_dir: None,
            platform: platform(),
            offline: true,
            environment: Environment::default().in_folder(working_dir),
        }
    }

    /// The locations that `environment` gives, with its folder as the working directory. A relative
    /// `TF_CLI_CONFIG_FILE` starts from `original_dir`, the folder before `-chdir`.
    pub fn new(environment: &Environment, original_dir: &Path) -> Self {
        let working_dir = environment.folder();
        let variable = |name| environment.variable_os(name).map(PathBuf::from);
        let home = variable("HOME").map(|home| environment.path(home));
        let under_home = |path: &str| home.as_ref().map(|home| home.join(path));
        let cache = variable("XDG_CACHE_HOME").filter(|path| path.is_absolute());
        let data_home = variable("XDG_DATA_HOME").or_else(|| under_home(".local/share"));
        let data_dirs = variable("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share".into());
        let data = data_home.into_iter().chain(env::split_paths(&data_dirs));
        let mirrors = data.map(|dir| dir.join("terraform/plugins"));
        let of_opentofu = variable("XDG_DATA_HOME").map(|dir| dir.join("opentofu/plugins"));
        let cli_config = variable("TF_CLI_CONFIG_FILE").or_else(|| variable("TERRAFORM_CONFIG"));
        Self {
            data_dir: working_dir.join(variable("TF_DATA_DIR").unwrap_or(".terraform".into())),
            cli_config_file: cli_config.map(|path| original_dir.join(path).components().collect()),
            system_mirrors: mirrors.chain(of_opentofu).collect(),
            cache_dir: (cache.or_else(|| under_home(".cache"))).map(|dir| dir.join("firma")),
            home,
            offline: variable("FIRMA_OFFLINE").is_some_and(|value| value.as_os_str() != "0"),
            environment: environment.clone(),
            ..Self::within(working_dir)
        }
    }

    /// The folder of further CLI configuration files and of the tokens, for the user of `home`.
    pub(crate) fn config_dir(&self, home: &Path) -> PathBuf {
        let usual = home.join(".terraform.d");
        let other = self.opentofu_dir().filter(|_| !usual.exists());
        other.unwrap_or(usual)
    }

    /// OpenTofu's folder in `XDG_CONFIG_HOME`, if there is one.
    pub(crate) fn opentofu_dir(&self) -> Option<PathBuf> {
        let base = self.environment.variable_os("XDG_CONFIG_HOME")?;
        Some(self.environment.path(base).join("opentofu")).filter(|it| it.is_dir())
    }

    /// The mirrors that apply when the CLI configuration has no `provider_installation`.
    pub(crate) fn implied_mirrors(&self) -> Vec<PathBuf> {
        let mut mirrors = vec![PathBuf::from("terraform.d/plugins")];
        mirrors.extend(self.home.iter().map(|dir| dir.join(".terraform.d/plugins")));
        mirrors.extend(self.system_mirrors.iter().cloned());
        mirrors
    }

    /// Where an installed provider's files are.
    pub(crate) fn package_dir(&self, source: &ProviderSource, version: &Version) -> PathBuf {
        let path = format!("providers/{source}/{version}/{}", self.platform);
        self.data_dir.join(path)
    }
}

fn platform() -> String {
    let system = match env::consts::OS {
        "macos" => "darwin",
        same => same,
    };
    let architecture = match env::consts::ARCH {
        "x86_64" => "amd64",
        "x86" => "386",
        "aarch64" => "arm64",
        same => same,
    };
    format!("{system}_{architecture}")
}
