//! `~/.aws/config` and `~/.aws/credentials`, which `aws-config` parses.

use std::io;

use aws_config::profile::{self, ProfileSet};
use aws_runtime::env_config::EnvConfigValue;
use aws_runtime::env_config::file::{EnvConfigFileKind as Kind, EnvConfigFiles};
use aws_types::os_shim_internal::{Env, Fs};
use firma_environment::Environment;
use futures_util::FutureExt;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::Config;
use super::connector::cause;
use crate::surroundings::read_optional;

pub(super) struct Profiles {
    environment: Environment,
    sections: ProfileSet,
    /// The profile that the user has chosen.
    pub(super) chosen: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Profile<'a>(&'a profile::Profile, &'a ProfileSet);

impl Profiles {
    pub(super) fn load(config: &Config, environment: &Environment) -> io::Result<Self> {
        let variable = |name| environment.variable(name).map(String::from);
        let mut files = EnvConfigFiles::builder();
        for kind in [Kind::Config, Kind::Credentials] {
            let (given, name, default) = match kind {
                Kind::Config => (&config.config_files, "AWS_CONFIG_FILE", "config"),
                Kind::Credentials => (
                    &config.credentials_files,
                    "AWS_SHARED_CREDENTIALS_FILE",
                    "credentials",
                ),
            };
            let usual = [variable(name).unwrap_or(format!("~/.aws/{default}"))];
            for path in if given.is_empty() { &usual[..] } else { given } {
                let text = read_optional(environment, path)?.unwrap_or_default();
                files = files.with_contents(kind, strict(&text, kind));
            }
        }
        let chosen = (config.profile.clone())
            .or_else(|| variable("AWS_PROFILE"))
            .or_else(|| variable("AWS_DEFAULT_PROFILE"));
        let selected = chosen.as_deref().map(|name| identifier(name).into());
        let (disk, variables) = (Fs::from_slice(&[]), Env::from_slice(&[]));
        // Parsing given texts waits for nothing.
        let sections = profile::load(&disk, &variables, &files.build(), selected).now_or_never();
        let malformed = |error| format!("AWS's shared files are malformed: {}", cause(error));
        let sections = sections.ok_or(io::ErrorKind::WouldBlock)?;
        Ok(Self {
            environment: environment.clone(),
            sections: sections.map_err(malformed).map_err(io::Error::other)?,
            chosen,
        })
    }

    pub(super) fn named(&self, name: &str) -> Option<Profile<'_>> {
        let profile = self.sections.get_profile(&identifier(name))?;
        Some(Profile(profile, &self.sections))
    }

    /// A variable of the environment, or else a setting of the current profile.
    pub(super) fn setting(&self, name: &str, key: &str) -> Option<String> {
        let variable = self.environment.variable(name);
        (variable.or_else(|| unquoted(self.sections.get(key)?))).map(String::from)
    }

    pub(super) fn is_on(&self, name: &str, key: &str) -> bool {
        (self.setting(name, key)).is_some_and(|it| it.eq_ignore_ascii_case("true"))
    }

    pub(super) fn endpoint(&self, service: &str) -> Option<String> {
        let variables = Env::from_slice(&[]);
        let setting = EnvConfigValue::new().profile("endpoint_url");
        let (url, _) = (setting.service_id(service)).load(&variables, Some(&self.sections))?;
        unquoted(&url).map(String::from)
    }
}

impl<'a> Profile<'a> {
    pub(super) fn get(self, key: &str) -> Option<&'a str> {
        unquoted(self.0.get(key)?)
    }

    /// A setting of its `sso_session`, or else its own.
    pub(super) fn get_with_session(self, key: &str) -> Option<&'a str> {
        let session = self
            .get("sso_session")
            .and_then(|it| self.1.sso_session(it));
        session
            .and_then(|it| unquoted(it.get(key)?))
            .or(self.get(key))
    }
}

/// `text` as the library takes it. Terraform also takes any indentation, names in quotes or with
/// spaces, and lines that make no sense.
fn strict(text: &str, kind: Kind) -> String {
    // How far the last setting is indented, if it has no value and so may have nested ones.
    let mut outer = None;
    let mut rewrite = |whole: &str| {
        let (line, indent) = (whole.trim(), whole.len() - whole.trim_start().len());
        if let Some((heading, _)) = line.strip_prefix('[').and_then(|it| it.split_once(']')) {
            outer = None;
            return Some(match (kind, heading.trim().split_once([' ', '\t'])) {
                (Kind::Config, Some((prefix, name))) => format!("[{prefix} {}]", identifier(name)),
                _ => format!("[{}]", identifier(heading)),
            });
        }
        let (_, value) = line
            .split_once('=')
            .filter(|_| !line.starts_with(['#', ';']))?;
        if outer.is_some_and(|level| indent > level) {
            return Some(format!(" {line}"));
        }
        let is_empty = value.is_empty() || value.trim().starts_with(['#', ';']);
        outer = is_empty.then_some(indent);
        Some(line.into())
    };
    (text
        .lines()
        .map(|line| rewrite(line).unwrap_or_default() + "\n"))
    .collect()
}

fn identifier(name: &str) -> String {
    const REFUSED: &AsciiSet = &CONTROLS.add(b' ');
    utf8_percent_encode(unquoted(name.trim()).unwrap_or_default(), REFUSED).to_string()
}

/// Nothing, for a setting that is empty or only has others nested under it.
fn unquoted(text: &str) -> Option<&str> {
    let inside = |quote| {
        let inside = text.strip_prefix(quote)?.strip_suffix(quote)?;
        (!inside.contains(quote)).then_some(inside)
    };
    let value = inside('"').or_else(|| inside('\'')).unwrap_or(text);
    (!value.is_empty() && !value.contains('\n')).then_some(value)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn load(config: &str, credentials: &str) -> io::Result<Profiles> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a"), config).unwrap();
        fs::write(folder.path().join("b"), credentials).unwrap();
        let variables = [
            ("AWS_CONFIG_FILE", "a"),
            ("AWS_SHARED_CREDENTIALS_FILE", "b"),
            ("AWS_PROFILE", "my dev"),
        ];
        Profiles::load(
            &Config::default(),
            &Environment::new(folder.path(), variables),
        )
    }

    #[test]
    fn files_are_read_as_people_write_them() {
        let config = "; note\r\n[ profile  \"my dev\" ] # x\r\n\tRegion = eu-west-1 # near\r\n\
            \tservices=own\r\n\tkey = old\r\n\turl = https://a/start#/\r\nnonsense\r\n\
            \trun = \"a b\" \"c\"\r\n#region = no\r\n\
            [services own]\r\ns3 =\r\n  endpoint_url = http://b\r\nother = 1\r\n\
            [my dev]\r\nregion = not-a-profile\r\n";
        let profiles = load(config, "[my dev]\nkey = 'a=b'").unwrap();
        let values = ["region", "key", "url", "run"].map(|key| profiles.setting("", key).unwrap());
        assert_eq!(
            values,
            ["eu-west-1", "a=b", "https://a/start#/", "\"a b\" \"c\""]
        );
        assert_eq!(profiles.endpoint("s3").unwrap(), "http://b");
        assert_eq!(profiles.endpoint("sts"), None);
    }

    #[test]
    fn a_setting_outside_any_profile_is_an_error_that_does_not_quote_it() {
        let error = load("", "aws_secret_access_key = hunter2").err().unwrap();
        assert_eq!(
            error.to_string(),
            "AWS's shared files are malformed: error parsing on line 1: \
             Expected a profile definition"
        );
    }
}
