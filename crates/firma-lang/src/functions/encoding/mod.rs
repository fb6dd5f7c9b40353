//! Functions that write values as text and read them back, other than YAML.

mod charset;
mod csv;

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use firma_value::{Number, Type, Value, json};
use flate2::read::MultiGzDecoder;
use percent_encoding::percent_decode_str;

use super::call::{Call, failed, invalid};
use super::signature::{Function, Outcome, any, string, textual};
use super::{gzip, room};
use crate::MAX_TEXT_BYTES;
use charset::Charset;

/// Like Go's decoder, it does not mind what the last character's spare bits are.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    PAD.with_decode_allow_trailing_bits(true),
);

pub(super) fn functions() -> Vec<Function> {
    let of_text = |name, body| textual(name, &["str"], body);
    vec![
        of_text("base64decode", |call| into_text(from_base64(call.text(0))?)),
        of_text("base64encode", |call| {
            Ok(to_base64(call.text(0).as_bytes()))
        }),
        of_text("base64gzip", |call| {
            Ok(to_base64(&gzip::compress(call.text(0).as_bytes())))
        }),
        of_text("base64gunzip", base64gunzip),
        of_text("urldecode", urldecode),
        of_text("urlencode", urlencode),
        textual(
            "textdecodebase64",
            &["source", "encoding"],
            textdecodebase64,
        ),
        textual(
            "textencodebase64",
            &["string", "encoding"],
            textencodebase64,
        ),
        Function::new("csvdecode", [string("str")], Type::Dynamic, csvdecode),
        Function::new("jsondecode", [string("str")], Type::Dynamic, jsondecode)
            .typed_by(decoded_type)
            .nullable(),
        Function::new(
            "jsonencode",
            [any("val").or_null().or_unknown()],
            Type::String,
            jsonencode,
        ),
    ]
}

pub(super) fn to_base64(bytes: &[u8]) -> Value {
    BASE64.encode(bytes).into()
}

/// Reads Base64, which may be broken into lines.
pub(super) fn from_base64(text: &str) -> Outcome<Vec<u8>> {
    let bytes = BASE64.decode(text.replace(['\r', '\n'], ""));
    bytes.map_err(|_| failed("the text is not Base64 with padding"))
}

pub(super) fn into_text(bytes: Vec<u8>) -> Outcome {
    let text = String::from_utf8(bytes);
    Ok(text
        .map_err(|_| failed("the result is not UTF-8 text, so no string can hold it"))?
        .into())
}

fn base64gunzip(call: &Call) -> Outcome {
    let (packed, mut bytes) = (from_base64(call.text(0))?, Vec::new());
    let mut reader = MultiGzDecoder::new(&packed[..]).take(MAX_TEXT_BYTES as u64 + 1);
    (reader.read_to_end(&mut bytes)).map_err(|_| failed("the bytes are not a whole gzip file"))?;
    room::for_text(bytes.len())?;
    into_text(bytes)
}

fn urldecode(call: &Call) -> Outcome {
    let text = call.text(0).replace('+', " ");
    let is_escape = |rest: &str| rest.get(..2).is_some_and(|it| hex::decode(it).is_ok());
    if !text.split('%').skip(1).all(is_escape) {
        return Err(failed("two hexadecimal digits must follow each \"%\""));
    }
    into_text(percent_decode_str(&text).collect())
}

fn urlencode(call: &Call) -> Outcome {
    let escaped = call.text(0).bytes().map(|byte| match byte {
        b' ' => "+".into(),
        _ if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    });
    Ok(escaped.collect::<String>().into())
}

fn charset(call: &Call) -> Outcome<Charset> {
    let refusal = || invalid(1, "firma supports no encoding of that name").quoting(call.text(1));
    Charset::named(call.text(1)).ok_or_else(refusal)
}

fn textdecodebase64(call: &Call) -> Outcome {
    let bytes = from_base64(call.text(0)).map_err(|failure| failure.blaming(0))?;
    let text = charset(call)?.decode(&bytes);
    Ok(text
        .ok_or_else(|| invalid(0, "the bytes are not valid in that encoding"))?
        .into())
}

fn textencodebase64(call: &Call) -> Outcome {
    let bytes = charset(call)?.encode(call.text(0));
    Ok(to_base64(&bytes.ok_or_else(|| {
        invalid(0, "it has a character that the encoding lacks")
    })?))
}

fn csvdecode(call: &Call) -> Outcome {
    let rows = csv::rows(call.text(0)).map_err(failed)?;
    let (header, rows) = rows
        .split_first()
        .ok_or_else(|| failed("there is no header line"))?;
    let names = || header.fields.iter().map(String::as_str);
    let ty = Type::object(names().map(|name| (name, Type::String)));
    if ty
        .as_object()
        .is_some_and(|object| object.len() < header.fields.len())
    {
        return Err(failed("two columns have the same name"));
    }
    let objects = rows.iter().map(|csv::Row { line, fields }| {
        let (found, wanted) = (fields.len(), header.fields.len());
        if found != wanted {
            return Err(failed(format!(
                "line {line} has {found} fields, and the header {wanted}"
            )));
        }
        Ok(Value::object(
            names().zip(fields.iter().map(|field| field.as_str().into())),
        ))
    });
    Ok(Value::list(ty, objects.collect::<Outcome<Vec<_>>>()?))
}

fn jsondecode(call: &Call) -> Outcome {
    json::decode_implied(call.text(0))
        .map_err(|why| failed("the text cannot be read as JSON").because(why))
}

/// The type that JSON with a known start will have.
fn decoded_type(call: &Call) -> Outcome<Type> {
    let start = call[0]
        .refinements()
        .and_then(|known| known.prefix.as_deref());
    Ok(
        match start.and_then(|start| start.trim_start().chars().next()) {
            Some('"') => Type::String,
            Some('t' | 'f') => Type::Bool,
            Some('-' | '0'..='9') => Type::Number,
            _ => Type::Dynamic,
        },
    )
}

pub(super) fn to_json(value: &Value) -> Outcome<String> {
    json::encode_plain(&value.without_doubles(Number::written))
        .map_err(|why| failed("the value cannot be written as JSON").because(why))
}

fn jsonencode(call: &Call) -> Outcome {
    if call[0].is_wholly_known() {
        return to_json(&call[0]).map(Value::from);
    }
    let start = match call[0].ty() {
        _ if !call[0].is_never_null() => "",
        Type::String => "\"",
        Type::List(_) | Type::Set(_) | Type::Tuple(_) => "[",
        Type::Map(_) | Type::Object(_) => "{",
        Type::Bool | Type::Number | Type::Dynamic => "",
    };
    Ok(Value::unknown(Type::String).with_prefix(start))
}
