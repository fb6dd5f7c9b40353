//! Arithmetic, comparison and logic.

use std::borrow::Cow;

use firma_syntax::{BinaryOp, Diagnostic, Expr, UnaryOp};
use firma_value::{Number, NumberError, Type, Value, View, convert};

use super::Evaluation;

type Arithmetic = fn(&Number, &Number) -> Result<Number, NumberError>;

/// An evaluated operand, with the errors that the operator has yet to report or discard.
struct Operand<'e> {
    expr: &'e Expr,
    value: Value,
    errors: Vec<Diagnostic>,
}

impl Evaluation<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, operand: &Expr, whole: &Expr) -> Value {
        let ty = match op {
            UnaryOp::Negate => Type::Number,
            UnaryOp::Not => Type::Bool,
        };
        let (value, failed) = self.attempt(|this| this.value(operand));
        let Some(value) = self
            .convert_operand(&value, &ty, operand)
            .filter(|_| !failed)
        else {
            return Value::unknown(ty);
        };
        match value.view() {
            View::Number(number) => Value::number(number.neg()).with_marks(value.marks()),
            View::Bool(bool) => Value::bool(!bool).with_marks(value.marks()),
            View::Null => {
                self.fail(whole, null_operand().at(&operand.span));
                Value::unknown(ty)
            }
            // As in Terraform, an unknown operand's marks do not pass to the result.
            _ => Value::unknown(ty).not_null(),
        }
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: &Expr,
        right: &Expr,
        whole: &Expr,
    ) -> Value {
        let left = self.operand(left, false);
        let is_decided = decisive(op).is_some() && left.value.as_bool() == decisive(op);
        let right = self.operand(right, is_decided);
        self.combine(op, left, right, whole)
    }

    fn operand<'e>(&mut self, expr: &'e Expr, quiet: bool) -> Operand<'e> {
        let (value, errors) = self.catch(quiet, |this| this.value(expr));
        Operand {
            expr,
            value,
            errors,
        }
    }

    fn combine(
        &mut self,
        op: BinaryOp,
        left: Operand<'_>,
        right: Operand<'_>,
        whole: &Expr,
    ) -> Value {
        let (operand_type, result_type) = signature(op);
        let a = self.convert_operand(&left.value, &operand_type, left.expr);
        let b = self.convert_operand(&right.value, &operand_type, right.expr);
        let (Some(a), Some(b)) = (a, b) else {
            self.fail_with(left.errors.into_iter().chain(right.errors));
            return Value::unknown(result_type);
        };
        let marks = a.marks() | b.marks();
        if let Some((result, side)) = short_circuit(op, &a, &b, !left.errors.is_empty()) {
            self.errors.extend(match side {
                Side::Left => left.errors,
                Side::Right => right.errors,
            });
            return result.with_marks(marks);
        }
        if !left.errors.is_empty() || !right.errors.is_empty() {
            self.fail_with(left.errors.into_iter().chain(right.errors));
            return Value::unknown(result_type).with_marks(marks);
        }
        let result = if operand_type != Type::Dynamic && (a.is_null() || b.is_null()) {
            Err(null_operand().at(&if a.is_null() { left.expr } else { right.expr }.span))
        } else {
            operate(op, &a, &b).map_err(|error| {
                Diagnostic::error("Operation failed", format!("There is no result: {error}."))
            })
        };
        match result {
            Ok(result) => result.with_marks(marks),
            Err(error) => {
                self.fail(whole, error);
                Value::unknown(result_type)
            }
        }
    }

    fn convert_operand(&mut self, value: &Value, ty: &Type, expr: &Expr) -> Option<Value> {
        let report = |error| {
            let detail = format!("The operator cannot use this value: {error}.");
            let mut error = Diagnostic::error("Invalid operand", detail);
            if *ty == Type::Number && *value.ty() == Type::String {
                error = error.hint("Operators work on numbers. To join text, write \"${a}${b}\".");
            }
            self.fail(expr, error)
        };
        convert(value, ty).map_err(report).ok()
    }
}

fn null_operand() -> Diagnostic {
    Diagnostic::error("Operation failed", "This operand is null.")
        .hint("Test it against null first, or give a fallback with coalesce().")
}

/// The types of an operator's operands and of its result.
fn signature(op: BinaryOp) -> (Type, Type) {
    use BinaryOp::*;
    match op {
        Or | And => (Type::Bool, Type::Bool),
        Equal | NotEqual => (Type::Dynamic, Type::Bool),
        Less | LessOrEqual | Greater | GreaterOrEqual => (Type::Number, Type::Bool),
        Add | Subtract | Multiply | Divide | Modulo => (Type::Number, Type::Number),
    }
}

/// The value of one operand that settles a logical operator.
fn decisive(op: BinaryOp) -> Option<bool> {
    match op {
        BinaryOp::Or => Some(true),
        BinaryOp::And => Some(false),
        _ => None,
    }
}

enum Side {
    Left,
    Right,
}

/// The result of a logical operator that one side determines. Only that side's errors count.
fn short_circuit(op: BinaryOp, a: &Value, b: &Value, left_failed: bool) -> Option<(Value, Side)> {
    let decisive = decisive(op)?;
    // As in Terraform, a null counts as false here.
    let truth = |value: &Value| value.is_known().then(|| value.as_bool() == Some(true));
    let unknown = || Value::unknown(Type::Bool).not_null();
    match (truth(a), truth(b)) {
        (Some(a), _) if a == decisive => Some((Value::bool(decisive), Side::Left)),
        (_, Some(b)) if b == decisive => Some((Value::bool(decisive), Side::Right)),
        (None, None) if left_failed => None,
        (None, _) => Some((unknown(), Side::Left)),
        (_, None) => Some((unknown(), Side::Right)),
        (Some(_), Some(_)) => None,
    }
}

/// Applies an operator to operands of its type, which only `==` and `!=` allow to be null.
fn operate(op: BinaryOp, a: &Value, b: &Value) -> Result<Value, NumberError> {
    let arithmetic = |operation: Arithmetic| match (a.as_number(), b.as_number()) {
        (Some(a), Some(b)) => operation(a, b).map(Value::number),
        _ => Ok(Value::unknown(Type::Number).not_null()),
    };
    let deep_marks = a.deep_marks() | b.deep_marks();
    let (a, b) = (&*as_compared(a), &*as_compared(b));
    let truth = match op {
        BinaryOp::Add => return arithmetic(Number::add),
        BinaryOp::Subtract => return arithmetic(Number::sub),
        BinaryOp::Multiply => return arithmetic(Number::mul),
        BinaryOp::Divide => return arithmetic(Number::div),
        BinaryOp::Modulo => return arithmetic(Number::rem),
        BinaryOp::Or => either(a.as_bool(), b.as_bool()),
        BinaryOp::And => a.as_bool().zip(b.as_bool()).map(|(a, b)| a && b),
        BinaryOp::Equal => a.equals(b).as_bool(),
        BinaryOp::NotEqual => a.equals(b).as_bool().map(|equal| !equal),
        BinaryOp::Less => less(a, b),
        BinaryOp::Greater => less(b, a),
        BinaryOp::LessOrEqual => either(less(a, b), a.equals(b).as_bool()),
        BinaryOp::GreaterOrEqual => either(less(b, a), a.equals(b).as_bool()),
    };
    let result = truth.map_or_else(|| Value::unknown(Type::Bool).not_null(), Value::bool);
    Ok(result.with_marks(deep_marks))
}

/// Logical or, where `None` is unknown.
fn either(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(true) || b == Some(true) {
        Some(true)
    } else {
        a.and(b)
    }
}

/// Whether `a < b`, as far as their ranges tell.
fn less(a: &Value, b: &Value) -> Option<bool> {
    if let (Some(a), Some(b)) = (a.as_number(), b.as_number()) {
        return Some(a < b);
    }
    let is_below = |low: &Value, high: &Value| {
        let ends = range(low).1.zip(range(high).0);
        ends.is_some_and(|(greatest, least)| greatest < least)
    };
    if is_below(a, b) {
        Some(true)
    } else {
        is_below(b, a).then_some(false)
    }
}

/// The least and the greatest that a number can be.
fn range(value: &Value) -> (Option<&Number>, Option<&Number>) {
    match value.refinements() {
        Some(known) => (
            known.lower.as_ref().map(|bound| &bound.number),
            known.upper.as_ref().map(|bound| &bound.number),
        ),
        None => (value.as_number(), value.as_number()),
    }
}

/// A whole result of `pow` is compared by its exact value, and any other by its digits.
fn as_compared(value: &Value) -> Cow<'_, Value> {
    match value.as_number() {
        Some(number) if number.is_integer() && number.to_i64().is_none() => {
            Cow::Owned(number.exact().into())
        }
        _ => Cow::Borrowed(value),
    }
}
