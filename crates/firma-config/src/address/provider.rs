use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::parse::{AddressError, Reader};
use super::{InstanceKey, ModulePath};

const TERRAFORM_REGISTRY: &str = "registry.terraform.io";
const OPENTOFU_REGISTRY: &str = "registry.opentofu.org";
const BUILTIN_HOST: &str = "terraform.io";
const BUILTIN_NAMESPACE: &str = "builtin";
/// The namespace of providers in states written before providers had one.
const LEGACY_NAMESPACE: &str = "-";

/// A provider's full name: `registry.terraform.io/hashicorp/aws`.
///
/// `==` compares the spelling. Use [`Self::canonical`] to compare names that may come from
/// OpenTofu or from an old state.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, derive_more::Display)]
#[display("{host}/{namespace}/{name}")]
pub struct ProviderSource {
    /// The registry, in lower case, with a port if it has one.
    pub host: Arc<str>,
    /// Who publishes it, in lower case.
    pub namespace: Arc<str>,
    /// Its own name, in lower case.
    pub name: Arc<str>,
}

impl ProviderSource {
    /// `terraform.io/builtin/terraform`, which has `terraform_data`.
    pub fn builtin() -> Self {
        Self::from_parts(BUILTIN_HOST, BUILTIN_NAMESPACE, "terraform")
    }

    /// The provider that a local name means when `required_providers` gives it no source.
    pub fn implied(local_name: &str) -> Self {
        match local_name {
            "terraform" => Self::builtin(),
            name => Self::from_parts(TERRAFORM_REGISTRY, "hashicorp", name),
        }
    }

    /// Whether it is part of the engine, and so is never installed.
    pub fn is_builtin(&self) -> bool {
        &*self.host == BUILTIN_HOST && &*self.namespace == BUILTIN_NAMESPACE
    }

    /// Whether it is spelled as only OpenTofu does.
    pub fn is_from_opentofu(&self) -> bool {
        &*self.host == OPENTOFU_REGISTRY
    }

    /// The one spelling shared by all names of this provider: OpenTofu's registry becomes
    /// Terraform's, and the legacy namespace `-` the implied one.
    pub fn canonical(&self) -> Self {
        if &*self.namespace == LEGACY_NAMESPACE {
            Self::implied(&self.name)
        } else if &*self.host == OPENTOFU_REGISTRY {
            Self {
                host: TERRAFORM_REGISTRY.into(),
                ..self.clone()
            }
        } else {
            self.clone()
        }
    }

    /// The name as people write it, without the default registry: `hashicorp/aws`.
    pub fn short(&self) -> String {
        if &*self.host == TERRAFORM_REGISTRY {
            format!("{}/{}", self.namespace, self.name)
        } else {
            self.to_string()
        }
    }

    /// Whether `part` can be a provider's namespace or name.
    pub(crate) fn is_valid_part(part: &str) -> bool {
        let word = |word: &str| !word.is_empty() && word.chars().all(char::is_alphanumeric);
        part.split('-').all(word)
    }

    fn from_parts(host: &str, namespace: &str, name: &str) -> Self {
        Self {
            host: host.to_lowercase().into(),
            namespace: namespace.to_lowercase().into(),
            name: name.to_lowercase().into(),
        }
    }
}

fn is_valid_host(host: &str) -> bool {
    let (name, port) = host.split_once(':').unwrap_or((host, "443"));
    let label =
        |label: &str| !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || c == '-');
    name.split('.').all(label) && port.parse::<u16>().is_ok()
}

impl FromStr for ProviderSource {
    type Err = AddressError;

    /// Reads `[[host/]namespace/]name`.
    fn from_str(text: &str) -> Result<Self, AddressError> {
        let invalid = |reason: &str| Err(AddressError::new(text, reason));
        let (host, namespace, name) = match text.split('/').collect::<Vec<_>>()[..] {
            [name] => (TERRAFORM_REGISTRY, "hashicorp", name),
            [namespace, name] => (TERRAFORM_REGISTRY, namespace, name),
            [host, namespace, name] => (host, namespace, name),
            _ => return invalid("a provider source has the form [host/]namespace/name"),
        };
        if !is_valid_host(host) {
            return invalid("its first part is not a host name");
        }
        // A private registry may have underscores there.
        let valid_namespace =
            namespace == LEGACY_NAMESPACE || namespace.split('_').all(Self::is_valid_part);
        if !valid_namespace || !Self::is_valid_part(name) {
            return invalid(
                "a provider's namespace and name hold letters and digits, joined by single dashes",
            );
        }
        Ok(Self::from_parts(
            host.trim_end_matches(":443"),
            namespace,
            name,
        ))
    }
}

/// One configuration of a provider: `module.a.provider["registry.terraform.io/hashicorp/aws"].b`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ProviderConfig {
    /// The module that has the `provider` block; the root for an implied configuration.
    pub module: ModulePath,
    /// Which provider.
    pub source: ProviderSource,
    /// The block's `alias`.
    pub alias: Option<Arc<str>>,
    /// Which instance, if the block has `for_each` and one of them is meant.
    pub key: Option<InstanceKey>,
}

impl ProviderConfig {
    /// The root module's configuration of `source` that has no alias.
    pub fn root_default(source: ProviderSource) -> Self {
        Self {
            module: ModulePath::root(),
            source,
            alias: None,
            key: None,
        }
    }

    /// An instance of the same block or, with no key, the block itself.
    pub fn with_key(&self, key: Option<InstanceKey>) -> Self {
        Self {
            key,
            ..self.clone()
        }
    }

    /// The same configuration, with [`ProviderSource::canonical`].
    pub fn canonical(&self) -> Self {
        Self {
            source: self.source.canonical(),
            ..self.clone()
        }
    }
}

impl fmt::Display for ProviderConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module
            .qualify(format_args!("provider[\"{}\"]", self.source), f)?;
        self.alias
            .iter()
            .try_for_each(|alias| write!(f, ".{alias}"))?;
        self.key.iter().try_for_each(|key| key.fmt(f))
    }
}

impl FromStr for ProviderConfig {
    type Err = AddressError;

    /// Also reads Terraform 0.12's `provider.aws.alias`, as the implied provider of that name.
    fn from_str(text: &str) -> Result<Self, AddressError> {
        const FORM: &str = "a provider configuration has the form provider[\"SOURCE\"].ALIAS";
        Reader::whole(text, |reader| {
            let module = reader.module_path()?;
            if !reader.keyword("provider") {
                return Err(FORM);
            }
            let source = match reader.key() {
                Some(InstanceKey::Str(source)) => source.parse().map_err(|_| FORM)?,
                Some(InstanceKey::Int(_)) => return Err(FORM),
                None => ProviderSource::implied(&reader.name().ok_or(FORM)?),
            };
            Ok(Self {
                module,
                source,
                alias: reader.name(),
                key: reader.key(),
            })
        })
    }
}
