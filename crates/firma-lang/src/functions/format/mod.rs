//! `format` and `formatlist`.

mod number;
mod spec;

use firma_value::{Type, Value, View};
use unicode_segmentation::UnicodeSegmentation;

use super::call::{Call, convert_to, failed, invalid};
use super::encoding::to_json;
use super::lists::has_known_length;
use super::room;
use super::signature::{Function, Outcome, any, string, textual};
use spec::{Piece, Verb};

pub(super) fn functions() -> Vec<Function> {
    let values = || any("args").or_null().or_unknown();
    vec![
        textual("format", &["format"], format).and_many(values()),
        Function::new(
            "formatlist",
            [string("format")],
            Type::list(Type::String),
            formatlist,
        )
        .and_many(values()),
    ]
}

fn parse(format: &str) -> Outcome<Vec<Piece<'_>>> {
    spec::parse(format).map_err(failed)
}

fn format(call: &Call) -> Outcome {
    if !call.iter().all(Value::is_wholly_known) {
        let start = call.text(0).split('%').next().unwrap_or_default();
        return Ok(Value::unknown(Type::String).with_prefix(start));
    }
    fill(&parse(call.text(0))?, &call[1..])
}

fn formatlist(call: &Call) -> Outcome {
    let mut rows = None;
    for (index, column) in call.iter().enumerate().skip(1) {
        let length = column
            .elements()
            .filter(|_| has_known_length(column))
            .map(<[_]>::len);
        let may_be_list = matches!(
            column.ty(),
            Type::List(_) | Type::Set(_) | Type::Tuple(_) | Type::Dynamic
        );
        match length {
            None if may_be_list && !column.is_null() => {
                return Ok(Value::unknown(Type::list(Type::String)));
            }
            Some(length) if *rows.get_or_insert(length) != length => {
                return Err(invalid(index, "all the lists must have the same length"));
            }
            _ => {}
        }
    }
    if rows == Some(0) {
        return Ok(Value::list(Type::String, []));
    }
    let pieces = parse(call.text(0))?;
    let mut bytes = 0;
    let lines = (0..rows.unwrap_or(1)).map(|row| {
        let cell = |column: &Value| {
            column
                .elements()
                .map_or(column, |items| &items[row])
                .clone()
        };
        let values: Vec<Value> = call[1..].iter().map(cell).collect();
        if !values.iter().all(Value::is_wholly_known) {
            return Ok(Value::unknown(Type::String).not_null());
        }
        let line = fill(&pieces, &values)?;
        bytes += line.as_str().map_or(0, str::len);
        room::for_text(bytes).map(|()| line)
    });
    Ok(Value::list(
        Type::String,
        lines.collect::<Outcome<Vec<_>>>()?,
    ))
}

fn fill(pieces: &[Piece], values: &[Value]) -> Outcome {
    let mut output = String::new();
    let mut used = 0;
    for piece in pieces {
        match piece {
            Piece::Text(text) => output.push_str(text),
            Piece::Verb(verb) => {
                let missing = || failed("there is no argument for a verb").quoting(verb.text);
                output.push_str(&print(verb, values.get(verb.value).ok_or_else(missing)?)?);
                room::for_text(output.len())?;
                used = used.max(verb.value + 1);
            }
        }
    }
    if used < values.len() {
        return Err(invalid(
            used + 1,
            "no verb in the format string uses this argument",
        ));
    }
    Ok(output.into())
}

fn print(verb: &Verb, value: &Value) -> Outcome<String> {
    let ty = match verb.letter {
        'v' => return Ok(pad(verb, print_any(verb, value)?)),
        't' => Type::Bool,
        's' | 'q' => Type::String,
        'b' | 'd' | 'o' | 'x' | 'X' | 'e' | 'E' | 'f' | 'g' | 'G' => Type::Number,
        _ => return Err(failed("there is no such verb").quoting(verb.text)),
    };
    match convert_to(value, &ty)?.view() {
        View::Bool(bool) => Ok(bool.to_string()),
        View::Number(number) => number::print(verb, number),
        View::String(text) => {
            let most = verb.precision.filter(|most| *most > 0);
            let end = most.and_then(|most| text.grapheme_indices(true).nth(most));
            let text = &text[..end.map_or(text.len(), |(at, _)| at)];
            Ok(pad(
                verb,
                if verb.letter == 'q' {
                    to_json(&text.into())?
                } else {
                    text.into()
                },
            ))
        }
        _ => Err(failed("only %v can print a null").quoting(verb.text)),
    }
}

fn print_any(verb: &Verb, value: &Value) -> Outcome<String> {
    match value.view() {
        View::String(text) if !verb.has_flag('#') => Ok(text.into()),
        View::Number(number) if !verb.has_flag('#') => Ok(number::general(number)),
        _ => to_json(value),
    }
}

/// Pads text to the verb's width. As in Terraform, zeros go on either side.
fn pad(verb: &Verb, text: String) -> String {
    let missing = verb.width - text.graphemes(true).take(verb.width).count();
    let padding = if verb.has_flag('0') { "0" } else { " " }.repeat(missing);
    if verb.has_flag('-') {
        text + &padding
    } else {
        padding + &text
    }
}
