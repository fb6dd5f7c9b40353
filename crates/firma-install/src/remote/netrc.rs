//! `~/.netrc`, which gives a user and password for downloads.

use std::fs;
use std::path::PathBuf;

use firma_environment::Saved;
use firma_http::Url;

use super::host_of;
use crate::{Locations, files};

/// The login for the machine that `url` names. A `default` entry would go to any host that a
/// module or a registry cares to name, so it is not used.
pub(super) fn login(locations: &Locations, url: &Url) -> Result<Option<(String, String)>, String> {
    let named = locations.environment.variable("NETRC").map(PathBuf::from);
    let Some(path) = named.or_else(|| Some(locations.home.as_ref()?.join(".netrc"))) else {
        return Ok(None);
    };
    let bytes = files::if_present(fs::read(locations.environment.path(&path)));
    let bytes = bytes.map_err(|error| format!("{}: {error}", path.display()))?;
    let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
    let machines = [Some(host_of(url)), url.host_str()].into_iter().flatten();
    Ok(machines
        .into_iter()
        .find_map(|machine| find(&text, machine)))
}

fn find(text: &str, machine: &str) -> Option<(String, String)> {
    let lines = text.without_bom().lines();
    let lines = lines.filter(|line| !line.trim_start().starts_with('#'));
    let mut words = lines.flat_map(str::split_whitespace);
    let mut found = None::<(String, String)>;
    while let Some(word) = words.next() {
        match (word, &mut found) {
            ("machine" | "default", Some(_)) => break,
            ("machine", None) if words.next()?.eq_ignore_ascii_case(machine) => {
                found = Some(Default::default());
            }
            ("login", Some((user, _))) => *user = words.next()?.to_owned(),
            ("password", Some((_, password))) => *password = words.next()?.to_owned(),
            ("login" | "password" | "account", _) => drop(words.next()),
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn only_the_named_machine_gets_a_login() {
        let text = "\u{feff}machine a login me password machine\r\n# machine c login x\r\n\
                    machine B\r\n\tlogin you\r\n\tpassword two\r\ndefault login all password p";
        assert_eq!(find(text, "a"), Some(("me".into(), "machine".into())));
        assert_eq!(find(text, "b"), Some(("you".into(), "two".into())));
        assert_eq!(find(text, "c"), None);
    }
}
