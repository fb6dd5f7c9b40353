//! The `provider_installation` block.

use std::collections::BTreeMap;
use std::path::PathBuf;

use firma_config::address::ProviderSource;
use firma_http::Url;

use super::pattern::Pattern;
use super::syntax::{Item, Mistake};

#[derive(Debug, Default)]
pub(crate) struct Installation {
    pub(crate) methods: Vec<Method>,
    /// The folders in `dev_overrides`, by canonical name.
    pub(crate) overrides: BTreeMap<ProviderSource, PathBuf>,
}

/// One place that providers come from.
#[derive(Clone, Debug)]
pub(crate) struct Method {
    pub(crate) kind: Kind,
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
    /// How often a package's download is tried again.
    pub(crate) retries: Option<u32>,
    /// Whether a mirror's checksums for other platforms are locked too.
    pub(crate) trusts_all_hashes: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Folder(PathBuf),
    /// The registry that a provider's name gives.
    Direct,
    NetworkMirror(Url),
    /// OpenTofu's, which is refused where it is needed.
    OciMirror,
}

impl Method {
    /// A method for every provider.
    pub(crate) fn unfiltered(kind: Kind) -> Self {
        Self {
            kind,
            include: Vec::new(),
            exclude: Vec::new(),
            retries: None,
            trusts_all_hashes: false,
        }
    }

    pub(crate) fn serves(&self, source: &ProviderSource) -> bool {
        let included = self.include.iter().any(|pattern| pattern.matches(source));
        (included || self.include.is_empty()) && !self.excludes(source)
    }

    pub(crate) fn excludes(&self, source: &ProviderSource) -> bool {
        self.exclude.iter().any(|pattern| pattern.matches(source))
    }
}

pub(super) fn read(items: &[Item]) -> Result<Installation, Mistake> {
    let mut installation = Installation::default();
    for item in items {
        for body in item.bodies()? {
            if item.key == "dev_overrides" {
                for entry in body {
                    let source = entry.key.parse::<ProviderSource>();
                    let source = source.map_err(|error| entry.mistake(error.to_string()))?;
                    let folder = entry.text()?.into();
                    installation.overrides.insert(source.canonical(), folder);
                }
            } else {
                installation.methods.push(read_method(item, body)?);
            }
        }
    }
    Ok(installation)
}

fn read_method(block: &Item, body: &[Item]) -> Result<Method, Mistake> {
    let setting = |name: &str| body.iter().rfind(|item| item.key == name);
    let required = |name: &str| {
        let text = setting(name).and_then(|item| item.text().ok());
        text.ok_or_else(|| block.mistake(format!("{} needs a {name:?} in quotes", block.key)))
    };
    let kind = match block.key.as_str() {
        "filesystem_mirror" => Kind::Folder(required("path")?.into()),
        "network_mirror" => {
            Kind::NetworkMirror(mirror_url(required("url")?).map_err(|what| block.mistake(what))?)
        }
        "direct" => Kind::Direct,
        "oci_mirror" => Kind::OciMirror,
        other => return Err(block.mistake(format!("{other:?} is no installation method"))),
    };
    Ok(Method {
        kind,
        include: setting("include").map_or(Ok(Vec::new()), patterns)?,
        exclude: setting("exclude").map_or(Ok(Vec::new()), patterns)?,
        retries: setting("download_retry_count")
            .map(Item::number)
            .transpose()?,
        trusts_all_hashes: setting("trust_all_hashes").map_or(Ok(false), Item::switch)?,
    })
}

/// Nothing but TLS vouches for a mirror's packages.
pub(crate) fn mirror_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| url.scheme() == "https");
    url.ok_or("the URL of a network mirror must start with https://")
}

fn patterns(item: &Item) -> Result<Vec<Pattern>, Mistake> {
    let pattern = |text| {
        Pattern::parse(text).ok_or_else(|| {
            item.mistake(format!(
                "{text:?} is not a pattern such as \"hashicorp/*\" or \"example.com/*/*\""
            ))
        })
    };
    item.texts()?.into_iter().map(pattern).collect()
}
