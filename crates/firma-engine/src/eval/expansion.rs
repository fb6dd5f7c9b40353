//! Which instances `count` or `for_each` asks for.

use std::sync::Arc;

use firma_config::Repetition;
use firma_config::address::InstanceKey;
use firma_syntax::Diagnostic;
use firma_value::{Type, Value, View, convert};

use super::flaw::Flaw;
use super::scope::Scope;

/// The most instances that one `count` may ask for.
const MAX_COUNT: usize = 1_000_000;

/// The instances of a block, each at a position.
pub(crate) enum Expansion {
    Single,
    /// None, by `enabled = false`.
    Disabled,
    Count(usize),
    /// Keys and values, sorted by key.
    ForEach(Vec<(Arc<str>, Value)>),
    /// Not known yet, or not for any inputs: one instance with no key stands for all.
    Sample(Iteration),
    /// Not known, and of no interest.
    Unknown,
}

/// What `count` and `each` mean in one instance.
#[derive(Clone)]
pub(crate) enum Iteration {
    None,
    Count { index: Value },
    Each { key: Value, value: Value },
}

/// The key that a string or a whole number stands for.
pub(crate) fn instance_key(value: &Value) -> Option<InstanceKey> {
    match value.as_number() {
        Some(number) => number.to_usize().map(InstanceKey::Int),
        None => value.as_shared_str().cloned().map(InstanceKey::Str),
    }
}

impl Iteration {
    /// What is known of an instance from its key alone.
    pub(crate) fn of_key(key: Option<&InstanceKey>) -> Self {
        match key {
            None => Self::None,
            Some(InstanceKey::Int(index)) => Self::Count {
                index: Value::number(*index),
            },
            Some(InstanceKey::Str(key)) => Self::Each {
                key: Value::string(key.clone()),
                value: Value::dynamic(),
            },
        }
    }

    /// The key of its instance, if that is known.
    pub(crate) fn key(&self) -> Option<InstanceKey> {
        match self {
            Self::None => None,
            Self::Count { index: key } | Self::Each { key, .. } => instance_key(key),
        }
    }
}

impl Expansion {
    /// The one instance that stands for all that `repetition` may ask for.
    pub(crate) fn sample(repetition: &Repetition) -> Self {
        Self::Sample(match repetition {
            Repetition::Single | Repetition::Enabled(_) => Iteration::None,
            Repetition::Count(_) => Iteration::Count {
                index: Value::unknown(Type::Number),
            },
            Repetition::ForEach(_) => Iteration::Each {
                key: Value::unknown(Type::String),
                value: Value::dynamic(),
            },
        })
    }

    pub(crate) fn is_sample(&self) -> bool {
        matches!(self, Self::Sample(_))
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = Option<InstanceKey>> {
        (0..self.len()).map(|position| self.key(position))
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Single | Self::Sample(_) => 1,
            Self::Count(count) => *count,
            Self::ForEach(entries) => entries.len(),
            Self::Disabled | Self::Unknown => 0,
        }
    }

    pub(crate) fn key(&self, position: usize) -> Option<InstanceKey> {
        match self {
            Self::Count(_) => Some(InstanceKey::Int(position)),
            Self::ForEach(entries) => Some(InstanceKey::Str(entries[position].0.clone())),
            Self::Single | Self::Disabled | Self::Sample(_) | Self::Unknown => None,
        }
    }

    pub(crate) fn position(&self, key: Option<&InstanceKey>) -> Option<usize> {
        match (self, key) {
            (Self::Single, None) => Some(0),
            (Self::Count(count), Some(InstanceKey::Int(index))) => {
                (index < count).then_some(*index)
            }
            (Self::ForEach(entries), Some(InstanceKey::Str(key))) => {
                entries.binary_search_by(|(it, _)| it.cmp(key)).ok()
            }
            _ => None,
        }
    }

    pub(crate) fn iteration(&self, position: usize) -> Iteration {
        match self {
            Self::Single | Self::Disabled | Self::Unknown => Iteration::None,
            Self::Count(_) => Iteration::Count {
                index: Value::number(position),
            },
            Self::ForEach(entries) => Iteration::Each {
                key: Value::string(entries[position].0.clone()),
                value: entries[position].1.clone(),
            },
            Self::Sample(iteration) => iteration.clone(),
        }
    }

    /// The value of the whole block, from those of its instances.
    pub(super) fn gather(&self, mut members: impl Iterator<Item = Value>) -> Value {
        match self {
            Self::Single => members.next().unwrap_or_else(Value::dynamic),
            Self::Disabled => Value::null(Type::Dynamic),
            Self::Count(_) => Value::tuple(members),
            Self::ForEach(entries) => {
                Value::object(entries.iter().map(|(key, _)| key.clone()).zip(members))
            }
            Self::Sample(_) | Self::Unknown => {
                Value::dynamic().with_marks(members.map(|it| it.marks()).collect())
            }
        }
    }
}

/// Why a value gives no instances.
enum Unusable {
    Unknown,
    Invalid(String, &'static str),
    /// A flaw that has a summary of its own.
    Named(&'static str, String),
}

impl Scope<'_> {
    /// Evaluates a block's `count` or `for_each`.
    pub(crate) fn expand(&self, repetition: &Repetition) -> Result<Expansion, Flaw> {
        let (keyword, expr, found) = match repetition {
            Repetition::Single => return Ok(Expansion::Single),
            Repetition::Enabled(expr) => {
                let value = self.typed(expr, &Type::Bool, "Invalid enabled argument")?;
                ("enabled", expr, enabled(&value))
            }
            Repetition::Count(expr) => ("count", expr, count(&self.evaluate(expr)?)),
            Repetition::ForEach(expr) => ("for_each", expr, for_each(&self.evaluate(expr)?)),
        };
        let error = |detail: String, hint: &str| {
            let error = Diagnostic::error(format!("Invalid {keyword} argument"), detail);
            self.showing(expr, error.at(&expr.span).hint(hint))
        };
        match found {
            Err(Unusable::Named(summary, detail)) => {
                Err(self.refusal(expr, summary, detail).into())
            }
            Err(Unusable::Invalid(detail, hint)) => Err(error(detail, hint).into()),
            _ if self.eval.terms.for_any_inputs => Ok(Expansion::sample(repetition)),
            Ok(expansion) => Ok(expansion),
            Err(Unusable::Unknown) if self.eval.terms.allows_unknown_instances => {
                Ok(Expansion::Unknown)
            }
            Err(Unusable::Unknown) => {
                let detail = format!(
                    "The {keyword} value depends on attributes that are not known until apply, \
                     so the plan cannot tell which instances there will be."
                );
                let hint = "Derive it from values that are written in the configuration, \
                            or first apply what it depends on with -target.";
                Err(Flaw::Unknown(error(detail, hint).into()))
            }
        }
    }
}

fn refuse_ephemeral(keyword: &str, value: &Value) -> Result<(), Unusable> {
    if !value.marks().is_ephemeral() {
        return Ok(());
    }
    Err(Unusable::Invalid(
        format!(
            "The {keyword} value is ephemeral, and a plan must store which instances there are."
        ),
        "Derive it from values that are not ephemeral.",
    ))
}

fn enabled(value: &Value) -> Result<Expansion, Unusable> {
    refuse_ephemeral("enabled", value)?;
    match value.as_bool() {
        _ if value.is_sensitive() => Err(Unusable::Invalid(
            "The enabled value is sensitive, and any plan would show it.".into(),
            "If that does no harm, pass it through nonsensitive().",
        )),
        Some(true) => Ok(Expansion::Single),
        Some(false) => Ok(Expansion::Disabled),
        None => Err(Unusable::Unknown),
    }
}

fn count(value: &Value) -> Result<Expansion, Unusable> {
    let invalid = |detail: String| Unusable::Invalid(detail, "Give a whole number, 0 or more.");
    refuse_ephemeral("count", value)?;
    // A number of instances shows in any plan, so a sensitive count has nothing left to hide.
    let number = convert(&value.unmarked(), &Type::Number).map_err(|error| {
        let detail = format!("The count value is unsuitable: {error}.");
        Unusable::Named("Incorrect value type", detail)
    })?;
    match number.view() {
        View::Unknown(_) => Err(Unusable::Unknown),
        View::Number(number) if number.is_negative() || !number.is_integer() => Err(invalid(
            "The count value is negative or has a fraction.".into(),
        )),
        View::Number(number) => match number.to_usize() {
            Some(count) if count <= MAX_COUNT => Ok(Expansion::Count(count)),
            _ => Err(Unusable::Invalid(
                format!("The count value is past firma's limit of {MAX_COUNT} instances."),
                "Check how it is computed.",
            )),
        },
        _ => Err(invalid("The count value is null.".into())),
    }
}

fn for_each(value: &Value) -> Result<Expansion, Unusable> {
    let invalid = |detail: String| {
        Unusable::Invalid(
            detail,
            "Give a map, or a set of strings: toset() makes one of a list.",
        )
    };
    refuse_ephemeral("for_each", value)?;
    if value.is_sensitive() {
        return Err(Unusable::Invalid(
            "The for_each value is sensitive, and its keys would show in addresses.".into(),
            "If the keys are not secret, pass them through nonsensitive().",
        ));
    }
    let wrong_type = || invalid(format!("The for_each value has the type {}.", value.ty()));
    let wrong_member = |found: &str| {
        let detail = format!("A set for for_each must hold strings, and this one {found}.");
        Unusable::Named("Invalid for_each set argument", detail)
    };
    match value.view() {
        View::Null => Err(invalid("The for_each value is null.".into())),
        View::Map(entries) | View::Object(entries) => {
            let entries = entries.iter().map(|(key, it)| (key.clone(), it.clone()));
            Ok(Expansion::ForEach(entries.collect()))
        }
        View::Set(_) if !value.is_wholly_known() => Err(Unusable::Unknown),
        View::Set(items) if items.iter().any(Value::is_null) => Err(wrong_member("contains null")),
        View::Set(items) => {
            let entry = |item: &Value| Some((item.as_shared_str()?.clone(), item.clone()));
            let entries: Option<Vec<_>> = items.iter().map(entry).collect();
            let mut entries =
                entries.ok_or_else(|| wrong_member(&format!("is a {}", value.ty())))?;
            entries.sort_by(|left, right| left.0.cmp(&right.0));
            Ok(Expansion::ForEach(entries))
        }
        View::Unknown(_) => match value.ty() {
            Type::Dynamic | Type::Map(_) | Type::Object(_) | Type::Set(_) => Err(Unusable::Unknown),
            _ => Err(wrong_type()),
        },
        _ => Err(wrong_type()),
    }
}
