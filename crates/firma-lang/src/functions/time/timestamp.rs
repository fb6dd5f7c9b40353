//! Timestamps in the strict form of RFC 3339, and the layouts of `formatdate`.

use jiff::SignedDuration;
use jiff::civil::DateTime;

/// A time of day on a date, with the offset that it was written in.
#[derive(Clone, Copy)]
pub(in crate::functions) struct Timestamp {
    pub(in crate::functions) local: DateTime,
    pub(in crate::functions) offset_minutes: i32,
}

impl Timestamp {
    /// Reads `2006-01-02T15:04:05.5+01:00`, and none of the other forms that `jiff` allows.
    pub(in crate::functions) fn parse(text: &str) -> Option<Self> {
        let (clock, rest) = text.split_at_checked(19)?;
        if !has_shape(clock, "0000-00-00T00:00:00") || clock.ends_with("60") {
            return None;
        }
        let mut local: DateTime = clock.parse().ok()?;
        let mut zone = rest;
        if let Some(fraction) = rest.strip_prefix('.') {
            zone = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
            let digits = &fraction[..fraction.len() - zone.len()];
            if digits.is_empty() {
                return None;
            }
            let nanoseconds = format!("{digits:0<9.9}").parse().ok()?;
            local = local.with().subsec_nanosecond(nanoseconds).build().ok()?;
        }
        let offset_minutes = parse_offset(zone)?;
        Some(Self {
            local,
            offset_minutes,
        })
    }

    /// How long after the Unix epoch this is.
    pub(super) fn since_epoch(self) -> SignedDuration {
        let epoch = jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0);
        self.local.duration_since(epoch) - SignedDuration::from_mins(self.offset_minutes.into())
    }

    /// Writes the timestamp as RFC 3339, to the second.
    pub(in crate::functions) fn to_rfc3339(self) -> String {
        format!(
            "{}{}",
            self.local.strftime("%Y-%m-%dT%H:%M:%S"),
            self.zone()
        )
    }

    /// Writes the timestamp in a layout of `formatdate`.
    pub(super) fn format(self, layout: &str) -> Result<String, String> {
        let mut output = String::new();
        let mut characters = layout.chars().peekable();
        let mut quoted = false;
        while let Some(first) = characters.next() {
            if first == '\'' && characters.next_if_eq(&'\'').is_none() {
                quoted = !quoted;
            } else if quoted || !first.is_ascii_alphabetic() {
                output.push(first);
            } else {
                let mut verb = first.to_string();
                verb.extend(std::iter::from_fn(|| characters.next_if_eq(&first)));
                let field = self.field(&verb).ok_or_else(|| {
                    format!("{verb:?} names no part of a date; put plain letters in single quotes")
                })?;
                output.push_str(&field);
            }
        }
        if quoted {
            return Err("a single quote is never closed".into());
        }
        Ok(output)
    }

    fn field(self, verb: &str) -> Option<String> {
        let directive = match verb {
            "YYYY" => "%Y",
            "YY" => return Some(format!("{:02}", self.local.year() % 100)),
            "MMMM" => "%B",
            "MMM" => "%b",
            "MM" => "%m",
            "M" => "%-m",
            "DD" => "%d",
            "D" => "%-d",
            "EEEE" => "%A",
            "EEE" => "%a",
            "hh" => "%H",
            "h" => "%-H",
            "HH" => "%I",
            "H" => "%-I",
            "AA" => "%p",
            "aa" => "%P",
            "mm" => "%M",
            "m" => "%-M",
            "ss" => "%S",
            "s" => "%-S",
            "ZZZZZ" => return Some(self.offset(":")),
            "ZZZ" if self.offset_minutes == 0 => return Some("UTC".into()),
            "ZZZZ" | "ZZZ" => return Some(self.offset("")),
            "Z" => return Some(self.zone()),
            _ => return None,
        };
        Some(self.local.strftime(directive).to_string())
    }

    fn zone(self) -> String {
        if self.offset_minutes == 0 {
            "Z".into()
        } else {
            self.offset(":")
        }
    }

    fn offset(self, separator: &str) -> String {
        let sign = if self.offset_minutes < 0 { '-' } else { '+' };
        let minutes = self.offset_minutes.abs();
        format!("{sign}{:02}{separator}{:02}", minutes / 60, minutes % 60)
    }
}

fn parse_offset(zone: &str) -> Option<i32> {
    let (sign, digits) = match zone.split_at_checked(1)? {
        ("Z", "") => return Some(0),
        ("+", digits) => (1, digits),
        ("-", digits) => (-1, digits),
        _ => return None,
    };
    let (hours, minutes) = digits
        .split_once(':')
        .filter(|_| has_shape(digits, "00:00"))?;
    let (hours, minutes): (i32, i32) = (hours.parse().ok()?, minutes.parse().ok()?);
    (hours < 24 && minutes < 60).then_some(sign * (hours * 60 + minutes))
}

/// Whether `text` is `shape` with any digit in place of each zero.
fn has_shape(text: &str, shape: &str) -> bool {
    let zeroed = text
        .chars()
        .map(|c| if c.is_ascii_digit() { '0' } else { c });
    zeroed.eq(shape.chars())
}
