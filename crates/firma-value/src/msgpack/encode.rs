//! Writing MessagePack.

use rmp::encode::{self as write, ByteBuf};

use super::{MAX_REFINEMENT_BYTES, REFINED_UNKNOWN, key};
use crate::codec::{child_type, deeper, prepare};
use crate::json::encode_type;
use crate::{Number, PathError, Refinements, Type, Value, View};

/// Writes a value as type `ty`, converting it first if need be. Fails on a mark.
pub fn encode(value: &Value, ty: &Type) -> Result<Vec<u8>, PathError> {
    let mut writer = Writer::default();
    writer.value(&*prepare(value, ty)?, ty, 0)?;
    Ok(writer.0.into_vec())
}

/// Writing to memory cannot fail, so the results of `rmp` are dropped here.
#[derive(Default)]
struct Writer(ByteBuf);

impl Writer {
    fn value(&mut self, value: &Value, ty: &Type, depth: usize) -> Result<(), PathError> {
        if *ty == Type::Dynamic && *value.ty() != Type::Dynamic {
            _ = write::write_array_len(&mut self.0, 2);
            _ = write::write_bin(&mut self.0, encode_type(value.ty()).as_bytes());
            return self.value(value, value.ty(), deeper(depth)?);
        }
        match value.view() {
            View::Null => _ = write::write_nil(&mut self.0),
            View::Unknown(known) => self.unknown(known),
            View::Bool(bool) => _ = write::write_bool(&mut self.0, bool),
            View::Number(number) => self.number(number),
            View::String(text) => _ = write::write_str(&mut self.0, text),
            _ => self.container(value, ty, deeper(depth)?)?,
        }
        Ok(())
    }

    fn container(&mut self, value: &Value, ty: &Type, depth: usize) -> Result<(), PathError> {
        let length = u32::try_from(value.children().len())
            .map_err(|_| PathError::new("the collection has too many elements"))?;
        let entries = value.entries();
        _ = match entries {
            Some(_) => write::write_map_len(&mut self.0, length),
            None => write::write_array_len(&mut self.0, length),
        };
        for (at, child) in value.children().iter().enumerate() {
            if let Some(entries) = entries {
                _ = write::write_str(&mut self.0, &entries.keys()[at]);
            }
            self.value(child, child_type(ty, at), depth)
                .map_err(|error| error.within(value.step_to(at)))?;
        }
        Ok(())
    }

    /// A float serves only if it is the number exactly, and its shortest digits are too: the
    /// reader may take it either way. Any other number goes as decimal text.
    fn number(&mut self, number: &Number) {
        if let Some(integer) = number.to_i64() {
            _ = write::write_sint(&mut self.0, integer);
        } else if let Some(float) = number.to_short_f64() {
            _ = write::write_f64(&mut self.0, float);
        } else {
            _ = write::write_str(&mut self.0, &number.to_string());
        }
    }

    fn unknown(&mut self, known: &Refinements) {
        let mut map = Self::refinements(known);
        if map.len() > MAX_REFINEMENT_BYTES {
            // Only bounds of hundreds of digits get here, and a refinement may always be dropped.
            map = Self::refinements(&Refinements {
                lower: None,
                upper: None,
                ..known.clone()
            });
        }
        let (extension, content) = if known.is_empty() {
            (0, &[0][..])
        } else {
            (REFINED_UNKNOWN, &map[..])
        };
        _ = write::write_ext_meta(&mut self.0, content.len() as u32, extension);
        self.0.as_mut_vec().extend_from_slice(content);
    }

    fn refinements(known: &Refinements) -> Vec<u8> {
        let bound = |bound: &crate::Bound| {
            Value::tuple([bound.number.clone().into(), bound.inclusive.into()])
        };
        let facts = [
            (key::IS_NULL, known.not_null.then_some(Value::bool(false))),
            (key::PREFIX, known.prefix.clone().map(Value::string)),
            (key::LOWER, known.lower.as_ref().map(bound)),
            (key::UPPER, known.upper.as_ref().map(bound)),
            (
                key::MIN_LENGTH,
                (known.min_length > 0).then(|| known.min_length.into()),
            ),
            (key::MAX_LENGTH, known.max_length.map(Value::number)),
        ];
        let mut map = Self::default();
        let count = facts.iter().filter(|(_, fact)| fact.is_some()).count();
        _ = write::write_map_len(&mut map.0, count as u32);
        for (key, fact) in facts {
            if let Some(fact) = fact {
                _ = write::write_sint(&mut map.0, key);
                _ = map.value(&fact, fact.ty(), 0);
            }
        }
        map.0.into_vec()
    }
}
