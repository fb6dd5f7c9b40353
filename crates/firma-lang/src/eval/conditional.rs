//! `condition ? a : b`.

use firma_syntax::{Diagnostic, Expr};
use firma_value::{Bound, Refinements, Type, Value, convert, unify};

use super::Evaluation;
use super::describe::a;

const INCONSISTENT: &str = "Inconsistent conditional result types";

impl Evaluation<'_> {
    pub(super) fn conditional(&mut self, condition: &Expr, arms: [&Expr; 2]) -> Value {
        self.choose(condition, arms, |this, arm| this.value(arms[arm]))
    }

    /// Evaluates both arms, which `evaluate` does by their position, and keeps the value and the
    /// errors of the one that `condition` picks. Messages about an arm point at its `places`.
    pub(super) fn choose(
        &mut self,
        condition: &Expr,
        places: [&Expr; 2],
        evaluate: impl Fn(&mut Self, usize) -> Value,
    ) -> Value {
        let (test, test_errors) = self.catch(false, |this| this.condition(condition));
        let chosen = test.as_bool().map(|test| usize::from(!test));
        let (then, then_errors) = self.catch(chosen != Some(0), |this| evaluate(this, 0));
        let (otherwise, else_errors) = self.catch(chosen != Some(1), |this| evaluate(this, 1));
        let Some(ty) = result_type(&then, &otherwise) else {
            let error = self.inconsistent(&then, &otherwise);
            return self.fail(places[0], error.at(&places[0].span.to(&places[1].span)));
        };
        self.errors.extend(test_errors);
        let marks = test.marks() | then.marks() | otherwise.marks();
        let (arm, value, errors) = match chosen {
            _ if test.is_null() => return Value::unknown(ty),
            None => return either(&then, &otherwise, ty).with_marks(marks),
            Some(0) => (places[0], then, then_errors),
            Some(_) => (places[1], otherwise, else_errors),
        };
        self.errors.extend(errors);
        let converted = convert(&value, &ty).unwrap_or_else(|error| {
            let error = self.conversion_problem(&error);
            let detail = format!("This result does not fit the type of the other: {error}.");
            self.fail(arm, Diagnostic::error(INCONSISTENT, detail));
            Value::unknown(ty)
        });
        converted.with_marks(marks)
    }

    /// A bool or an unknown; null if the value cannot be a condition.
    fn condition(&mut self, expr: &Expr) -> Value {
        let test = self.value(expr);
        let error = match convert(&test, &Type::Bool) {
            _ if test.is_unknown() => return test,
            _ if test.is_null() => Diagnostic::error("Null condition", "The condition is null.")
                .hint("Compare it with true, or give a fallback with coalesce()."),
            Ok(test) => return test,
            Err(error) => {
                let detail = format!("This cannot be a condition: {error}.");
                Diagnostic::error("Incorrect condition type", detail)
                    .hint("Write a comparison, such as x != \"\" or length(x) > 0.")
            }
        };
        self.fail(expr, error);
        Value::null(Type::Bool)
    }

    fn inconsistent(&self, then: &Value, otherwise: &Value) -> Diagnostic {
        let is_secret = self.secret || then.contains_marks() || otherwise.contains_marks();
        let difference = match (a(then.ty()), a(otherwise.ty())) {
            _ if !is_secret => difference(then.ty(), otherwise.ty()),
            (one, other) if one == other => "their parts differ in name or type".to_owned(),
            (one, other) => format!("one is {one} and the other {other}"),
        };
        let detail = format!("The two results must convert to one type, but {difference}.");
        Diagnostic::error(INCONSISTENT, detail)
            .hint("Give both the same shape, or write [a, b][condition ? 0 : 1].")
    }
}

fn result_type(then: &Value, otherwise: &Value) -> Option<Type> {
    let is_bare_null =
        |arm: &Value| arm.is_null() && *arm.ty() == Type::Dynamic && !arm.is_marked();
    if is_bare_null(then) {
        Some(otherwise.ty().clone())
    } else if is_bare_null(otherwise) {
        Some(then.ty().clone())
    } else if *then.ty() == Type::Dynamic || *otherwise.ty() == Type::Dynamic {
        Some(Type::Dynamic)
    } else {
        unify([then.ty(), otherwise.ty()])
    }
}

/// What is known of a value that will be one of two.
fn either(a: &Value, b: &Value, ty: Type) -> Value {
    if a.is_null() && b.is_null() {
        return Value::null(ty);
    }
    let mut facts = Refinements {
        not_null: a.is_never_null() && b.is_never_null(),
        ..Refinements::default()
    };
    if a.ty() == b.ty() && !a.is_null() && !b.is_null() {
        let ((a_lower, a_upper), (b_lower, b_upper)) = (bounds(a), bounds(b));
        let lowers = a_lower.zip(b_lower).map(<[Bound; 2]>::from);
        facts.lower = lowers.and_then(|both| {
            both.into_iter()
                .min_by_key(|bound| (bound.number.clone(), !bound.inclusive))
        });
        facts.upper = a_upper.zip(b_upper).map(|(a, b)| a.max(b));
        let ((a_min, a_max), (b_min, b_max)) = (a.length_bounds(), b.length_bounds());
        facts.min_length = a_min.min(b_min);
        facts.max_length = a_max.zip(b_max).map(|(a, b)| a.max(b));
    }
    Value::unknown(ty).refine(facts)
}

/// The lower and the upper bound of a number.
fn bounds(value: &Value) -> (Option<Bound>, Option<Bound>) {
    if let Some(known) = value.refinements() {
        return (known.lower.clone(), known.upper.clone());
    }
    let exact = value.as_number().map(|number| Bound {
        number: number.clone(),
        inclusive: true,
    });
    (exact.clone(), exact)
}

/// Where two types that do not unify part ways, as a clause.
fn difference(then: &Type, otherwise: &Type) -> String {
    let clash = |(a, b): &(&Type, &Type)| unify([*a, *b]).is_none();
    match (then, otherwise) {
        (Type::Object(a), Type::Object(b)) => {
            let mut names = a.names().iter().chain(b.names());
            if let Some(name) = names.find(|name| a.get(name).is_none() || b.get(name).is_none()) {
                return format!("only one has the attribute {name:?}");
            }
            let mut pairs = a.names().iter().zip(a.types().iter().zip(b.types()));
            if let Some((name, (a, b))) = pairs.find(|(_, pair)| clash(pair)) {
                return format!("in the attribute {name:?}, {}", difference(a, b));
            }
        }
        (Type::Tuple(a), Type::Tuple(b)) if a.len() != b.len() => {
            let (a, b) = (a.len(), b.len());
            return format!("their lengths are {a} and {b}, and their elements differ in type");
        }
        (Type::Tuple(a), Type::Tuple(b)) => {
            let mut pairs = a.iter().zip(b.iter()).enumerate();
            if let Some((at, (a, b))) = pairs.find(|(_, pair)| clash(pair)) {
                return format!("in element {at}, {}", difference(a, b));
            }
        }
        _ => {
            if let Some((a, b)) = then.element().zip(otherwise.element()).filter(clash) {
                return format!("in their elements, {}", difference(a, b));
            }
        }
    }
    format!("one is {} and the other {}", a(then), a(otherwise))
}
