//! Numbers to and from decimal text.

use std::fmt;
use std::str::FromStr;

use dashu_int::ops::UnsignedAbs;
use dashu_int::{IBig, UBig};

use super::{Float, MAX_DECIMAL_EXPONENT, Number, NumberError, Repr};

/// This many digits tell any two numbers apart.
const ROUND_TRIP_DIGITS: usize = 156;
/// No tie between two numbers in range needs more digits than this to be broken.
const DECIDING_DIGITS: usize = 25_000;

/// The magnitude `digits × 10^exponent`. The digits neither start nor end with a zero.
struct Decimal {
    digits: String,
    exponent: isize,
}

impl Decimal {
    fn new(digits: &str, exponent: isize) -> Self {
        let kept = digits.trim_end_matches('0');
        Self {
            digits: kept.trim_start_matches('0').to_owned(),
            exponent: exponent.saturating_add_unsigned(digits.len() - kept.len()),
        }
    }

    fn exact(float: &Float) -> Self {
        let significand = float.significand().unsigned_abs();
        let shift = float.exponent().unsigned_abs();
        if float.exponent() >= 0 {
            Self::new(&(significand << shift).to_string(), 0)
        } else {
            let scaled = significand * UBig::from(5_u8).pow(shift);
            Self::new(&scaled.to_string(), float.exponent())
        }
    }

    /// How many digits stand before the decimal point; negative when zeros follow it.
    fn point(&self) -> isize {
        self.exponent.saturating_add_unsigned(self.digits.len())
    }

    /// Keeps `count` digits, rounding a tie to even.
    fn round(&self, count: usize) -> Self {
        let (kept, dropped) = self.digits.split_at(count.min(self.digits.len()));
        let odd = kept.ends_with(['1', '3', '5', '7', '9']);
        let exponent = self.exponent + dropped.len() as isize;
        if dropped < "5" || (dropped == "5" && !odd) {
            return Self::new(kept, exponent);
        }
        let raised = kept.parse::<UBig>().unwrap_or_default() + UBig::ONE;
        Self::new(&raised.to_string(), exponent)
    }

    /// The number nearest to this decimal times `2^shift`.
    fn to_number(&self, shift: isize) -> Result<Number, NumberError> {
        if self.digits.is_empty() {
            return Ok(Number::ZERO);
        }
        if self.point().unsigned_abs() > MAX_DECIMAL_EXPONENT.unsigned_abs() + 1 {
            return Err(NumberError::OutOfRange);
        }
        // One last digit stands for all that follow the deciding ones.
        let (deciding, rest) = self.digits.split_at(self.digits.len().min(DECIDING_DIGITS));
        let digits = format!("{deciding}{}", u8::from(!rest.is_empty()));
        let exponent = self.exponent + rest.len() as isize - 1;
        let digits: IBig = digits.parse().map_err(|_| NumberError::Syntax)?;
        let fives = IBig::from(5).pow(exponent.unsigned_abs());
        if exponent >= 0 {
            Number::nearest(digits * fives, exponent + shift)
        } else {
            Number::quotient(digits, &fives, exponent + shift)
        }
    }

    /// The fewest digits that read back as the magnitude of `number`.
    fn shortest(number: &Number) -> Self {
        let (exact, magnitude) = (Self::exact(&number.float()), number.abs());
        let (mut low, mut high) = (1, exact.digits.len().min(ROUND_TRIP_DIGITS));
        while low < high {
            let middle = low.midpoint(high);
            if exact.round(middle).to_number(0).as_ref() == Ok(&magnitude) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        exact.round(high)
    }

    fn positional(&self) -> String {
        let (digits, point) = (&self.digits, self.point());
        if digits.is_empty() {
            "0".to_owned()
        } else if self.exponent >= 0 {
            format!("{digits}{}", "0".repeat(self.exponent.unsigned_abs()))
        } else if point > 0 {
            let (whole, fraction) = digits.split_at(point.unsigned_abs());
            format!("{whole}.{fraction}")
        } else {
            format!("0.{}{digits}", "0".repeat(point.unsigned_abs()))
        }
    }
}

impl Number {
    /// The decimal digits of the magnitude, without trailing zeros, and how many of them stand
    /// before the point: `0.012` gives `("12", -1)`. Zero and the infinities have no digits.
    ///
    /// The exact value is rounded to `count` digits, a tie to even; `usize::MAX` keeps them all.
    /// With `None`, the digits are the fewest that identify the number.
    pub fn digits(&self, count: Option<usize>) -> (String, isize) {
        if self.is_zero() || self.is_infinite() {
            return (String::new(), 0);
        }
        let decimal = match count {
            Some(count) => Decimal::exact(&self.exact().float()).round(count),
            None => Decimal::shortest(&self.written()),
        };
        let point = decimal.point();
        (decimal.digits, point)
    }

    /// The number as C's `%.10g` writes it. Terraform orders sets of structures by this text.
    pub(crate) fn ten_digits(&self) -> String {
        if self.is_infinite()
            || self
                .to_i64()
                .is_some_and(|n| n.unsigned_abs() < 10_000_000_000)
        {
            return self.to_string();
        }
        let sign = if self.is_negative() { "-" } else { "" };
        let decimal = Decimal::exact(&self.float()).round(10);
        let exponent = decimal.point() - 1;
        if (-4..10).contains(&exponent) {
            return format!("{sign}{}", decimal.positional());
        }
        let (first, rest) = decimal.digits.split_at(1);
        let point = if rest.is_empty() { "" } else { "." };
        format!("{sign}{first}{point}{rest}e{exponent:+03}")
    }
}

/// Reads an optional sign, then `Inf` or a decimal with an optional exponent: `e` for a power of
/// ten, or (as Terraform allows in strings) `p` for a power of two.
impl FromStr for Number {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Self, NumberError> {
        if let Ok(small) = text.parse::<i64>()
            && small != 0
        {
            return Ok(Self::from(small));
        }
        let magnitude = parse_magnitude(text.strip_prefix(['+', '-']).unwrap_or(text))?;
        Ok(if text.starts_with('-') {
            magnitude.neg()
        } else {
            magnitude
        })
    }
}

fn parse_magnitude(text: &str) -> Result<Number, NumberError> {
    if matches!(text, "Inf" | "inf") {
        return Ok(Number::INFINITY);
    }
    let (mantissa, exponent) = text.split_once(['e', 'E', 'p', 'P']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    if !is_digits(&digits) || !is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent)) {
        return Err(NumberError::Syntax);
    }
    let exponent = exponent
        .parse::<i32>()
        .map_err(|_| NumberError::OutOfRange)? as isize;
    let (tens, twos) = if text.contains(['p', 'P']) {
        (0, exponent)
    } else {
        (exponent, 0)
    };
    Decimal::new(&digits, tens - fraction.len() as isize).to_number(twos)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Small(small) => write!(f, "{small}"),
            Repr::MinusZero => f.write_str("-0"),
            Repr::Double(double) => double.ordinary.fmt(f),
            Repr::Infinite { negative } => f.write_str(if *negative { "-Inf" } else { "+Inf" }),
            Repr::Big(_) => {
                let sign = if self.is_negative() { "-" } else { "" };
                write!(f, "{sign}{}", Decimal::shortest(self).positional())
            }
        }
    }
}
