//! Makes up the values that a provider would compute.

use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};

use firma_provider::Complaint;
use firma_value::schema::{Block, Member};
use firma_value::{Type, Value, convert};

use crate::mocking::Values;

const ALPHABET: &[u8] = b"abcdefghijklmnopqrstuvwxyz0123456789";
const STRING_LENGTH: usize = 8;

/// What becomes of the computed attributes of an object.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Filling {
    /// Those that are null become unknown.
    Defer,
    /// Those that are null get values.
    Nulls,
    /// Those that are unknown get values.
    Unknowns,
}

pub(super) struct Inventor {
    filling: Filling,
    /// Changes with each string, so that the same object gets the same strings again.
    state: Cell<u64>,
}

/// A given value that does not fit: the attribute, and why.
type Misfit = (String, String);

impl Inventor {
    pub(super) fn new(filling: Filling, seed: impl Hash) -> Self {
        let state = Cell::new(hash(seed));
        Self { filling, state }
    }

    /// `object` with its computed attributes filled in, from `values` where they have one.
    pub(super) fn fill(
        &self,
        schema: &Block,
        object: &Value,
        values: &Values,
    ) -> Result<Value, Complaint> {
        let given = values.given.as_ref().map(|(value, _)| value.unmarked());
        self.block(schema, object, given.as_ref())
            .map_err(|(name, reason)| {
                let place = values.given.as_ref().map(|(_, span)| format!(" at {span}"));
                let place = place.unwrap_or_default();
                let detail =
                    format!("The value for {name} that is given{place} does not fit: {reason}.");
                Complaint::error("Failed to compute attribute", detail)
            })
    }

    fn block(
        &self,
        schema: &Block,
        object: &Value,
        given: Option<&Value>,
    ) -> Result<Value, Misfit> {
        let Some(entries) = object.entries() else {
            return Ok(object.clone());
        };
        let members = entries.iter().map(|(name, value)| {
            let given = given.and_then(|it| it.get(name));
            let filled = match schema.member(name) {
                Some(member) => self.member(member, value, given),
                None => Ok(value.clone()),
            };
            filled.map_err(|(inner, reason)| (format!(".{name}{inner}"), reason))
        });
        Ok(object.with_children(members.collect::<Result<_, Misfit>>()?))
    }

    fn member(
        &self,
        member: Member<'_>,
        value: &Value,
        given: Option<&Value>,
    ) -> Result<Value, Misfit> {
        if let Member::Attribute(attribute) = member
            && attribute.computed
        {
            match self.filling {
                Filling::Defer if value.is_null() => {
                    return Ok(Value::unknown(attribute.ty.clone()));
                }
                Filling::Nulls if value.is_null() => return self.value(&attribute.ty, given),
                Filling::Unknowns if value.is_unknown() => return self.value(&attribute.ty, given),
                _ => {}
            }
        }
        match member.nested() {
            Some((nesting, schema)) if nesting.is_single() => self.block(schema, value, given),
            Some((_, schema)) if !value.children().is_empty() => {
                // One object serves all the elements, and a list has one for each.
                let elements = value.children().iter().enumerate().map(|(at, element)| {
                    let own =
                        given.and_then(|it| it.elements().map_or(Some(it), |all| all.get(at)));
                    self.block(schema, element, own)
                });
                Ok(value.with_children(elements.collect::<Result<_, Misfit>>()?))
            }
            _ => Ok(value.clone()),
        }
    }

    /// `given` as a `ty`, with each attribute that it lacks made up.
    fn value(&self, ty: &Type, given: Option<&Value>) -> Result<Value, Misfit> {
        let Some(given) = given else {
            return Ok(self.any(ty));
        };
        let completed = match (
            ty.as_object(),
            ty.element(),
            given.entries(),
            given.elements(),
        ) {
            (Some(object), _, Some(entries), _) => {
                let attributes = object.iter().map(|(name, ty)| {
                    let value = self.value(ty, entries.get(name));
                    let value =
                        value.map_err(|(inner, reason)| (format!(".{name}{inner}"), reason));
                    Ok((name.clone(), value?))
                });
                Value::object(attributes.collect::<Result<Vec<_>, Misfit>>()?)
            }
            (_, Some(element), Some(entries), _) if matches!(ty, Type::Map(_)) => {
                let entries = entries
                    .iter()
                    .map(|(key, it)| Ok((key.clone(), self.value(element, Some(it))?)));
                Value::object(entries.collect::<Result<Vec<_>, Misfit>>()?)
            }
            (_, Some(element), _, Some(elements)) => {
                let elements = elements.iter().map(|it| self.value(element, Some(it)));
                Value::tuple(elements.collect::<Result<Vec<_>, Misfit>>()?)
            }
            _ => given.clone(),
        };
        convert(&completed, ty)
            .map_err(|_| (String::new(), format!("{} required", ty.constraint_name())))
    }

    /// Terraform's choices: a random string, and otherwise zero, false or empty.
    fn any(&self, ty: &Type) -> Value {
        match (ty, ty.element().cloned()) {
            (Type::String, _) => Value::string(self.string()),
            (Type::Number, _) => Value::number(0_usize),
            (Type::Bool, _) => Value::bool(false),
            (Type::Object(object), _) => {
                Value::object(object.iter().map(|(name, ty)| (name.clone(), self.any(ty))))
            }
            (Type::List(_), Some(element)) => Value::list(element, []),
            (Type::Set(_), Some(element)) => Value::set(element, []),
            (Type::Map(_), Some(element)) => Value::map::<&str>(element, []),
            _ => Value::null(ty.clone()),
        }
    }

    fn string(&self) -> String {
        self.state.set(hash(self.state.get()));
        let bytes = self
            .state
            .get()
            .to_le_bytes()
            .into_iter()
            .take(STRING_LENGTH);
        bytes
            .map(|byte| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()]))
            .collect()
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
