//! Amounts that are written with a unit: Kubernetes' quantities, and Go's durations.

/// An amount in billionths, so that all arithmetic is exact.
type Nanos = u128;

const ONE: Nanos = 1_000_000_000;

/// Whether two texts are the same amount, if both are amounts at all.
pub(super) fn same_amount(a: &str, b: &str) -> Option<bool> {
    let readings = [quantity, duration].into_iter();
    let verdicts = readings.filter_map(|read| Some(read(a)? == read(b)?));
    verdicts.reduce(|first, second| first || second)
}

/// Whether the text is an amount, and more than a bare number.
pub(super) fn has_unit(text: &str) -> bool {
    text.ends_with(char::is_alphabetic) && quantity(text).or_else(|| duration(text)).is_some()
}

/// `1500m`, `1.5Gi`, `2k`.
fn quantity(text: &str) -> Option<Nanos> {
    let (number, unit) = split_number(text);
    let factor = match unit {
        "n" => 1,
        "u" => 1_000,
        "m" => 1_000_000,
        "" => ONE,
        _ => {
            let decimal = ["k", "M", "G", "T", "P", "E"].map(|it| (it, 1000_u128));
            let binary = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"].map(|it| (it, 1024));
            let mut units = [decimal, binary]
                .into_iter()
                .flat_map(|it| it.into_iter().zip(1..));
            let ((_, base), power) = units.find(|((name, _), _)| *name == unit)?;
            ONE * base.pow(power)
        }
    };
    times(number, factor)
}

/// `90s`, `1m30s`, `1.5h`, or a bare number of seconds.
fn duration(text: &str) -> Option<Nanos> {
    if let Some(seconds) = times(text, ONE) {
        return Some(seconds);
    }
    let (mut rest, mut total) = (text, 0_u128);
    loop {
        let (number, tail) = split_number(rest);
        rest = tail.trim_start_matches(char::is_alphabetic);
        let factor = match &tail[..tail.len() - rest.len()] {
            "ns" => 1,
            "us" | "µs" => 1_000,
            "ms" => 1_000_000,
            "s" => ONE,
            "m" => 60 * ONE,
            "h" => 3600 * ONE,
            "d" => 24 * 3600 * ONE,
            _ => return None,
        };
        total = total.checked_add(times(number, factor)?)?;
        if rest.is_empty() {
            return Some(total);
        }
    }
}

fn split_number(text: &str) -> (&str, &str) {
    let rest = text.trim_start_matches(|it: char| it.is_ascii_digit() || it == '.');
    text.split_at(text.len() - rest.len())
}

/// A decimal number times `factor`, if that is whole.
fn times(number: &str, factor: Nanos) -> Option<Nanos> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: Nanos = [whole, fraction].concat().parse().ok()?;
    let scale = 10_u128.checked_pow(fraction.len().try_into().ok()?)?;
    let product = digits.checked_mul(factor)?;
    (product % scale == 0).then_some(product / scale)
}
