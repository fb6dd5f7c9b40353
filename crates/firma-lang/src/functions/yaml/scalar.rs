//! What a YAML scalar means to Terraform: the words of YAML 1.1, and the numbers of YAML 1.2.

use std::sync::LazyLock;

use firma_value::{Number, Type, Value};
use regex::Regex;

use super::events::Style;
use crate::functions::encoding::from_base64;
use crate::functions::time::Timestamp;

/// What `!!` stands for in a tag.
pub(super) const STANDARD_TAG: &str = "tag:yaml.org,2002:";

static DECIMAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$").expect("a valid pattern")
});
/// A date, alone, with `T`, a time and a zone, or with a space and a time.
static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?(Z|[-+]\d\d:\d\d)?";
    Regex::new(&format!(r"(?-u)^(\d{{4}})-(\d\d?)-(\d\d?)(?:{time})?$")).expect("a valid pattern")
});

/// In Terraform a tag hardly decides anything: `!!int '2'` is a string, for its quotes.
pub(super) fn resolve(text: &str, tag: Option<&str>, style: Style) -> Result<Value, String> {
    let kind = tag.map(|tag| tag.strip_prefix(STANDARD_TAG).ok_or(tag));
    let is_quoted = style == Style::Quoted;
    match kind {
        Some(Ok("binary")) if from_base64(text).is_err() => Err("!!binary needs Base64".into()),
        Some(Ok("str" | "binary")) => Ok(text.into()),
        None | Some(Ok("bool" | "int" | "float" | "null" | "timestamp")) if is_quoted => {
            Ok(text.into())
        }
        None if style == Style::Block && text.is_empty() => Ok(Value::null(Type::String)),
        None if style == Style::Block => Ok(text.into()),
        None => Ok(plain(text)?.unwrap_or_else(|| text.into())),
        Some(Ok(kind @ ("bool" | "int" | "float" | "null" | "timestamp"))) => {
            plain(text)?.ok_or_else(|| format!("the value is not a !!{kind}"))
        }
        Some(Ok(kind)) => Err(format!("the tag !!{kind} is not supported here")),
        Some(Err(tag)) => Err(format!("the tag {tag} is not supported")),
    }
}

/// The value of an unquoted scalar, unless it is just text.
fn plain(text: &str) -> Result<Option<Value>, String> {
    let in_base = |digits: &str, base| {
        let is_number = !digits.is_empty() && digits.chars().all(|c| c.is_digit(base));
        let number = is_number.then(|| u64::from_str_radix(digits, base).map(Value::from));
        number
            .transpose()
            .map_err(|_| format!("{text} does not fit in 64 bits"))
    };
    Ok(Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::null(Type::Dynamic),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            true.into()
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            false.into()
        }
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Number::INFINITY.into(),
        "-.inf" | "-.Inf" | "-.INF" => Number::NEG_INFINITY.into(),
        ".nan" | ".NaN" | ".NAN" => return Err("the language has no NaN".into()),
        _ if text.starts_with("0x") => return in_base(&text[2..], 16),
        _ if text.starts_with("0o") => return in_base(&text[2..], 8),
        _ if DECIMAL.is_match(text) => text
            .parse::<Number>()
            .map_err(|why| why.to_string())?
            .into(),
        _ => return Ok(timestamp(text).map(|time| time.to_rfc3339().into())),
    }))
}

fn timestamp(text: &str) -> Option<Timestamp> {
    let parts = TIMESTAMP.captures(text)?;
    let part = |index| parts.get(index).map_or("", |part| part.as_str());
    if part(4).eq_ignore_ascii_case("T") == part(8).is_empty() {
        return None;
    }
    let [year, month, day, hour, minute, second] =
        [1, 2, 3, 5, 6, 7].map(|at| format!("{:0>2}", part(at)));
    let zone = if part(8).is_empty() { "Z" } else { part(8) };
    Timestamp::parse(&format!(
        "{year}-{month}-{day}T{hour}:{minute}:{second}{zone}"
    ))
}
