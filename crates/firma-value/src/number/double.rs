//! The results of `pow` and `log`, which Terraform keeps as 64-bit floats.
//!
//! Such a number has two values. Calculations go on from the float itself, and a text gets the
//! fewest digits that tell it from the next float: 2^62 is 4611686018427387904, and is written
//! 4611686018427388000. For all else it stands for one ordinary number, which is what is stored.

use std::sync::Arc;

use dashu_base::Approximation;

use super::{Number, NumberError, Repr};

/// A float that is finite and not zero.
#[derive(PartialEq, Eq)]
pub(super) struct Double {
    bits: u64,
    /// The float if it is an `i64`, and else its text. That is what Terraform sends to a provider.
    pub(super) ordinary: Number,
}

impl Double {
    pub(super) fn float(&self) -> f64 {
        f64::from_bits(self.bits)
    }
}

impl Number {
    /// The result of a calculation with 64-bit floats. NaN is none.
    pub fn from_double(float: f64) -> Option<Self> {
        if float == 0.0 || !float.is_finite() {
            return Self::from_f64(float);
        }
        let whole = exact(float).filter(|it| it.to_i64().is_some());
        let (bits, ordinary) = (float.to_bits(), whole.or_else(|| written(float))?);
        Some(Self(Repr::Double(Arc::new(Double { bits, ordinary }))))
    }

    /// The number that it equals, and that is stored for it.
    pub fn ordinary(&self) -> &Self {
        match &self.0 {
            Repr::Double(double) => &double.ordinary,
            _ => self,
        }
    }

    /// The ordinary number that a calculation goes on from.
    pub fn exact(&self) -> Self {
        (self.double().and_then(exact)).unwrap_or_else(|| self.ordinary().clone())
    }

    /// The ordinary number that a string made of it spells.
    pub fn written(&self) -> Self {
        (self.double().and_then(written)).unwrap_or_else(|| self.ordinary().clone())
    }

    pub(crate) fn double(&self) -> Option<f64> {
        match &self.0 {
            Repr::Double(double) => Some(double.float()),
            _ => None,
        }
    }

    /// A sum or a quotient with a float in it. That of two floats is rounded to a float.
    pub(super) fn calculate(
        &self,
        other: &Self,
        of_floats: fn(f64, f64) -> f64,
        of_numbers: fn(&Self, &Self) -> Result<Self, NumberError>,
    ) -> Result<Self, NumberError> {
        let float = (self.double().zip(other.double())).map(|(a, b)| of_floats(a, b));
        let rounded = float
            .filter(|it| it.is_normal())
            .and_then(Self::from_double);
        rounded.map_or_else(|| of_numbers(&self.exact(), &other.exact()), Ok)
    }

    /// A product with a float in it. It is never rounded, but that of two floats may be a float.
    pub(super) fn multiply_floats(&self, other: &Self) -> Result<Self, NumberError> {
        let product = self.exact().mul(&other.exact())?;
        Ok(match product.float().to_f64() {
            Approximation::Exact(float) if self.double().and(other.double()).is_some() => {
                Self::from_double(float).unwrap_or(product)
            }
            _ => product,
        })
    }
}

fn exact(float: f64) -> Option<Number> {
    Number::from_float(float.try_into().ok()?).ok()
}

fn written(float: f64) -> Option<Number> {
    power_of_two(float).or_else(|| Number::from_f64(float))
}

/// The digits that Terraform gives `float`, if it is a power of two. The next float towards zero is
/// then twice as near as the next one away. Terraform takes both to be far, and may drop a digit.
fn power_of_two(float: f64) -> Option<Number> {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    if !float.is_normal() || float.to_bits().trailing_zeros() < FRACTION_BITS {
        return None;
    }
    let exact = exact(float)?;
    let slack = exact
        .abs()
        .div(&(1_i64 << f64::MANTISSA_DIGITS).into())
        .ok()?;
    let mut roundings = (0..17).filter_map(|digits| format!("{float:.digits$e}").parse().ok());
    roundings.find(|it: &Number| it.sub(&exact).is_ok_and(|off| off.abs() <= slack))
}
