//! `for` expressions.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_syntax::{Diagnostic, Expr, For, LoopVariables};
use firma_value::{Marks, Type, Value, convert};

use super::Evaluation;
use super::describe::{a, shortened};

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
        if !self.condition_can_hold(each) {
            return Value::dynamic();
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
    fn condition_can_hold(&mut self, each: &For) -> bool {
        let Some(condition) = &each.condition else {
            return true;
        };
        let any = (Value::dynamic(), Value::dynamic());
        let (_, failed) = self.attempt(|this| {
            this.with_element(&each.variables, any, |this| {
                this.filter(condition, "Condition is null")
            })
        });
        !failed
    }

    /// A bool, or an unknown.
    fn filter(&mut self, condition: &Expr, if_null: &str) -> Value {
        let test = self.value(condition);
        let error = match convert(&test, &Type::Bool) {
            _ if test.is_null() => {
                Diagnostic::error(if_null, "The condition after \"if\" is null.")
            }
            Ok(test) => return test,
            Err(error) => {
                let detail = format!("This cannot be a condition: {error}.");
                Diagnostic::error("Invalid 'for' condition", detail)
            }
        };
        self.fail(
            condition,
            error.hint("Write a comparison, such as x != null."),
        )
    }

    fn gather(&mut self, each: &For, gathered: &mut Gathered) {
        if let Some(condition) = &each.condition {
            let test = self.filter(condition, "Invalid 'for' condition");
            gathered.marks |= test.marks();
            gathered.undecided |= test.is_unknown();
            if test.as_bool() != Some(true) {
                return;
            }
        }
        let Some(key_expr) = &each.key else {
            gathered.items.push(self.value(&each.value));
            return;
        };
        let key = self.result_key(key_expr);
        gathered.marks |= key.marks();
        let Some(name) = key.as_shared_str() else {
            gathered.undecided = true;
            return;
        };
        let value = self.value(&each.value);
        if each.grouped {
            gathered.groups.entry(name.clone()).or_default().push(value);
        } else if gathered.attributes.contains_key(name) {
            let is_public = self.may_show(&key) && gathered.marks.is_empty();
            self.fail(key_expr, duplicate_key(is_public.then_some(name)));
        } else {
            gathered.attributes.insert(name.clone(), value);
        }
    }

    /// A string, or an unknown.
    fn result_key(&mut self, expr: &Expr) -> Value {
        let key = self.value(expr);
        let detail = match convert(&key, &Type::String) {
            _ if key.is_unknown() => return key,
            _ if key.is_null() => "A key cannot be null.".to_owned(),
            Ok(key) => return key,
            Err(error) => format!("This value cannot be a key: {error}."),
        };
        self.fail(expr, Diagnostic::error("Invalid object key", detail))
    }
}

fn duplicate_key(name: Option<&Arc<str>>) -> Diagnostic {
    let detail = match name {
        Some(name) => format!("Two elements give the key {:?}.", shortened(name)),
        None => "Two elements give the same key.".to_owned(),
    };
    Diagnostic::error("Duplicate object key", detail)
        .hint("Make the keys differ, or write ... after the value to group those of one key.")
}
