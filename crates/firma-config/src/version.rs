//! Version numbers and the constraints that select them.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

/// Why a text is not a version or a constraint.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VersionError {
    /// The text is not a version number.
    #[error("{0:?} is not a version number such as \"1.2.0\" or \"1.2.0-beta1\"")]
    Version(String),
    /// One of the comma-separated parts is not a constraint.
    #[error(
        "{0:?} is not a version constraint: write a version, alone or after one of \
         =, !=, >, >=, <, <= and ~>, and put commas between constraints"
    )]
    Constraint(String),
}

/// A version number, ordered as Semantic Versioning orders them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Version {
    /// The first number.
    pub major: u64,
    /// The second number.
    pub minor: u64,
    /// The third number.
    pub patch: u64,
    /// What follows `-`.
    pub prerelease: Option<Arc<str>>,
    /// What follows `+`. Constraints ignore it.
    pub metadata: Option<Arc<str>>,
}

impl Version {
    /// The release of Terraform whose language firma implements.
    pub const LANGUAGE: Self = Self::new(1, 16, 0);

    /// The release of OpenTofu whose language it implements.
    pub const OPENTOFU: Self = Self::new(1, 12, 6);

    /// A release.
    pub const fn new(major: u64, minor: u64, patch: u64) -> Self {
        Self {
            major,
            minor,
            patch,
            prerelease: None,
            metadata: None,
        }
    }

    fn precedence(&self, other: &Self) -> Ordering {
        let numbers = |version: &Self| (version.major, version.minor, version.patch);
        numbers(self).cmp(&numbers(other)).then_with(|| {
            match (&self.prerelease, &other.prerelease) {
                (Some(left), Some(right)) => identifiers(left).cmp(identifiers(right)),
                (left, right) => left.is_none().cmp(&right.is_none()),
            }
        })
    }

    /// Reads a version, and counts the numbers that were written; those left out are zero.
    fn read(text: &str) -> Option<(Self, usize)> {
        let (text, metadata) = split_suffix(text, '+')?;
        let (text, prerelease) = split_suffix(text, '-')?;
        let numbers: Vec<u64> = text
            .split('.')
            .map(|n| n.parse().ok())
            .collect::<Option<_>>()?;
        let (major, minor, patch) = match numbers[..] {
            [major] => (major, 0, 0),
            [major, minor] => (major, minor, 0),
            [major, minor, patch] => (major, minor, patch),
            _ => return None,
        };
        Some((
            Self {
                major,
                minor,
                patch,
                prerelease,
                metadata,
            },
            numbers.len(),
        ))
    }
}

/// The parts of a prerelease as sort keys: `Ok` (numbers) sorts before `Err` (words).
fn identifiers(prerelease: &str) -> impl Iterator<Item = Result<u64, &str>> {
    prerelease
        .split('.')
        .map(|part| part.parse().map_err(|_| part))
}

fn split_suffix(text: &str, separator: char) -> Option<(&str, Option<Arc<str>>)> {
    let Some((head, suffix)) = text.split_once(separator) else {
        return Some((text, None));
    };
    let valid = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    suffix
        .split('.')
        .all(valid)
        .then(|| (head, Some(suffix.into())))
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.precedence(other)
            .then_with(|| self.prerelease.cmp(&other.prerelease))
            .then_with(|| self.metadata.cmp(&other.metadata))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)?;
        self.prerelease
            .iter()
            .try_for_each(|text| write!(f, "-{text}"))?;
        self.metadata
            .iter()
            .try_for_each(|text| write!(f, "+{text}"))
    }
}

impl FromStr for Version {
    type Err = VersionError;

    fn from_str(text: &str) -> Result<Self, VersionError> {
        let (version, _) = Self::read(text).ok_or_else(|| VersionError::Version(text.into()))?;
        Ok(version)
    }
}

/// In the order that a lock file lists the constraints on one version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Operator {
    Above,
    AtLeast,
    Exactly,
    /// `~> 1.2.3`
    SameMinor,
    /// `~> 1.2`
    SameMajor,
    AtMost,
    Below,
    Not,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Constraint {
    version: Version,
    operator: Operator,
}

/// Terraform reads the constraints on providers and those on itself by slightly different rules.
#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Provider,
    /// Allows a leading `v`, and gives `~> 1` no upper bound.
    Language,
}

impl Constraint {
    fn read(text: &str, dialect: Dialect) -> Option<Self> {
        let number = text.trim_start_matches(['<', '>', '=', '!', '~']);
        let symbol = text.strip_suffix(number)?;
        let number = match dialect {
            Dialect::Provider => number.trim_start(),
            Dialect::Language => number.trim_start().trim_start_matches('v'),
        };
        let (version, numbers_written) = Version::read(number)?;
        let operator = match (symbol, numbers_written) {
            ("" | "=", _) => Operator::Exactly,
            ("!=", _) => Operator::Not,
            (">", _) => Operator::Above,
            (">=", _) => Operator::AtLeast,
            ("<", _) => Operator::Below,
            ("<=", _) => Operator::AtMost,
            ("~>", 1) if dialect == Dialect::Language => Operator::AtLeast,
            ("~>", 3) => Operator::SameMinor,
            ("~>", _) => Operator::SameMajor,
            _ => return None,
        };
        Some(Self { version, operator })
    }

    fn allows(&self, version: &Version) -> bool {
        let order = version.precedence(&self.version);
        let same_major = version.major == self.version.major;
        match self.operator {
            Operator::Above => order.is_gt(),
            Operator::AtLeast => order.is_ge(),
            Operator::Exactly => order.is_eq(),
            Operator::SameMinor => {
                order.is_ge() && same_major && version.minor == self.version.minor
            }
            Operator::SameMajor => order.is_ge() && same_major,
            Operator::AtMost => order.is_le(),
            Operator::Below => order.is_lt(),
            Operator::Not => order.is_ne(),
        }
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = &self.version;
        match self.operator {
            Operator::Above => write!(f, "> {version}"),
            Operator::AtLeast => write!(f, ">= {version}"),
            Operator::Exactly => write!(f, "{version}"),
            Operator::SameMinor => write!(f, "~> {version}"),
            Operator::SameMajor => {
                write!(f, "~> {}.{}", version.major, version.minor)?;
                version
                    .prerelease
                    .iter()
                    .try_for_each(|text| write!(f, "-{text}"))
            }
            Operator::AtMost => write!(f, "<= {version}"),
            Operator::Below => write!(f, "< {version}"),
            Operator::Not => write!(f, "!= {version}"),
        }
    }
}

/// Constraints that must all hold, such as `>= 1.2, < 2.0`. The default allows every release.
///
/// `Display` gives the normal form that a lock file holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Constraints(BTreeSet<Constraint>);

impl Constraints {
    /// Whether there are no constraints.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the constraints of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.0.extend(other.0.iter().cloned());
    }

    /// Whether `version` meets them all. A prerelease must also be asked for by its exact number.
    pub fn allows(&self, version: &Version) -> bool {
        let named = || {
            self.0
                .iter()
                .any(|constraint| constraint.operator == Operator::Exactly)
        };
        self.0.iter().all(|constraint| constraint.allows(version))
            && (version.prerelease.is_none() || named())
    }

    /// Whether they pin Terraform to older releases than [`Version::LANGUAGE`], of which one is
    /// from before `version`.
    pub fn pins_before(&self, version: &Version) -> bool {
        !self.allows(&Version::LANGUAGE) && self.oldest().is_some_and(|it| it < *version)
    }

    /// Whether the Terraform that they pin may refuse the states of later releases, as it did before
    /// 0.14. One that could be 1.0 or later is taken to be.
    pub fn locks_out_of_states(&self) -> bool {
        let mut stable = self.clone();
        stable.0.insert(Constraint {
            version: Version::new(1, 0, 0),
            operator: Operator::AtLeast,
        });
        self.pins_before(&Version::new(0, 14, 0)) && stable.oldest().is_none()
    }

    /// The oldest release that meets them all. It is one that they name, or the next.
    fn oldest(&self) -> Option<Version> {
        let named = self.0.iter().map(|it| &it.version).flat_map(|it| {
            [it.patch, it.patch.saturating_add(1)]
                .map(|patch| Version::new(it.major, it.minor, patch))
        });
        let candidates = named.chain([Version::default()]);
        candidates.filter(|it| self.allows(it)).min()
    }

    /// Whether `version` fails them by being too old.
    pub(crate) fn need_newer_than(&self, version: &Version) -> bool {
        self.0.iter().any(|constraint| {
            constraint.operator != Operator::Not
                && !constraint.allows(version)
                && (constraint.operator == Operator::Above || *version < constraint.version)
        })
    }

    /// Reads the value of `required_version`.
    pub fn for_language(text: &str) -> Result<Self, VersionError> {
        Self::read(text, Dialect::Language)
    }

    fn read(text: &str, dialect: Dialect) -> Result<Self, VersionError> {
        let read = |part: &str| {
            Constraint::read(part, dialect).ok_or_else(|| VersionError::Constraint(part.into()))
        };
        text.split(',')
            .map(str::trim)
            .map(read)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

impl fmt::Display for Constraints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<String> = self.0.iter().map(Constraint::to_string).collect();
        f.write_str(&parts.join(", "))
    }
}

impl FromStr for Constraints {
    type Err = VersionError;

    /// Reads the constraints on a provider. A blank text has none.
    fn from_str(text: &str) -> Result<Self, VersionError> {
        if text.trim().is_empty() {
            Ok(Self::default())
        } else {
            Self::read(text, Dialect::Provider)
        }
    }
}
