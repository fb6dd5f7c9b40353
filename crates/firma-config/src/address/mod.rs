//! The names of modules, resources and providers, in Terraform's spelling.
//!
//! Every address is cheap to clone, is written by `Display` and read by `FromStr`, is a string to
//! serde, and sorts as `terraform state list` does.

mod key;
mod module;
mod parse;
mod provider;
mod resource;
mod target;

pub use key::InstanceKey;
pub use module::{ModuleAddress, ModuleInstance, ModulePath, ModuleStep};
pub use parse::AddressError;
pub(crate) use parse::{Part, Reader};
pub use provider::{ProviderConfig, ProviderSource};
pub use resource::{AbsResource, ConfigResource, Mode, Resource, ResourceInstance};
pub use target::Target;

/// Makes each type a string to serde, through its `Display` and `FromStr`.
macro_rules! serde_as_string {
    ($($name:ty),*) => {$(
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let text = String::deserialize(deserializer)?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }
    )*};
}

serde_as_string!(
    ModulePath,
    ModuleInstance,
    Resource,
    ConfigResource,
    AbsResource,
    ResourceInstance,
    ProviderSource,
    ProviderConfig,
    Target
);
