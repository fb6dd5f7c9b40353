//! Binary floating-point numbers with a significand of 512 bits.

mod double;
mod text;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use dashu_base::Approximation;
use dashu_float::round::mode::HalfEven;
use dashu_float::{Context, FBig, FpResult};
use dashu_int::IBig;
use dashu_int::ops::{BitTest, DivRem, UnsignedAbs};

type Float = dashu_float::Repr<2>;

const PRECISION: usize = 512;
const ROUNDING: Context<HalfEven> = Context::new(PRECISION);
/// At a set precision `dashu` may keep one bit more, so results are made exact and then rounded.
const EXACT: Context<HalfEven> = Context::new(0);
/// Numbers are written without an exponent, so the limit on it also bounds their text.
const MAX_DECIMAL_EXPONENT: isize = 10_000;
const MAX_BINARY_EXPONENT: isize = 33_220;

/// A number of the language: finite or infinite, and never NaN. As in Terraform there is a `-0`,
/// which equals zero but is written with its sign.
///
/// `Display` gives the shortest decimal that reads back as the same number, with no exponent.
#[derive(Clone, Eq, derive_more::Debug)]
#[debug("{}", self)]
pub struct Number(Repr);

/// Each ordinary number but zero has one representation.
#[derive(Clone, PartialEq, Eq)]
enum Repr {
    Small(i64),
    MinusZero,
    /// Finite, and not an `i64`.
    Big(Arc<Float>),
    Infinite {
        negative: bool,
    },
    Double(Arc<double::Double>),
}

/// Why a number could not be read or computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    /// The text is not a number.
    #[error("a number is required")]
    Syntax,
    /// The number is too large, or too close to zero.
    #[error("the number is out of range: its size must be between 1e-10000 and 1e10000")]
    OutOfRange,
    /// The operation, which the text names, has no result.
    #[error("can't {0}")]
    Undefined(&'static str),
}

impl Number {
    /// Zero.
    pub const ZERO: Self = Self(Repr::Small(0));
    /// Greater than every finite number.
    pub const INFINITY: Self = Self(Repr::Infinite { negative: false });
    /// Less than every finite number.
    pub const NEG_INFINITY: Self = Self(Repr::Infinite { negative: true });

    /// The number that the float's shortest decimal spells, so that `0.1_f64` equals `0.1` in a
    /// configuration. NaN has none.
    pub fn from_f64(float: f64) -> Option<Self> {
        if float == 0.0 {
            return Some(Self::zero(float.is_sign_negative()));
        }
        if float.fract() == 0.0 && float.abs() < 9e15 {
            return Some(Self::from(float as i64));
        }
        format!("{float:e}").parse().ok()
    }

    fn from_float(float: Float) -> Result<Self, NumberError> {
        let bits = float.significand().unsigned_abs().bit_len() as isize;
        if bits == 0 {
            return Ok(Self::ZERO);
        }
        let magnitude = bits + float.exponent();
        if magnitude.abs() > MAX_BINARY_EXPONENT {
            return Err(NumberError::OutOfRange);
        }
        if float.exponent() >= 0
            && magnitude <= 64
            && let Ok(small) = i64::try_from(float.significand() << float.exponent().unsigned_abs())
        {
            return Ok(Self::from(small));
        }
        Ok(Self(Repr::Big(Arc::new(float))))
    }

    /// The number nearest to `significand × 2^exponent`.
    fn nearest(significand: IBig, exponent: isize) -> Result<Self, NumberError> {
        let rounded = ROUNDING.convert_int::<2>(significand).value().into_repr();
        let (significand, scale) = rounded.into_parts();
        Self::from_float(Float::new(significand, exponent + scale))
    }

    fn rounded(exact: FpResult<FBig<HalfEven, 2>>) -> Result<Self, NumberError> {
        let exact = exact
            .map_err(|_| NumberError::OutOfRange)?
            .value()
            .into_repr();
        if exact.significand().is_zero() {
            return Ok(Self::ZERO);
        }
        let (significand, exponent) = exact.into_parts();
        Self::nearest(significand, exponent)
    }

    /// The number nearest to `dividend / divisor × 2^exponent`. Neither integer is zero.
    fn quotient(dividend: IBig, divisor: &IBig, exponent: isize) -> Result<Self, NumberError> {
        // The quotient gets bits to spare, and a last one that stands for the remainder, so that
        // rounding it rounds the exact value.
        let spare = PRECISION + 2 + divisor.unsigned_abs().bit_len();
        let (quotient, remainder) = (dividend << spare).div_rem(divisor);
        let last = remainder.signum() * divisor.signum();
        Self::nearest((quotient << 1) + last, exponent - spare as isize - 1)
    }

    /// An integer of at most [`PRECISION`] significant bits, no larger than some valid number.
    fn from_integer(integer: IBig) -> Self {
        match i64::try_from(&integer) {
            Ok(small) => Self::from(small),
            Err(_) => Self(Repr::Big(Arc::new(Float::new(integer, 0)))),
        }
    }

    fn float(&self) -> Float {
        match &self.0 {
            Repr::Small(small) => Float::new(IBig::from(*small), 0),
            Repr::MinusZero => Self::ZERO.float(),
            Repr::Big(float) => Float::clone(float),
            Repr::Double(double) => double.ordinary.float(),
            Repr::Infinite { negative: false } => Float::infinity(),
            Repr::Infinite { negative: true } => Float::neg_infinity(),
        }
    }

    fn infinity(negative: bool) -> Self {
        Self(Repr::Infinite { negative })
    }

    fn zero(minus: bool) -> Self {
        Self(if minus {
            Repr::MinusZero
        } else {
            Repr::Small(0)
        })
    }

    /// Whether the number is zero, of either sign.
    pub fn is_zero(&self) -> bool {
        matches!(self.0, Repr::Small(0) | Repr::MinusZero)
    }

    /// Whether the number is less than zero.
    pub fn is_negative(&self) -> bool {
        *self < Self::ZERO
    }

    /// Whether the number is written with a minus sign: it is negative, or `-0`.
    pub fn has_minus(&self) -> bool {
        self.0 == Repr::MinusZero || self.is_negative()
    }

    /// The same number, but zero in place of `-0`.
    pub fn without_minus_zero(&self) -> &Self {
        if self.is_zero() { &Self::ZERO } else { self }
    }

    /// Whether the number is one of the two infinities.
    pub fn is_infinite(&self) -> bool {
        matches!(self.0, Repr::Infinite { .. })
    }

    /// Whether the number is finite and whole.
    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Repr::Small(_) | Repr::MinusZero => true,
            Repr::Big(float) => float.exponent() >= 0,
            Repr::Double(double) => double.ordinary.is_integer(),
            Repr::Infinite { .. } => false,
        }
    }

    /// The number as an `i64`, if it is whole and fits.
    pub fn to_i64(&self) -> Option<i64> {
        match self.ordinary().0 {
            Repr::Small(small) => Some(small),
            Repr::MinusZero => Some(0),
            _ => None,
        }
    }

    /// The number as a `usize`, if it is whole and fits.
    pub fn to_usize(&self) -> Option<usize> {
        usize::try_from(self.to_i64()?).ok()
    }

    /// The nearest `f64`.
    pub fn to_f64(&self) -> f64 {
        match &self.0 {
            Repr::Small(small) => *small as f64,
            Repr::MinusZero => -0.0,
            Repr::Double(double) => double.float(),
            _ => self.float().to_f64().value(),
        }
    }

    /// The number as an `f64`, if both that float and its shortest decimal are exactly the number.
    pub(crate) fn to_short_f64(&self) -> Option<f64> {
        let Approximation::Exact(float) = self.float().to_f64() else {
            return self.is_infinite().then(|| self.to_f64());
        };
        (Self::from_f64(float)? == *self).then_some(float)
    }

    /// The sum.
    pub fn add(&self, other: &Self) -> Result<Self, NumberError> {
        match (&self.0, &other.0) {
            (Repr::Small(a), Repr::Small(b)) => Ok(Self::from(i128::from(*a) + i128::from(*b))),
            (Repr::MinusZero, _) => Ok(other.clone()),
            (Repr::Double(_), _) | (_, Repr::Double(_)) => {
                self.calculate(other, |a, b| a + b, Self::add)
            }
            (Repr::Infinite { .. }, Repr::Infinite { .. }) if self != other => {
                Err(NumberError::Undefined("add infinities of opposite signs"))
            }
            (Repr::Infinite { .. }, _) => Ok(self.clone()),
            (_, Repr::Infinite { .. }) => Ok(other.clone()),
            _ => Self::rounded(EXACT.add(&self.float(), &other.float())),
        }
    }

    /// The difference.
    pub fn sub(&self, other: &Self) -> Result<Self, NumberError> {
        if self.is_infinite() && self == other {
            return Err(NumberError::Undefined("subtract infinity from itself"));
        }
        self.add(&other.neg())
    }

    /// The product.
    pub fn mul(&self, other: &Self) -> Result<Self, NumberError> {
        let minus = || self.has_minus() != other.has_minus();
        let is_zero = self.is_zero() || other.is_zero();
        let is_infinite = self.is_infinite() || other.is_infinite();
        match (&self.0, &other.0) {
            _ if is_zero && is_infinite => Err(NumberError::Undefined("multiply zero by infinity")),
            _ if is_zero => Ok(Self::zero(minus())),
            _ if is_infinite => Ok(Self::infinity(minus())),
            (Repr::Double(_), _) | (_, Repr::Double(_)) => self.multiply_floats(other),
            (Repr::Small(a), Repr::Small(b)) => Ok(Self::from(i128::from(*a) * i128::from(*b))),
            _ => Self::rounded(EXACT.mul(&self.float(), &other.float())),
        }
    }

    /// The quotient. Any number but zero, divided by zero, is infinite.
    pub fn div(&self, other: &Self) -> Result<Self, NumberError> {
        let minus = || self.has_minus() != other.has_minus();
        match (&self.0, &other.0) {
            _ if self.is_zero() && other.is_zero() => {
                Err(NumberError::Undefined("divide zero by zero"))
            }
            (Repr::Infinite { .. }, Repr::Infinite { .. }) => {
                Err(NumberError::Undefined("divide infinity by infinity"))
            }
            _ if self.is_infinite() || other.is_zero() => Ok(Self::infinity(minus())),
            _ if self.is_zero() || other.is_infinite() => Ok(Self::zero(minus())),
            (Repr::Double(_), _) | (_, Repr::Double(_)) => {
                self.calculate(other, |a, b| a / b, Self::div)
            }
            (Repr::Small(a), Repr::Small(b)) if a.checked_rem(*b) == Some(0) => {
                Ok(Self::from(a / b))
            }
            _ => {
                let (dividend, up) = self.float().into_parts();
                let (divisor, down) = other.float().into_parts();
                Self::quotient(dividend, &divisor, up - down)
            }
        }
    }

    /// The remainder of a division that rounds towards zero. As in Terraform, `x % 0` is `x`.
    pub fn rem(&self, other: &Self) -> Result<Self, NumberError> {
        match (&self.0, &other.0) {
            (Repr::Infinite { .. }, _) | (_, Repr::Infinite { .. }) => {
                Err(NumberError::Undefined("take a remainder with infinity"))
            }
            _ if other.is_zero() => Ok(self.clone()),
            (Repr::Double(_), _) | (_, Repr::Double(_)) => self.exact().rem(&other.exact()),
            (Repr::Small(a), Repr::Small(b)) => Ok(Self::from(a.wrapping_rem(*b))),
            _ => self.sub(&other.mul(&self.div(other)?.trunc())?),
        }
    }

    /// The number with the other sign.
    pub fn neg(&self) -> Self {
        match &self.0 {
            Repr::Small(0) | Repr::MinusZero => Self::zero(!self.has_minus()),
            Repr::Small(small) => Self::from(-i128::from(*small)),
            // 2^63 is not an `i64`, but its negation is.
            Repr::Big(float) if float.exponent() == 63 => {
                Self::from_integer(-(float.significand() << 63))
            }
            Repr::Big(_) => Self(Repr::Big(Arc::new(-self.float()))),
            Repr::Double(double) => Self::from_double(-double.float()).unwrap_or(Self::ZERO),
            Repr::Infinite { negative } => Self::infinity(!negative),
        }
    }

    /// The absolute value.
    pub fn abs(&self) -> Self {
        if self.has_minus() {
            self.neg()
        } else {
            self.clone()
        }
    }

    /// The nearest whole number below, or the number itself if it is whole or infinite.
    pub fn floor(&self) -> Self {
        match &self.0 {
            Repr::Big(float) if float.exponent() < 0 => {
                Self::from_integer(float.significand() >> float.exponent().unsigned_abs())
            }
            Repr::Double(_) if !self.is_integer() => self.exact().floor(),
            _ => self.without_minus_zero().clone(),
        }
    }

    /// The nearest whole number above, or the number itself if it is whole or infinite.
    pub fn ceil(&self) -> Self {
        self.neg().floor().neg().without_minus_zero().clone()
    }

    /// The number without its fraction.
    pub fn trunc(&self) -> Self {
        if self.is_negative() {
            self.ceil()
        } else {
            self.floor()
        }
    }
}

impl From<i64> for Number {
    fn from(small: i64) -> Self {
        Self(Repr::Small(small))
    }
}

impl From<i32> for Number {
    fn from(small: i32) -> Self {
        Self::from(i64::from(small))
    }
}

impl From<i128> for Number {
    fn from(integer: i128) -> Self {
        i64::try_from(integer).map_or_else(|_| Self::from_integer(integer.into()), Self::from)
    }
}

impl From<u64> for Number {
    fn from(integer: u64) -> Self {
        Self::from(i128::from(integer))
    }
}

impl From<usize> for Number {
    fn from(integer: usize) -> Self {
        Self::from(integer as u64)
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.ordinary().0 == other.ordinary().0 || (self.is_zero() && other.is_zero())
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Small(a), Repr::Small(b)) => a.cmp(b),
            _ => self.float().cmp(&other.float()),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.0 {
            Repr::Small(small) => small.hash(state),
            Repr::MinusZero => Self::ZERO.hash(state),
            Repr::Big(float) => (float.significand(), float.exponent()).hash(state),
            Repr::Infinite { negative } => negative.hash(state),
            Repr::Double(double) => double.ordinary.hash(state),
        }
    }
}
