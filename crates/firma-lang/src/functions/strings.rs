//! Functions on strings. Positions count what a reader sees as characters: grapheme clusters.

use firma_value::{Type, Value};
use unicode_segmentation::UnicodeSegmentation;

use super::call::{Call, failed, invalid};
use super::room;
use super::signature::{Function, Outcome, list, number, string, textual};

/// The most spaces that `indent` adds to a string, over all its lines.
const MAX_INDENTATION: usize = 100_000_000;

pub(super) fn functions() -> Vec<Function> {
    let span = [string("str"), number("offset"), number("length")];
    vec![
        textual("chomp", &["str"], |call| {
            Ok(call.text(0).trim_end_matches(['\r', '\n']).into())
        }),
        textual("lower", &["str"], |call| {
            Ok(each_character(call, lowercase))
        }),
        textual("strrev", &["str"], strrev),
        textual("title", &["str"], title),
        textual("trim", &["str", "cutset"], trim),
        textual("trimprefix", &["str", "prefix"], trimprefix),
        textual("trimspace", &["str"], |call| Ok(call.text(0).trim().into())),
        textual("trimsuffix", &["str", "suffix"], trimsuffix),
        textual("upper", &["str"], |call| {
            Ok(each_character(call, uppercase))
        }),
        textual("join", &["separator"], join).and_many(list("lists", Type::String).wholly_known()),
        Function::new(
            "endswith",
            ["str", "suffix"].map(string),
            Type::Bool,
            endswith,
        ),
        Function::new(
            "indent",
            [number("spaces"), string("str")],
            Type::String,
            indent,
        ),
        Function::new(
            "split",
            ["separator", "str"].map(string),
            Type::list(Type::String),
            split,
        ),
        Function::new(
            "startswith",
            [string("str").or_unknown(), string("prefix")],
            Type::Bool,
            startswith,
        ),
        Function::new(
            "strcontains",
            ["str", "substr"].map(string),
            Type::Bool,
            strcontains,
        )
        .nullable(),
        Function::new("substr", span, Type::String, substr),
    ]
}

fn each_character(call: &Call, change: impl FnMut(char) -> char) -> Value {
    call.text(0).chars().map(change).collect::<String>().into()
}

/// Case changes one character into one, with no regard to context: `ß` stays, and `Σ` is `σ`.
fn lowercase(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

fn uppercase(character: char) -> char {
    let shifted = |by: u32| char::from_u32(u32::from(character) + by);
    let mut capitals = character.to_uppercase();
    let capital = match character {
        // Greek with a subscript iota, for which `std` has only a form of two characters.
        'ᾀ'..='ᾇ' | 'ᾐ'..='ᾗ' | 'ᾠ'..='ᾧ' => shifted(8),
        'ᾳ' | 'ῃ' | 'ῳ' => shifted(9),
        _ if capitals.len() == 1 => capitals.next(),
        _ => None,
    };
    capital.unwrap_or(character)
}

fn titlecase(character: char) -> char {
    match character {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        // Georgian has capitals, but starts no word with one.
        '\u{10d0}'..='\u{10ff}' => character,
        _ => uppercase(character),
    }
}

fn title(call: &Call) -> Outcome {
    let mut starts_word = true;
    Ok(each_character(call, |c| {
        let changed = if starts_word { titlecase(c) } else { c };
        starts_word = c.is_whitespace() || c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_';
        changed
    }))
}

fn strrev(call: &Call) -> Outcome {
    Ok(call
        .text(0)
        .graphemes(true)
        .rev()
        .collect::<String>()
        .into())
}

fn trim(call: &Call) -> Outcome {
    Ok(call
        .text(0)
        .trim_matches(|c| call.text(1).contains(c))
        .into())
}

fn trimprefix(call: &Call) -> Outcome {
    let text = call.text(0);
    Ok(text.strip_prefix(call.text(1)).unwrap_or(text).into())
}

fn trimsuffix(call: &Call) -> Outcome {
    let text = call.text(0);
    Ok(text.strip_suffix(call.text(1)).unwrap_or(text).into())
}

fn startswith(call: &Call) -> Outcome {
    let wanted = call.text(1);
    let start = match call[0].refinements() {
        Some(known) => known.prefix.as_deref().unwrap_or_default(),
        None => call.text(0),
    };
    if call[0].is_unknown() && start.len() < wanted.len() {
        return Ok(Value::unknown(Type::Bool));
    }
    Ok(start.starts_with(wanted).into())
}

fn endswith(call: &Call) -> Outcome {
    Ok(call.text(0).ends_with(call.text(1)).into())
}

fn strcontains(call: &Call) -> Outcome {
    Ok(call.text(0).contains(call.text(1)).into())
}

fn indent(call: &Call) -> Outcome {
    let spaces = usize::try_from(call.integer(0)?);
    let spaces = spaces.map_err(|_| failed("the number of spaces must not be negative"))?;
    let lines = call.text(1).matches('\n').count();
    if spaces.saturating_mul(lines.max(1)) > MAX_INDENTATION {
        return Err(failed(format!(
            "it would add more than {MAX_INDENTATION} spaces"
        )));
    }
    Ok(call
        .text(1)
        .replace('\n', &format!("\n{}", " ".repeat(spaces)))
        .into())
}

fn join(call: &Call) -> Outcome {
    if call.len() < 2 {
        return Err(failed("at least one list is required"));
    }
    let mut parts = Vec::new();
    for (index, list) in call.iter().enumerate().skip(1) {
        for (position, item) in list.children().iter().enumerate() {
            let refusal = || {
                invalid(
                    index,
                    format!("element {position} is null; take it out with compact"),
                )
            };
            parts.push(item.as_str().ok_or_else(refusal)?);
        }
    }
    room::for_text(parts.len().saturating_sub(1) * call.text(0).len())?;
    Ok(parts.join(call.text(0)).into())
}

fn split(call: &Call) -> Outcome {
    let (separator, text) = (call.text(0), call.text(1));
    // With no separator, `std` gives an empty part at each end.
    let parts = text
        .split(separator)
        .filter(|part| !separator.is_empty() || !part.is_empty());
    // There are no more parts than bytes, so a text of any usual size needs no counting.
    room::for_elements(text.len()).or_else(|_| room::for_elements(parts.clone().count()))?;
    Ok(Value::list(Type::String, parts.map(Value::from)))
}

fn substr(call: &Call) -> Outcome {
    let (offset, length) = (call.integer(1)?, call.integer(2)?);
    let characters = call.text(0).graphemes(true);
    let skipped = usize::try_from(offset).unwrap_or_else(|_| {
        characters
            .clone()
            .count()
            .saturating_add_signed(offset as isize)
    });
    let taken = match usize::try_from(length) {
        // In Terraform, a length of zero after a negative offset reaches to the end too.
        Ok(length) if length > 0 || offset >= 0 => length,
        _ => usize::MAX,
    };
    Ok(characters
        .skip(skipped)
        .take(taken)
        .collect::<String>()
        .into())
}
