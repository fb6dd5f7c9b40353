//! Reading MessagePack.

use std::borrow::Cow;
use std::sync::Arc;

use super::reader::{Reader, Token};
use super::{REFINED_UNKNOWN, key};
use crate::codec::{self, child_type, deeper, required, unsupported_attribute};
use crate::json::decode_type;
use crate::{Bound, Number, ObjectType, PathError, Refinements, Step, Type, Value};

/// Reads a value of type `ty`.
pub fn decode(bytes: &[u8], ty: &Type) -> Result<Value, PathError> {
    let mut reader = Reader(bytes);
    let value = reader.value(ty, 0)?;
    if !reader.0.is_empty() {
        return Err(PathError::new("more data follows the value"));
    }
    Ok(value)
}

impl<'a> Reader<'a> {
    fn value(&mut self, ty: &Type, depth: usize) -> Result<Value, PathError> {
        match (self.token()?, ty) {
            (Token::Nil, _) => Ok(Value::null(ty.clone())),
            (Token::Extension(REFINED_UNKNOWN, map), _) => Reader(map).refined_unknown(ty),
            // The protocol says to take every other extension as a plain unknown.
            (Token::Extension(..), _) => Ok(Value::unknown(ty.clone())),
            (Token::Bool(bool), Type::Bool) => Ok(Value::bool(bool)),
            (token, Type::Number) => number(token).map(Value::number),
            (Token::Bytes(bytes), Type::String) => {
                Ok(Value::string(String::from_utf8_lossy(bytes)))
            }
            (Token::Array(2), Type::Dynamic) => {
                let ty = decode_type(&self.text()?)?;
                self.value(&ty, deeper(depth)?)
            }
            (_, Type::Dynamic) => Err(PathError::new("a pair of a type and a value is required")),
            (Token::Array(length), Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
                self.sequence(ty, length, deeper(depth)?)
            }
            (Token::Map(length), Type::Map(_)) => self.map(ty, length, deeper(depth)?),
            (Token::Map(length), Type::Object(ty)) => self.object(ty, length, deeper(depth)?),
            _ => Err(required(ty)),
        }
    }

    fn text(&mut self) -> Result<Cow<'a, str>, PathError> {
        match self.token()? {
            Token::Bytes(bytes) => Ok(String::from_utf8_lossy(bytes)),
            _ => Err(required(&Type::String)),
        }
    }

    fn sequence(&mut self, ty: &Type, length: usize, depth: usize) -> Result<Value, PathError> {
        let mut items = Vec::new();
        for at in 0..length {
            let item = self.value(child_type(ty, at), depth);
            items.push(item.map_err(|error| error.within(Step::Index(at)))?);
        }
        codec::sequence(ty, items)
    }

    fn map(&mut self, ty: &Type, length: usize, depth: usize) -> Result<Value, PathError> {
        let mut entries = Vec::new();
        for at in 0..length {
            let key: Arc<str> = self.text()?.into();
            match self.value(child_type(ty, at), depth) {
                Ok(item) => entries.push((key, item)),
                Err(error) => return Err(error.within(Step::Key(key))),
            }
        }
        codec::map(ty, entries)
    }

    fn object(
        &mut self,
        ty: &Arc<ObjectType>,
        length: usize,
        depth: usize,
    ) -> Result<Value, PathError> {
        let names = ty.names();
        let mut slots = vec![None; ty.len()];
        for expected in 0..length {
            let name = self.text()?;
            // Attributes nearly always come sorted.
            let at = match names.get(expected) {
                Some(next) if **next == *name => expected,
                _ => ty
                    .position(&name)
                    .ok_or_else(|| unsupported_attribute(&name))?,
            };
            let item = self.value(&ty.types()[at], depth);
            slots[at] =
                Some(item.map_err(|error| error.within(Step::Attribute(names[at].clone())))?);
        }
        if let Some(at) = slots.iter().position(Option::is_none) {
            return Err(PathError::new(format!(
                "attribute {:?} is required",
                names[at]
            )));
        }
        let mut items = Vec::with_capacity(slots.len());
        items.extend(slots.into_iter().flatten());
        Ok(Value::object_of(ty, items))
    }

    fn refined_unknown(mut self, ty: &Type) -> Result<Value, PathError> {
        let Token::Map(length) = self.token()? else {
            return Err(bad_refinement());
        };
        let mut facts = Refinements::default();
        for _ in 0..length {
            match number(self.token()?)?.to_i64() {
                Some(key::IS_NULL) if self.flag()? => return Ok(Value::null(ty.clone())),
                Some(key::IS_NULL) => facts.not_null = true,
                Some(key::PREFIX) => facts.prefix = Some(self.text()?.into()),
                Some(key::LOWER) => facts.lower = Some(self.bound()?),
                Some(key::UPPER) => facts.upper = Some(self.bound()?),
                Some(key::MIN_LENGTH) => facts.min_length = self.count()?,
                Some(key::MAX_LENGTH) => facts.max_length = Some(self.count()?),
                _ => self.skip()?,
            }
        }
        Ok(Value::unknown(ty.clone()).refine(facts))
    }

    fn flag(&mut self) -> Result<bool, PathError> {
        match self.token()? {
            Token::Bool(flag) => Ok(flag),
            _ => Err(bad_refinement()),
        }
    }

    fn count(&mut self) -> Result<usize, PathError> {
        number(self.token()?)?.to_usize().ok_or_else(bad_refinement)
    }

    fn bound(&mut self) -> Result<Bound, PathError> {
        let Token::Array(2) = self.token()? else {
            return Err(bad_refinement());
        };
        Ok(Bound {
            number: number(self.token()?)?,
            inclusive: self.flag()?,
        })
    }
}

fn number(token: Token<'_>) -> Result<Number, PathError> {
    match token {
        Token::Number(number) => Ok(number),
        Token::Bytes(text) => String::from_utf8_lossy(text)
            .parse::<Number>()
            .map_err(|error| PathError::new(error.to_string())),
        _ => Err(required(&Type::Number)),
    }
}

fn bad_refinement() -> PathError {
    PathError::new("the refinements of an unknown value are malformed")
}
