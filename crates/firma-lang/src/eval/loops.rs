//! `for` expressions.

use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::Arc;

use firma_syntax::{Diagnostic, Expr, For, LoopVariables};
use firma_value::{Marks, Type, Value, convert};

use super::Evaluation;
use super::describe::{a, shortened};

const INVALID_CONDITION: &str = "Invalid 'for' condition";

/// The keys and elements of a known container. An element of a set is its own key.
pub(crate) fn elements(container: &Value) -> impl Iterator<Item = (Value, Value)> {
    let names = container.entries().unwrap_or_default().keys();
    let is_set = matches!(container.ty(), Type::Set(_));
    let items = container.children().iter().enumerate();
    items.map(move |(at, item)| {
        let key = match names.get(at) {
            Some(name) => Value::string(name.clone()),
            None if is_set => item.clone(),
            None => Value::number(at),
        };
        (key, item.clone())
    })
}

/// What a `for` expression has gathered so far.
#[derive(Default)]
struct Gathered {
    items: Vec<Value>,
    attributes: BTreeMap<Arc<str>, Value>,
    groups: BTreeMap<Arc<str>, Vec<Value>>,
    /// Those of the conditions and keys, which show in the shape of the result.
    marks: Marks,
    /// A condition or a key was unknown or wrong.
    undecided: bool,
}

impl Evaluation<'_> {
    pub(super) fn for_expression(&mut self, each: &For) -> Value {
        let Some(collection) = self.iterable(&each.collection) else {
            return Value::dynamic();
        };
        let Some(condition_marks) = self.try_condition(each) else {
            return Value::dynamic();
        };
        if collection.is_unknown() {
            return Value::dynamic().with_marks(collection.marks() | condition_marks);
        }
        let mut gathered = Gathered::default();
        let complete = self.iterate(&each.variables, &collection, &each.collection, |this| {
            this.gather(each, &mut gathered);
        });
        let result = if !complete || gathered.undecided {
            Value::dynamic()
        } else if each.key.is_none() {
            Value::tuple(gathered.items)
        } else if each.grouped {
            let groups = gathered.groups.into_iter();
            Value::object(groups.map(|(key, items)| (key, Value::tuple(items))))
        } else {
            Value::object(gathered.attributes)
        };
        result.with_marks(gathered.marks | collection.marks())
    }

    /// What a loop goes through: a container, perhaps unknown. None if not even its type is known.
    pub(super) fn iterable(&mut self, expr: &Expr) -> Option<Value> {
        let collection = self.value(expr);
        let error = if collection.is_null() {
            Diagnostic::error(
                "Iteration over null value",
                "A loop cannot go through null.",
            )
            .hint("Give a fallback, such as coalesce(x, []).")
        } else if collection.ty().is_primitive() {
            let detail = format!(
                "This is {}, and a loop needs a collection.",
                a(collection.ty())
            );
            Diagnostic::error("Iteration over non-iterable value", detail)
                .hint("Write [x] for a single element, or range(n) for n numbers.")
        } else {
            return (*collection.ty() != Type::Dynamic).then_some(collection);
        };
        self.fail(expr, error);
        None
    }

    /// Runs `work` with the variables bound to each element. False unless it saw them all.
    pub(super) fn iterate(
        &mut self,
        variables: &LoopVariables,
        collection: &Value,
        source: &Expr,
        mut work: impl FnMut(&mut Self),
    ) -> bool {
        let turn = |this: &mut Self, element| this.with_element(variables, element, &mut work);
        collection.is_known()
            && self.repeat(elements(collection), collection.marks(), &source.span, turn)
    }

    fn with_element<T>(
        &mut self,
        variables: &LoopVariables,
        (key, value): (Value, Value),
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let inner = |this: &mut Self| this.bound(&variables.value, value, work);
        match &variables.key {
            Some(name) => self.bound(name, key, inner),
            None => inner(self),
        }
    }

    /// Tries the condition on an unknown element, so that its mistakes show even with no element.
    /// Gives its marks, unless it failed.
    fn try_condition(&mut self, each: &For) -> Option<Marks> {
        let Some(condition) = &each.condition else {
            return Some(Marks::NONE);
        };
        let any = (Value::dynamic(), Value::dynamic());
        let (marks, failed) = self.attempt(|this| {
            this.with_element(&each.variables, any, |this| {
                let test = this.value(condition);
                if let Err(error) = as_condition(&test, "Condition is null") {
                    this.fail(condition, error);
                }
                test.marks()
            })
        });
        (!failed).then_some(marks)
    }

    fn gather(&mut self, each: &For, gathered: &mut Gathered) {
        if let Some(condition) = &each.condition {
            let test = self.value(condition);
            gathered.marks |= test.marks();
            let test = match as_condition(&test, INVALID_CONDITION) {
                // As in Terraform, only the form that makes an object checks an unknown's type.
                Err(_) if test.is_unknown() && each.key.is_none() => Ok(None),
                test => test,
            };
            if self.decide(test, condition, gathered) != Some(true) {
                return;
            }
        }
        let Some(key_expr) = &each.key else {
            gathered.items.push(self.value(&each.value));
            return;
        };
        let key = self.value(key_expr);
        gathered.marks |= key.marks();
        let Some(name) = self.decide(as_key(&key), key_expr, gathered) else {
            return;
        };
        let value = self.value(&each.value);
        if each.grouped {
            gathered.groups.entry(name).or_default().push(value);
            return;
        }
        match gathered.attributes.entry(name) {
            Entry::Vacant(entry) => drop(entry.insert(value)),
            Entry::Occupied(entry) if self.may_show(&key) && gathered.marks.is_empty() => {
                let detail = format!("Two elements give the key {:?}.", shortened(entry.key()));
                self.fail(key_expr, duplicate_key(detail));
            }
            // This key may be unmarked, but it equals one that is secret.
            Entry::Occupied(_) => {
                let error = duplicate_key("Two elements give the same key.".to_owned());
                self.fail_with([error.at(&key_expr.span)]);
            }
        }
    }

    /// A condition or a key, if it is known. As in Terraform, an unsuitable one is an error only
    /// while all before it were known.
    fn decide<T>(
        &mut self,
        outcome: Result<Option<T>, Diagnostic>,
        expr: &Expr,
        gathered: &mut Gathered,
    ) -> Option<T> {
        match outcome {
            Ok(Some(known)) => return Some(known),
            Err(error) if !gathered.undecided => drop(self.fail(expr, error)),
            _ => {}
        }
        gathered.undecided = true;
        None
    }
}

/// None for an unknown. `if_null` is the summary of the error for a null.
fn as_condition(test: &Value, if_null: &str) -> Result<Option<bool>, Diagnostic> {
    let error = match convert(test, &Type::Bool) {
        _ if test.is_null() => Diagnostic::error(if_null, "The condition after \"if\" is null."),
        Ok(test) => return Ok(test.as_bool()),
        Err(error) => Diagnostic::error(
            INVALID_CONDITION,
            format!("This cannot be a condition: {error}."),
        ),
    };
    Err(error.hint("Write a comparison, such as x != null."))
}

/// None for an unknown.
fn as_key(key: &Value) -> Result<Option<Arc<str>>, Diagnostic> {
    let detail = match convert(key, &Type::String) {
        _ if key.is_unknown() => return Ok(None),
        _ if key.is_null() => "A key cannot be null.".to_owned(),
        Ok(key) => return Ok(key.as_shared_str().cloned()),
        Err(error) => format!("This value cannot be a key: {error}."),
    };
    Err(Diagnostic::error("Invalid object key", detail))
}

fn duplicate_key(detail: String) -> Diagnostic {
    Diagnostic::error("Duplicate object key", detail)
        .hint("Make the keys differ, or write ... after the value to group those of one key.")
}
