use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::InstanceKey;
use super::parse::{AddressError, Reader};

/// A place in the tree of module calls, whatever their instances: `module.a.module.b`.
pub type ModulePath = ModuleAddress<Arc<str>>;

/// One instance of a module: `module.a[0].module.b["x"]`.
pub type ModuleInstance = ModuleAddress<ModuleStep>;

/// The calls that lead from the root to a module: a [`ModulePath`] or a [`ModuleInstance`].
///
/// The root is the default, and is written as the empty string.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModuleAddress<Call>(Arc<[Call]>);

/// One call on the way to a [`ModuleInstance`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleStep {
    /// The label of the `module` block.
    pub name: Arc<str>,
    /// Which instance, if the call has `count` or `for_each`.
    pub key: Option<InstanceKey>,
}

impl<Call: Clone + PartialEq> ModuleAddress<Call> {
    /// The root module.
    pub fn root() -> Self {
        Self::default()
    }

    /// Whether this is the root module.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The caller and the last call, or `None` for the root.
    pub fn split_last(&self) -> Option<(Self, &Call)> {
        let (last, rest) = self.0.split_last()?;
        Some((Self(rest.into()), last))
    }

    /// The caller, or `None` for the root.
    pub fn parent(&self) -> Option<Self> {
        self.split_last().map(|(parent, _)| parent)
    }

    /// Whether this is `ancestor` or lies below it.
    pub fn starts_with(&self, ancestor: &Self) -> bool {
        self.0.starts_with(&ancestor.0)
    }

    /// Writes the address of something in this module.
    pub(super) fn qualify(&self, name: impl fmt::Display, f: &mut fmt::Formatter<'_>) -> fmt::Result
    where
        Self: fmt::Display,
    {
        let dot = if self.is_root() { "" } else { "." };
        write!(f, "{self}{dot}{name}")
    }
}

impl ModulePath {
    /// The names of the calls, from the root down.
    pub fn names(&self) -> &[Arc<str>] {
        &self.0
    }

    /// The module that this one calls under `name`.
    pub fn child(&self, name: impl Into<Arc<str>>) -> Self {
        self.0.iter().cloned().chain([name.into()]).collect()
    }

    /// What this path means when it is written in the module at `home`.
    pub fn below(&self, home: &Self) -> Self {
        (self.names().iter()).fold(home.clone(), |path, name| path.child(name.clone()))
    }

    /// The instance that has no key at any level.
    pub fn unkeyed(&self) -> ModuleInstance {
        let step = |name: &Arc<str>| ModuleStep {
            name: name.clone(),
            key: None,
        };
        self.0.iter().map(step).collect()
    }
}

impl ModuleInstance {
    /// The calls, from the root down.
    pub fn steps(&self) -> &[ModuleStep] {
        &self.0
    }

    /// An instance of the call `name` in this module.
    pub fn child(&self, name: impl Into<Arc<str>>, key: Option<InstanceKey>) -> Self {
        let step = ModuleStep {
            name: name.into(),
            key,
        };
        self.0.iter().cloned().chain([step]).collect()
    }

    /// The module that this is an instance of.
    pub fn path(&self) -> ModulePath {
        self.0.iter().map(|step| step.name.clone()).collect()
    }

    /// Whether [`Self::path`] is `path`, without allocating.
    pub(crate) fn is_instance_of(&self, path: &ModulePath) -> bool {
        self.0.iter().map(|step| &step.name).eq(path.names())
    }
}

impl<Call> Default for ModuleAddress<Call> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<Call> FromIterator<Call> for ModuleAddress<Call> {
    fn from_iter<I: IntoIterator<Item = Call>>(calls: I) -> Self {
        Self(calls.into_iter().collect())
    }
}

/// The shallower comes first.
impl<Call: Ord> Ord for ModuleAddress<Call> {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.0.len(), &self.0).cmp(&(other.0.len(), &other.0))
    }
}

impl<Call: Ord> PartialOrd for ModuleAddress<Call> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for ModulePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for name in self.names() {
            write!(f, "{separator}module.{name}")?;
            separator = ".";
        }
        Ok(())
    }
}

impl FromStr for ModulePath {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Reader::whole(text, Reader::module_path)
    }
}

impl fmt::Display for ModuleInstance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for step in self.steps() {
            write!(f, "{separator}module.{}", step.name)?;
            if let Some(key) = &step.key {
                key.fmt(f)?;
            }
            separator = ".";
        }
        Ok(())
    }
}

impl FromStr for ModuleInstance {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        Reader::whole(text, Reader::module_instance)
    }
}
