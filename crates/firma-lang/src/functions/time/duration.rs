//! Durations as Go writes them: `1h30m`, `-1.5h`, `300ms`.

use jiff::SignedDuration;

/// Reads a duration that fits in 64 bits of nanoseconds, which is about 292 years.
pub(super) fn parse(text: &str) -> Option<SignedDuration> {
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = text.strip_prefix(['-', '+']).unwrap_or(text);
    if rest == "0" {
        return Some(SignedDuration::ZERO);
    }
    let mut total: i64 = 0;
    loop {
        let (amount, tail) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        total = total.checked_add(nanoseconds(amount, unit)?)?;
        rest = tail;
        if rest.is_empty() {
            let sign = if text.starts_with('-') { -1 } else { 1 };
            return Some(SignedDuration::from_nanos(sign * total));
        }
    }
}

fn nanoseconds(amount: &str, unit: &str) -> Option<i64> {
    let unit: i128 = match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => 1_000_000_000,
        "m" => 60_000_000_000,
        "h" => 3_600_000_000_000,
        _ => return None,
    };
    let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
    // Later digits are worth less than a nanosecond in every unit.
    let fraction = fraction.get(..18).unwrap_or(fraction);
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let scale = 10_i128.pow(fraction.len() as u32);
    (digits.checked_mul(unit)? / scale).try_into().ok()
}
