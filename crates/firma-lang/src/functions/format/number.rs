//! The numeric verbs, as Go prints numbers of any size.

use dashu_int::UBig;
use firma_value::Number;

use super::spec::Verb;
use crate::functions::call::failed;
use crate::functions::signature::Outcome;

const DEFAULT_PRECISION: usize = 6;

pub(super) fn print(verb: &Verb, number: &Number) -> Outcome<String> {
    let is_integer_verb = matches!(verb.letter, 'b' | 'd' | 'o' | 'x' | 'X');
    let sign = if number.is_negative() || (number.has_minus() && !is_integer_verb) {
        "-"
    } else if verb.has_flag('+') {
        "+"
    } else if verb.has_flag(' ') {
        " "
    } else if number.is_infinite() {
        "+"
    } else {
        ""
    };
    let precision = verb.precision.unwrap_or(DEFAULT_PRECISION);
    let digits = match verb.letter {
        _ if is_integer_verb => return integer(verb, sign, number),
        _ if number.is_infinite() => return Ok(pad(verb, sign, "Inf", false)),
        'f' => fixed(number, precision),
        'e' | 'E' => Decimal::of(number, Some(precision + 1)).scientific(precision),
        _ => compact(number, verb.precision.map(|digits| digits.max(1))),
    };
    Ok(pad(verb, sign, &in_case(verb, digits), true))
}

/// A number as `%v` prints it.
pub(super) fn general(number: &Number) -> String {
    match number {
        _ if number.is_infinite() => number.to_string(),
        _ if number.has_minus() => format!("-{}", compact(number, None)),
        _ => compact(number, None),
    }
}

fn integer(verb: &Verb, sign: &str, number: &Number) -> Outcome<String> {
    let whole = number
        .is_integer()
        .then(|| Decimal::exact(number).positional(0));
    let whole: UBig = whole
        .and_then(|digits| digits.parse().ok())
        .ok_or_else(|| {
            failed("the verb needs a whole number")
                .because(format_args!("{} got {number}", verb.text))
        })?;
    if whole.is_zero() && verb.precision == Some(0) {
        return Ok(String::new());
    }
    let (prefix, digits) = match verb.letter {
        'b' => ("0b", format!("{whole:b}")),
        'o' => ("0", format!("{whole:o}")),
        'x' => ("0x", format!("{whole:x}")),
        'X' => ("0X", format!("{whole:X}")),
        _ => ("", whole.to_string()),
    };
    let lead = format!("{sign}{}", if verb.has_flag('#') { prefix } else { "" });
    let zeros = "0".repeat(verb.precision.unwrap_or(0).saturating_sub(digits.len()));
    let fills_with_zeros = verb.precision.is_none() && !verb.has_flag('-');
    Ok(pad(verb, &lead, &(zeros + &digits), fills_with_zeros))
}

fn fixed(number: &Number, places: usize) -> String {
    let exact = Decimal::exact(number);
    let rounded = match exact
        .point
        .checked_add_unsigned(places)
        .map(usize::try_from)
    {
        Some(Ok(count)) => Decimal::of(number, Some(count)),
        _ => Decimal::of(&Number::ZERO, None),
    };
    rounded.positional(places)
}

/// `%g`: no trailing zeros, and an exponent only for a magnitude that would need zeros added.
fn compact(number: &Number, count: Option<usize>) -> String {
    let decimal = Decimal::of(number, count);
    let limit = count.unwrap_or(DEFAULT_PRECISION) as isize;
    let length = decimal.digits.len();
    if (-4..limit).contains(&decimal.exponent()) {
        decimal.positional(length.saturating_add_signed(-decimal.point))
    } else {
        decimal.scientific(length - 1)
    }
}

fn in_case(verb: &Verb, digits: String) -> String {
    if verb.letter.is_ascii_uppercase() {
        digits.to_ascii_uppercase()
    } else {
        digits
    }
}

fn pad(verb: &Verb, lead: &str, digits: &str, may_fill_with_zeros: bool) -> String {
    let missing = verb.width.saturating_sub(lead.len() + digits.len());
    if may_fill_with_zeros && verb.has_flag('0') {
        format!("{lead}{}{digits}", "0".repeat(missing))
    } else if verb.has_flag('-') {
        format!("{lead}{digits}{}", " ".repeat(missing))
    } else {
        format!("{}{lead}{digits}", " ".repeat(missing))
    }
}

/// The digits of a magnitude, with how many of them stand before the point.
struct Decimal {
    digits: String,
    point: isize,
}

impl Decimal {
    fn of(number: &Number, count: Option<usize>) -> Self {
        let (digits, point) = number.digits(count);
        let point = if digits.is_empty() { 0 } else { point };
        Self { digits, point }
    }

    fn exact(number: &Number) -> Self {
        Self::of(number, Some(usize::MAX))
    }

    fn exponent(&self) -> isize {
        if self.digits.is_empty() {
            0
        } else {
            self.point - 1
        }
    }

    /// The digits at these places from the first, with zeros beyond either end.
    fn at(&self, places: std::ops::Range<isize>) -> String {
        let digit = |place| {
            self.digits
                .as_bytes()
                .get(usize::try_from(place).ok()?)
                .copied()
        };
        places
            .map(|place| char::from(digit(place).unwrap_or(b'0')))
            .collect()
    }

    fn around(&self, point: isize, places: usize) -> String {
        let whole = self.at((point - 1).min(0)..point);
        match places {
            0 => whole,
            _ => format!("{whole}.{}", self.at(point..point + places as isize)),
        }
    }

    fn positional(&self, places: usize) -> String {
        self.around(self.point, places)
    }

    fn scientific(&self, places: usize) -> String {
        format!("{}e{:+03}", self.around(1, places), self.exponent())
    }
}
