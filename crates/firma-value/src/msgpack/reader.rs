//! Splitting MessagePack into tokens. Nothing is allocated for a length that the input claims.

use rmp::Marker;

use crate::{Number, PathError};

/// A scalar, or the header of a container.
pub(super) enum Token<'a> {
    Nil,
    Bool(bool),
    Number(Number),
    /// A string or binary data; providers use either for text.
    Bytes(&'a [u8]),
    Array(usize),
    Map(usize),
    Extension(i8, &'a [u8]),
}

/// The input that is still to be read.
pub(super) struct Reader<'a>(pub(super) &'a [u8]);

impl<'a> Reader<'a> {
    pub(super) fn token(&mut self) -> Result<Token<'a>, PathError> {
        let [marker] = self.fixed()?;
        Ok(match Marker::from_u8(marker) {
            Marker::Null => Token::Nil,
            Marker::True => Token::Bool(true),
            Marker::False => Token::Bool(false),
            Marker::FixPos(integer) => integer_token(integer),
            Marker::FixNeg(integer) => integer_token(integer),
            Marker::U8 => integer_token(u8::from_be_bytes(self.fixed()?)),
            Marker::U16 => integer_token(u16::from_be_bytes(self.fixed()?)),
            Marker::U32 => integer_token(u32::from_be_bytes(self.fixed()?)),
            Marker::U64 => integer_token(u64::from_be_bytes(self.fixed()?)),
            Marker::I8 => integer_token(i8::from_be_bytes(self.fixed()?)),
            Marker::I16 => integer_token(i16::from_be_bytes(self.fixed()?)),
            Marker::I32 => integer_token(i32::from_be_bytes(self.fixed()?)),
            Marker::I64 => integer_token(i64::from_be_bytes(self.fixed()?)),
            Marker::F32 => float_token(f32::from_be_bytes(self.fixed()?).into())?,
            Marker::F64 => float_token(f64::from_be_bytes(self.fixed()?))?,
            Marker::FixStr(length) => Token::Bytes(self.take(length.into())?),
            Marker::Str8 | Marker::Bin8 => self.bytes(1)?,
            Marker::Str16 | Marker::Bin16 => self.bytes(2)?,
            Marker::Str32 | Marker::Bin32 => self.bytes(4)?,
            Marker::FixArray(length) => Token::Array(length.into()),
            Marker::Array16 => Token::Array(self.length(2)?),
            Marker::Array32 => Token::Array(self.length(4)?),
            Marker::FixMap(length) => Token::Map(length.into()),
            Marker::Map16 => Token::Map(self.length(2)?),
            Marker::Map32 => Token::Map(self.length(4)?),
            Marker::FixExt1 => self.extension(1)?,
            Marker::FixExt2 => self.extension(2)?,
            Marker::FixExt4 => self.extension(4)?,
            Marker::FixExt8 => self.extension(8)?,
            Marker::FixExt16 => self.extension(16)?,
            Marker::Ext8 => self.length(1).and_then(|length| self.extension(length))?,
            Marker::Ext16 => self.length(2).and_then(|length| self.extension(length))?,
            Marker::Ext32 => self.length(4).and_then(|length| self.extension(length))?,
            Marker::Reserved => return Err(PathError::new("the data is not MessagePack")),
        })
    }

    /// Passes over one value with all that is inside it.
    pub(super) fn skip(&mut self) -> Result<(), PathError> {
        let mut pending = 1_usize;
        while pending > 0 {
            pending = (pending - 1).saturating_add(match self.token()? {
                Token::Array(length) => length,
                Token::Map(length) => length.saturating_mul(2),
                _ => 0,
            });
        }
        Ok(())
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8], PathError> {
        self.0.split_off(..count).ok_or_else(ended)
    }

    fn fixed<const N: usize>(&mut self) -> Result<[u8; N], PathError> {
        self.take(N)?.try_into().map_err(|_| ended())
    }

    /// Reads a length that is `width` bytes wide.
    fn length(&mut self, width: usize) -> Result<usize, PathError> {
        Ok(self
            .take(width)?
            .iter()
            .fold(0, |length, &byte| length << 8 | usize::from(byte)))
    }

    fn bytes(&mut self, width: usize) -> Result<Token<'a>, PathError> {
        let length = self.length(width)?;
        self.take(length).map(Token::Bytes)
    }

    fn extension(&mut self, length: usize) -> Result<Token<'a>, PathError> {
        let kind = i8::from_be_bytes(self.fixed()?);
        Ok(Token::Extension(kind, self.take(length)?))
    }
}

fn integer_token(integer: impl Into<i128>) -> Token<'static> {
    Token::Number(Number::from(integer.into()))
}

fn float_token(float: f64) -> Result<Token<'static>, PathError> {
    let number = Number::from_f64(float).ok_or_else(|| PathError::new("NaN is not a number"))?;
    Ok(Token::Number(number))
}

fn ended() -> PathError {
    PathError::new("the data ends in the middle of a value")
}
