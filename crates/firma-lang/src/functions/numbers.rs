//! Arithmetic beyond the operators.

use firma_value::{Number, NumberError, Type, Value};

use super::call::{Call, Failure, convert_to, failed, invalid};
use super::signature::{Function, Outcome, any, number};

/// The most elements that `range` makes, as in Terraform.
const MAX_RANGE: usize = 1024;

pub(super) fn functions() -> Vec<Function> {
    let unary = |name, body| Function::new(name, [number("num")], Type::Number, body);
    vec![
        Function::new("abs", [number("num").inner_marks()], Type::Number, |call| {
            Ok(call.number(0).abs().into())
        }),
        unary("ceil", |call| Ok(call.number(0).ceil().into())),
        unary("floor", |call| Ok(call.number(0).floor().into())),
        unary("signum", |call| Ok(call.integer(0)?.signum().into())),
        Function::new("log", [number("num"), number("base")], Type::Number, log),
        Function::new("max", [], Type::Number, |call| extreme(numbers(call).max()))
            .and_many(number("numbers")),
        Function::new("min", [], Type::Number, |call| extreme(numbers(call).min()))
            .and_many(number("numbers")),
        Function::new(
            "parseint",
            [any("number"), number("base")],
            Type::Dynamic,
            parseint,
        )
        .typed_by(|_| Ok(Type::Number)),
        Function::new("pow", [number("num"), number("power")], Type::Number, pow),
        Function::new("range", [], Type::list(Type::Number), range).and_many(number("params")),
        Function::new("sum", [any("list").wholly_known()], Type::Dynamic, sum)
            .typed_by(|_| Ok(Type::Number)),
    ]
}

impl From<NumberError> for Failure {
    fn from(error: NumberError) -> Self {
        failed(error.to_string())
    }
}

fn numbers<'a>(call: &'a Call) -> impl Iterator<Item = &'a Number> {
    call.iter().filter_map(Value::as_number)
}

fn extreme(number: Option<&Number>) -> Outcome {
    let number = number.ok_or_else(|| failed("at least one number is required"))?;
    Ok(number.clone().into())
}

fn from_float(float: f64) -> Outcome {
    let number = Number::from_double(float);
    Ok((number.ok_or_else(|| failed("the result is not a real number"))?).into())
}

/// `libm` rounds as Go does, and the system's library may not: `floor(log(243, 3))` depends on it.
fn log(call: &Call) -> Outcome {
    from_float(libm::log(call.number(0).to_f64()) / libm::log(call.number(1).to_f64()))
}

/// Multiplies by repeated squares, so that a whole power rounds as it does in Terraform.
fn pow(call: &Call) -> Outcome {
    let (base, power) = (call.number(0).to_f64(), call.number(1).to_f64());
    if power.abs() == 0.5 {
        return from_float(base.sqrt().powi(power.signum() as i32));
    }
    let whole = (power.abs() - 0.5).ceil();
    let mut product = match power.abs() - whole {
        0.0 => 1.0,
        fraction => libm::exp(fraction * libm::log(base)),
    };
    let (mut square, mut left) = (base, whole as u64);
    while left > 0 {
        if left % 2 == 1 {
            product *= square;
        }
        (square, left) = (square * square, left / 2);
    }
    if !product.is_normal() {
        return from_float(libm::pow(base, power));
    }
    from_float(if power < 0.0 {
        product.recip()
    } else {
        product
    })
}

fn parseint(call: &Call) -> Outcome {
    let text = call[0]
        .as_str()
        .ok_or_else(|| invalid(0, "a string is required"))?;
    let base = call
        .number(1)
        .to_i64()
        .filter(|base| (2..=62).contains(base));
    let base = base.ok_or_else(|| invalid(1, "it must be a whole number from 2 to 62"))?;
    let refusal = || invalid(0, "it is not a whole number in that base").quoting(text);
    let mut total = None;
    for character in text.strip_prefix(['+', '-']).unwrap_or(text).chars() {
        // Past base 36, capitals are digits of their own.
        let capital = if base > 36 && character.is_ascii_uppercase() {
            26
        } else {
            0
        };
        let digit = character
            .to_digit(36)
            .map(|digit| i64::from(digit) + capital);
        let digit = digit.filter(|digit| *digit < base).ok_or_else(refusal)?;
        total = Some(
            total
                .unwrap_or(Number::ZERO)
                .mul(&base.into())?
                .add(&digit.into())?,
        );
    }
    let total = total.ok_or_else(refusal)?;
    Ok(if text.starts_with('-') {
        Number::ZERO.sub(&total)?
    } else {
        total
    }
    .into())
}

fn range(call: &Call) -> Outcome {
    let towards = |start, end| Number::from(if end < start { -1 } else { 1 });
    let (start, end, step) = match numbers(call).collect::<Vec<_>>()[..] {
        [end] => (&Number::ZERO, end, towards(&Number::ZERO, end)),
        [start, end] => (start, end, towards(start, end)),
        [start, end, step] => (start, end, step.clone()),
        _ => return Err(failed("one, two or three arguments are required")),
    };
    let precedes = |a: &Number, b: &Number| if step.is_negative() { a > b } else { a < b };
    if precedes(end, start) {
        return Err(invalid(1, "the step leads away from the end"));
    }
    let mut items = Vec::new();
    let mut next = start.clone();
    while precedes(&next, end) {
        if items.len() == MAX_RANGE {
            return Err(failed(format!(
                "the result would have more than {MAX_RANGE} elements"
            )));
        }
        items.push(next.clone().into());
        next = next.add(&step)?;
    }
    Ok(Value::list(Type::Number, items))
}

fn sum(call: &Call) -> Outcome {
    let refusal = || invalid(0, "a list, set or tuple of one or more numbers is required");
    // Only -0 leaves every number as it is, itself included.
    let mut total = Number::ZERO.neg();
    for item in call[0]
        .elements()
        .filter(|items| !items.is_empty())
        .ok_or_else(refusal)?
    {
        let item = convert_to(item, &Type::Number).map_err(|_| refusal())?;
        total = total.add(item.as_number().ok_or_else(refusal)?)?;
    }
    Ok(total.into())
}
