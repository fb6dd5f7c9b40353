//! The value of `-platform`.

use std::collections::BTreeSet;
use std::str::FromStr;

use crate::Locations;

/// A system and an architecture, in Go's spelling: `linux_amd64`.
#[derive(Clone, Debug)]
pub struct Platform(String);

impl FromStr for Platform {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_word = |part: &str| !part.is_empty() && part.chars().all(char::is_alphanumeric);
        match text.split_once('_') {
            Some((system, architecture)) if is_word(system) && is_word(architecture) => {
                Ok(Self(text.to_owned()))
            }
            _ => Err("write a system and an architecture, such as linux_amd64"),
        }
    }
}

/// Each of the `given` platforms once, or else this machine's.
pub(super) fn or_own<'a>(given: &'a [Platform], locations: &'a Locations) -> BTreeSet<&'a str> {
    match given {
        [] => [locations.platform.as_str()].into(),
        _ => given.iter().map(|platform| platform.0.as_str()).collect(),
    }
}
