//! The patterns of `include` and `exclude`.

use firma_config::address::ProviderSource;

/// `[host/]namespace/name`, where a `*` stands for any part and must be followed only by `*`s.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    example: ProviderSource,
    wildcards: usize,
}

impl Pattern {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut parts: Vec<&str> = text.split('/').collect();
        let wildcards = parts.iter().rev().take_while(|part| **part == "*").count();
        for part in parts.iter_mut().rev().take(wildcards) {
            *part = "any";
        }
        let example = parts.join("/").parse().ok().filter(|_| parts.len() > 1)?;
        Some(Self { example, wildcards })
    }

    pub(crate) fn matches(&self, source: &ProviderSource) -> bool {
        let same = [
            source.name == self.example.name,
            source.namespace == self.example.namespace,
            source.host == self.example.host,
        ];
        same.into_iter().skip(self.wildcards).all(|same| same)
    }
}
