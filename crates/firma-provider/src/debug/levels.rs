//! A provider has one log, and the user and firma's evidence each want it at levels of their own.
//!
//! The provider is told the more detailed of the two, and each gets only the lines that it asked for.

use std::collections::BTreeMap;

use firma_environment::Environment;
use log::{Level, LevelFilter};

const SDK: &str = "TF_LOG_SDK";

/// The level that a `TF_LOG` variable names. As in Terraform, any other word asks for everything.
pub fn log_level(word: &str) -> LevelFilter {
    word.parse().unwrap_or(LevelFilter::Trace)
}

#[derive(Clone)]
pub(crate) struct Levels {
    /// That of the whole log.
    level: Level,
    environment: Environment,
    /// What firma needs, by variable.
    needed: BTreeMap<String, LevelFilter>,
}

impl Levels {
    pub(super) fn new(
        level: Level,
        environment: &Environment,
        needed: &[(String, String)],
    ) -> Self {
        let needed = needed
            .iter()
            .map(|(name, word)| (name.clone(), log_level(word)));
        Self {
            level,
            environment: environment.clone(),
            needed: needed.collect(),
        }
    }

    /// The variables that the provider gets in place of the user's.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (&str, String)> {
        self.needed.iter().map(|(name, needed)| {
            let inherited = name.starts_with(SDK).then_some(SDK);
            let wanted = self.wanted([name.as_str()].into_iter().chain(inherited));
            (name.as_str(), wanted.max(*needed).as_str().to_lowercase())
        })
    }

    pub(super) fn user_wants(&self, module: &str, level: Level) -> bool {
        let names = variables_of(module);
        // The provider has heeded the user's other variables itself.
        let is_raised = names.iter().any(|it| self.needed.contains_key(it));
        level <= self.level && (!is_raised || level <= self.wanted(names.iter().map(|it| &**it)))
    }

    pub(super) fn firma_needs(&self, module: &str, level: Level) -> bool {
        let names = variables_of(module);
        match names.iter().find_map(|it| self.needed.get(it)) {
            Some(needed) => level <= *needed,
            None => !names.iter().any(|it| it == SDK),
        }
    }

    /// The level of the first of `names` that the user has set, or else that of the log.
    fn wanted<'a>(&self, mut names: impl Iterator<Item = &'a str>) -> LevelFilter {
        let word = names.find_map(|it| self.environment.variable(it));
        word.map_or(self.level.to_level_filter(), log_level)
    }
}

/// The variables that set the level of a module such as `sdk.proto` or `aws`, the nearest first.
fn variables_of(module: &str) -> [String; 2] {
    let module = module.to_uppercase().replace('-', "_");
    let root = module.split('.').next().unwrap_or_default();
    let prefix = match root {
        "SDK" => "TF_LOG",
        _ => "TF_LOG_PROVIDER",
    };
    [module.replace('.', "_").as_str(), root].map(|it| format!("{prefix}_{it}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn levels(level: Level, given: &[(&str, &str)]) -> Levels {
        let needed = [
            ("TF_LOG_PROVIDER_AWS", "debug"),
            ("TF_LOG_SDK_PROTO", "trace"),
        ];
        let needed = needed.map(|(name, word)| (name.to_owned(), word.to_owned()));
        Levels::new(
            level,
            &Environment::new("/", given.iter().copied()),
            &needed,
        )
    }

    fn words(levels: &Levels) -> Vec<String> {
        levels.variables().map(|(_, word)| word).collect()
    }

    #[test]
    fn a_user_who_asks_for_less_takes_nothing_from_firma() {
        let given = [("TF_LOG_SDK", "off"), ("TF_LOG_PROVIDER_AWS", "warn")];
        let levels = levels(Level::Trace, &given);
        assert_eq!(words(&levels), ["debug", "trace"]);
        for (module, level) in [("sdk.proto", Level::Trace), ("aws.aws-base", Level::Debug)] {
            assert!(levels.firma_needs(module, level) && !levels.user_wants(module, level));
        }
        assert!(levels.user_wants("aws", Level::Warn));
    }

    #[test]
    fn a_user_who_asks_for_more_adds_nothing_to_the_evidence() {
        let levels = levels(Level::Trace, &[]);
        assert_eq!(words(&levels), ["trace", "trace"]);
        for (module, level) in [("sdk.framework", Level::Error), ("aws", Level::Trace)] {
            assert!(!levels.firma_needs(module, level) && levels.user_wants(module, level));
        }
        assert!(levels.firma_needs("provider.terraform-provider-aws", Level::Trace));
    }
}
