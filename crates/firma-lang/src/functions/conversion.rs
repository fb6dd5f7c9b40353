//! Functions that change a value's type or marks.

use firma_value::{Marks, Type, Value};

use super::call::{Call, convert_to};
use super::signature::{Function, Outcome, any};

pub(super) fn functions() -> Vec<Function> {
    let unary = |name, parameter, ty, body| {
        let parameter = any(parameter).or_null().or_unknown().marked();
        Function::new(name, [parameter], ty, body).nullable()
    };
    let to = |name, ty, body| unary(name, "v", ty, body);
    let marking = |name, ty, body| unary(name, "value", ty, body);
    vec![
        to("tobool", Type::Bool, |call| cast(call, Type::Bool)),
        to("tolist", Type::list(Type::Dynamic), |call| {
            cast(call, Type::list(Type::Dynamic))
        }),
        to("tomap", Type::map(Type::Dynamic), |call| {
            cast(call, Type::map(Type::Dynamic))
        }),
        to("tonumber", Type::Number, |call| cast(call, Type::Number)),
        to("toset", Type::set(Type::Dynamic), |call| {
            cast(call, Type::set(Type::Dynamic))
        }),
        to("tostring", Type::String, |call| cast(call, Type::String)),
        marking("ephemeralasnull", Type::Dynamic, |call| {
            Ok(ephemeral_as_null(&call[0]))
        }),
        marking("issensitive", Type::Bool, issensitive),
        marking("nonsensitive", Type::Dynamic, nonsensitive),
        marking("sensitive", Type::Dynamic, |call| {
            Ok(call[0].clone().with_marks(Marks::SENSITIVE))
        }),
    ]
}

fn cast(call: &Call, ty: Type) -> Outcome {
    let converted = convert_to(&call[0], &ty).map_err(|failure| failure.blaming(0))?;
    if call[0].is_unknown() {
        // Terraform forgets what it knew of an unknown here, its element type included.
        return Ok(Value::unknown(ty).with_marks(call[0].marks()));
    }
    Ok(converted)
}

fn ephemeral_as_null(value: &Value) -> Value {
    if !value.deep_marks().is_ephemeral() {
        return value.clone();
    }
    if !value.marks().is_ephemeral() {
        return value.with_children(value.children().iter().map(ephemeral_as_null).collect());
    }
    let blank = if value.is_unknown() {
        Value::unknown
    } else {
        Value::null
    };
    blank(value.ty().clone()).with_marks(value.marks().without(Marks::EPHEMERAL))
}

/// An unknown may yet turn out sensitive.
fn issensitive(call: &Call) -> Outcome {
    Ok(match call[0].is_sensitive() {
        false if call[0].is_unknown() => Value::unknown(Type::Bool),
        sensitive => sensitive.into(),
    })
}

fn nonsensitive(call: &Call) -> Outcome {
    let (value, marks) = call[0].unmark();
    Ok(value.with_marks(marks.without(Marks::SENSITIVE)))
}
