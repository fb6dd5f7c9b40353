//! `yamldecode` and `yamlencode`.

mod events;
mod read;
mod scalar;
mod write;

use firma_value::{Type, Value};

use super::call::{Call, failed};
use super::signature::{Function, Outcome, any, string};

pub(super) fn functions() -> Vec<Function> {
    let value = any("value").or_null().wholly_known();
    vec![
        Function::new("yamldecode", [string("src")], Type::Dynamic, yamldecode).nullable(),
        Function::new("yamlencode", [value], Type::String, |call| {
            Ok(write::document(&call[0]).into())
        })
        .nullable(),
    ]
}

/// The value of a YAML document. The error is a clause.
pub fn decode_yaml(text: &str) -> Result<Value, String> {
    read::document(text)
}

fn yamldecode(call: &Call) -> Outcome {
    read::document(call.text(0))
        .map_err(|why| failed("the text cannot be read as YAML").because(why))
}
