//! `~/.aws/config` and `~/.aws/credentials`.

use std::collections::BTreeMap;
use std::io;

use firma_environment::Environment;

use super::Config;
use crate::surroundings::read_optional;

/// Settings by name. One that is nested under another is named `outer.inner`.
pub(super) type Section = BTreeMap<String, String>;

pub(super) struct Profiles {
    environment: Environment,
    /// By their heading in the configuration file, such as `profile dev`.
    sections: BTreeMap<String, Section>,
    /// The profile that the user has chosen.
    pub(super) chosen: Option<String>,
}

impl Profiles {
    pub(super) fn load(config: &Config, environment: &Environment) -> io::Result<Self> {
        let variable = |name| environment.variable(name).map(String::from);
        let files = |given: &[String], name, default: &str| match given {
            [] => vec![variable(name).unwrap_or(default.into())],
            _ => given.to_vec(),
        };
        let mut profiles = Self {
            environment: environment.clone(),
            sections: BTreeMap::new(),
            chosen: (config.profile.clone())
                .or_else(|| variable("AWS_PROFILE"))
                .or_else(|| variable("AWS_DEFAULT_PROFILE")),
        };
        for path in files(&config.config_files, "AWS_CONFIG_FILE", "~/.aws/config") {
            profiles.add(
                &read_optional(environment, &path)?.unwrap_or_default(),
                false,
            );
        }
        let name = "AWS_SHARED_CREDENTIALS_FILE";
        for path in files(&config.credentials_files, name, "~/.aws/credentials") {
            profiles.add(
                &read_optional(environment, &path)?.unwrap_or_default(),
                true,
            );
        }
        Ok(profiles)
    }

    /// As in AWS's own tools, a line that makes no sense is passed over.
    fn add(&mut self, text: &str, is_credentials: bool) {
        let mut section = None;
        // The last setting with no value, and how far it is indented.
        let mut outer: Option<(String, usize)> = None;
        for line in text.lines() {
            let indent = line.len() - line.trim_start().len();
            let line = without_comment(line).trim();
            if let Some(heading) = line.strip_prefix('[').and_then(|it| it.split_once(']')) {
                let heading = heading_of(heading.0, is_credentials);
                (section, outer) = (Some(self.sections.entry(heading).or_default()), None);
            } else if let (Some(section), Some((key, value))) = (&mut section, line.split_once('='))
            {
                let (key, value) = (key.trim().to_lowercase(), unquoted(value.trim()));
                match &outer {
                    Some((name, level)) if indent > *level => {
                        section.insert(format!("{name}.{key}"), value.into());
                    }
                    _ if value.is_empty() => outer = Some((key, indent)),
                    _ => {
                        outer = None;
                        section.insert(key, value.into());
                    }
                }
            }
        }
    }

    pub(super) fn section(&self, kind: &str, name: &str) -> Option<&Section> {
        self.sections.get(&format!("{kind} {name}"))
    }

    fn current(&self, key: &str) -> Option<&String> {
        let name = self.chosen.as_deref().unwrap_or("default");
        self.section("profile", name)?.get(key)
    }

    /// A variable of the environment, or else a setting of the current profile.
    pub(super) fn setting(&self, name: &str, key: &str) -> Option<String> {
        let variable = self.environment.variable(name).map(String::from);
        variable.or_else(|| self.current(key).cloned())
    }

    pub(super) fn is_on(&self, name: &str, key: &str) -> bool {
        (self.setting(name, key)).is_some_and(|it| it.eq_ignore_ascii_case("true"))
    }

    pub(super) fn endpoint(&self, service: &str) -> Option<String> {
        let services = self.current("services");
        let services = services.and_then(|name| self.section("services", name));
        let own = services.and_then(|it| it.get(&format!("{service}.endpoint_url")));
        own.or_else(|| self.current("endpoint_url")).cloned()
    }
}

fn heading_of(text: &str, is_credentials: bool) -> String {
    match text.trim().split_once([' ', '\t']) {
        _ if is_credentials || text.trim() == "default" => format!("profile {}", text.trim()),
        Some((kind, name)) => format!("{kind} {}", unquoted(name.trim())),
        None => text.into(),
    }
}

/// A comment starts a line, or follows white space.
fn without_comment(line: &str) -> &str {
    let mut marks = line.match_indices(['#', ';']).map(|(at, _)| &line[..at]);
    let starts = |before: &&str| before.is_empty() || before.ends_with([' ', '\t']);
    marks.find(starts).unwrap_or(line)
}

fn unquoted(text: &str) -> &str {
    let inside = |quote| {
        let inside = text.strip_prefix(quote)?.strip_suffix(quote)?;
        (!inside.contains(quote)).then_some(inside)
    };
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_read_as_people_write_them() {
        let mut profiles = Profiles {
            environment: Environment::default(),
            sections: BTreeMap::new(),
            chosen: Some("my dev".into()),
        };
        let config = "; note\r\n[ profile  \"my dev\" ] # x\r\n\tRegion = eu-west-1 # near\r\n\
            \tservices=own\r\n\tkey = old\r\n\turl = https://a/start#/\r\n\
            \trun = \"a b\" \"c\"\r\n#region = no\r\n\
            [services own]\r\ns3 =\r\n  endpoint_url = http://b\r\nother = 1\r\n\
            [my dev]\r\nregion = not-a-profile\r\n";
        profiles.add(config, false);
        profiles.add("[my dev]\nkey = 'a=b'", true);
        let values = ["region", "key", "url", "run"].map(|key| profiles.current(key).unwrap());
        assert_eq!(
            values,
            ["eu-west-1", "a=b", "https://a/start#/", "\"a b\" \"c\""]
        );
        assert_eq!(profiles.endpoint("s3").unwrap(), "http://b");
        assert_eq!(profiles.endpoint("sts"), None);
    }
}
