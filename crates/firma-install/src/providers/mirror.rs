//! A folder of providers, laid out as `HOST/NAMESPACE/NAME/` and then either `VERSION/PLATFORM/`
//! or `terraform-provider-NAME_VERSION_PLATFORM.zip`.

use std::io;
use std::path::{Path, PathBuf};

use firma_config::address::ProviderSource;

use super::offer::{Offer, Origin};
use crate::files::names_in;

/// The versions of `source` that `mirror` has for `platform`.
pub(crate) fn offers(
    mirror: &Path,
    source: &ProviderSource,
    platform: &str,
) -> io::Result<Vec<Offer>> {
    let prefix = format!("terraform-provider-{}_", source.name);
    let suffix = format!("_{platform}.zip");
    let mut offers = Vec::new();
    for folder in folders_of(mirror, source)? {
        for name in names_in(&folder)? {
            let lower = name.to_lowercase();
            let packed = lower.strip_prefix(&prefix);
            let (version, path) = match packed.and_then(|rest| rest.strip_suffix(&suffix)) {
                Some(version) => (version, folder.join(&name)),
                None => (name.as_str(), folder.join(&name).join(platform)),
            };
            if let Ok(version) = version.parse()
                && path.exists()
            {
                offers.push(Offer {
                    source: source.clone(),
                    version,
                    origin: Origin::Local(path),
                });
            }
        }
    }
    Ok(offers)
}

/// Names of providers ignore case, and people lay out mirrors in the publisher's spelling.
fn folders_of(mirror: &Path, source: &ProviderSource) -> io::Result<Vec<PathBuf>> {
    let mut folders = vec![mirror.to_owned()];
    for part in [&source.host, &source.namespace, &source.name] {
        for folder in std::mem::take(&mut folders) {
            let names = names_in(&folder)?.into_iter();
            let matching = names.filter(|name| name.to_lowercase() == **part);
            folders.extend(matching.map(|name| folder.join(name)));
        }
    }
    Ok(folders)
}
