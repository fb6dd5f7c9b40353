//! Where things are on this machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fmt};

use firma_config::Version;
use firma_config::address::ProviderSource;

/// The places that installation reads and writes. Nothing else in the crate reads the environment.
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
    /// The variables that give tokens and settings.
    pub environment: Environment,
}

/// Environment variables. An empty one counts as unset.
#[derive(Clone, Default)]
pub struct Environment(BTreeMap<String, String>);

impl Environment {
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    pub(crate) fn number(&self, name: &str) -> Result<Option<u32>, String> {
        let number = self.get(name).map(str::parse).transpose();
        number.map_err(|_| format!("{name} is not a whole number"))
    }

    /// Replaces `$NAME` and `${NAME}`.
    pub(crate) fn expand(&self, text: &str) -> String {
        let mut pieces = text.split('$');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let braced = piece.strip_prefix('{').and_then(|it| it.split_once('}'));
            let end = piece.find(|c: char| c != '_' && !c.is_ascii_alphanumeric());
            let (name, rest) = braced.unwrap_or(piece.split_at(end.unwrap_or(piece.len())));
            expanded.extend([self.get(name).unwrap_or_default(), rest]);
        }
        expanded
    }
}

impl FromIterator<(String, String)> for Environment {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(variables: I) -> Self {
        let variables = variables.into_iter();
        Self(variables.filter(|(_, value)| !value.is_empty()).collect())
    }
}

/// The values may be secret.
impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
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
            environment: Environment::default(),
        }
    }

    /// The locations that this process's environment gives. A relative `TF_CLI_CONFIG_FILE` is
    /// taken from the current directory, so call this before `-chdir` changes it.
    pub fn from_env(working_dir: &Path) -> Self {
        let home = variable("HOME");
        let under_home = |path: &str| home.as_ref().map(|home| home.join(path));
        let cache = variable("XDG_CACHE_HOME").filter(|path| path.is_absolute());
        let data_home = variable("XDG_DATA_HOME").or_else(|| under_home(".local/share"));
        let data_dirs = variable("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share".into());
        let data = data_home.into_iter().chain(env::split_paths(&data_dirs));
        let cli_config = variable("TF_CLI_CONFIG_FILE").or_else(|| variable("TERRAFORM_CONFIG"));
        Self {
            data_dir: working_dir.join(variable("TF_DATA_DIR").unwrap_or(".terraform".into())),
            cli_config_file: cli_config.map(|path| std::path::absolute(&path).unwrap_or(path)),
            system_mirrors: data.map(|dir| dir.join("terraform/plugins")).collect(),
            cache_dir: (cache.or_else(|| under_home(".cache"))).map(|dir| dir.join("firma")),
            home,
            offline: variable("FIRMA_OFFLINE").is_some_and(|value| value.as_os_str() != "0"),
            environment: env::vars_os()
                .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
                .collect(),
            ..Self::within(working_dir)
        }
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

fn variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.into())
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
