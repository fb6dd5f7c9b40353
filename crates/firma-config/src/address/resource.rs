use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::parse::{AddressError, Reader};
use super::{InstanceKey, ModuleInstance, ModulePath};

/// Which kind of block declares a resource. To serde it is its name in lower case.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// A `data` block.
    Data,
    /// A `resource` block.
    Managed,
    /// An `ephemeral` block. It has no object in a state, and no change in a plan.
    Ephemeral,
    /// An `action` block. It has no object in a state, no change in a plan, and no value.
    Action,
    /// A `list` block of a query file. It has no object in a state, and no change in a plan.
    List,
}

impl Mode {
    /// Every mode, the usual one first.
    pub const ALL: [Self; 5] = [
        Self::Managed,
        Self::Data,
        Self::Ephemeral,
        Self::Action,
        Self::List,
    ];

    /// The type of the block.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Data => "data",
            Self::Managed => "resource",
            Self::Ephemeral => "ephemeral",
            Self::Action => "action",
            Self::List => "list",
        }
    }

    /// What messages call a type of this mode.
    pub fn type_noun(self) -> &'static str {
        match self {
            Self::Data => "data source",
            Self::Managed => "resource type",
            Self::Ephemeral => "ephemeral resource",
            Self::Action => "action type",
            Self::List => "list resource",
        }
    }

    /// The mode of the blocks of type `keyword`.
    pub(crate) fn of_keyword(keyword: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mode| mode.keyword() == keyword)
    }
}

/// A resource as its own module names it: `aws_vpc.main`, `data.aws_ami.base`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Resource {
    /// The kind of its block.
    pub mode: Mode,
    /// The block's first label.
    pub type_name: Arc<str>,
    /// The block's second label.
    pub name: Arc<str>,
}

impl Resource {
    /// A resource of either mode.
    pub fn new(mode: Mode, type_name: impl Into<Arc<str>>, name: impl Into<Arc<str>>) -> Self {
        Self {
            mode,
            type_name: type_name.into(),
            name: name.into(),
        }
    }

    /// The local name of the provider that the type implies: all before its first underscore.
    pub fn implied_provider(&self) -> &str {
        self.type_name
            .split_once('_')
            .map_or(&self.type_name, |(provider, _)| provider)
    }
}

/// A `resource` or `data` block in the tree of modules: `module.a.aws_vpc.main`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConfigResource {
    /// The module that declares it.
    pub module: ModulePath,
    /// Its name there.
    pub resource: Resource,
}

/// A resource in one instance of its module, with all its instances: `module.a[0].aws_vpc.main`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AbsResource {
    /// The module instance that holds it.
    pub module: ModuleInstance,
    /// Its name there.
    pub resource: Resource,
}

impl AbsResource {
    /// The block that declares it.
    pub fn config(&self) -> ConfigResource {
        ConfigResource {
            module: self.module.path(),
            resource: self.resource.clone(),
        }
    }

    /// One of its instances.
    pub fn instance(&self, key: Option<InstanceKey>) -> ResourceInstance {
        ResourceInstance {
            module: self.module.clone(),
            resource: self.resource.clone(),
            key,
        }
    }
}

/// One instance of a resource: `module.a[0].aws_subnet.public["b"]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ResourceInstance {
    /// The module instance that holds it.
    pub module: ModuleInstance,
    /// The resource's name there.
    pub resource: Resource,
    /// Which instance, if the block has `count` or `for_each`.
    pub key: Option<InstanceKey>,
}

impl ResourceInstance {
    /// The block that declares it.
    pub fn config(&self) -> ConfigResource {
        ConfigResource {
            module: self.module.path(),
            resource: self.resource.clone(),
        }
    }

    /// The resource that it is an instance of.
    pub fn abs_resource(&self) -> AbsResource {
        AbsResource {
            module: self.module.clone(),
            resource: self.resource.clone(),
        }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.mode != Mode::Managed {
            write!(f, "{}.", self.mode.keyword())?;
        }
        write!(f, "{}.{}", self.type_name, self.name)
    }
}

impl fmt::Display for ConfigResource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module.qualify(&self.resource, f)
    }
}

impl fmt::Display for AbsResource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module.qualify(&self.resource, f)
    }
}

impl fmt::Display for ResourceInstance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module.qualify(&self.resource, f)?;
        self.key.iter().try_for_each(|key| key.fmt(f))
    }
}

impl FromStr for Resource {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Reader::whole(text, Reader::resource)
    }
}

impl FromStr for ConfigResource {
    type Err = AddressError;

    /// Keys are dropped: old states name instances in `dependencies`.
    fn from_str(text: &str) -> Result<Self, AddressError> {
        Ok(text.parse::<ResourceInstance>()?.config())
    }
}

impl FromStr for AbsResource {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Reader::whole(text, |reader| {
            Ok(Self {
                module: reader.module_instance()?,
                resource: reader.resource()?,
            })
        })
    }
}

impl FromStr for ResourceInstance {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Reader::whole(text, |reader| {
            Ok(Self {
                module: reader.module_instance()?,
                resource: reader.resource()?,
                key: reader.key(),
            })
        })
    }
}

impl ConfigResource {
    /// What this address means when it is written in the module at `home`.
    pub fn below(&self, home: &ModulePath) -> Self {
        Self {
            module: self.module.below(home),
            resource: self.resource.clone(),
        }
    }
}
