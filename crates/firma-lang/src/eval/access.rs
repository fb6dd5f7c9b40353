//! References, attributes, indexes and splats.

use firma_syntax::{Accessor, AccessorKind, Diagnostic, Expr, StepKind, Traversal};
use firma_value::{Number, Refinements, Type, Value, convert};

use super::describe::{a, counted, shortened};
use super::{Evaluation, Reach};

const NULL_HINT: &str = "Test it against null first, or give a fallback with try().";

impl Evaluation<'_> {
    pub(super) fn traversal(&mut self, traversal: &Traversal, expr: &Expr) -> Value {
        let (mut value, used) = match self.start_of(traversal) {
            Ok(start) => start,
            Err(error) => return self.refuse(error),
        };
        for step in traversal.steps.iter().skip(used) {
            value = match self.step(&value, &step.kind) {
                Ok(part) => part,
                Err(error) => return self.fail(expr, error.at(&step.span)),
            };
        }
        value
    }

    fn start_of(&mut self, traversal: &Traversal) -> Result<(Value, usize), Diagnostic> {
        if let Some(position) = self.binding(&traversal.root) {
            self.reads(Reach::binding(position));
            return Ok((self.bindings[position].value.clone(), 0));
        }
        if matches!(&*traversal.root, "count" | "each" | "self" | "caller") {
            self.reads(Reach::INSTANCE);
        }
        self.scope.resolve(traversal)
    }

    /// The position of the innermost binding of `name`.
    pub(super) fn binding(&self, name: &str) -> Option<usize> {
        self.bindings.iter().rposition(|it| &*it.name == name)
    }

    pub(super) fn step(&self, value: &Value, step: &StepKind) -> Result<Value, Diagnostic> {
        match step {
            StepKind::Attribute(name) => self.attribute(value, name),
            StepKind::Key(key) => self.index(value, &Value::string(key.clone())),
            StepKind::Index(text) => match text.parse::<Number>() {
                Ok(number) => self.index(value, &Value::number(number)),
                Err(error) => Err(invalid_index(format!("This is no index: {error}."))),
            },
        }
    }

    pub(super) fn access(&mut self, source: &Expr, accessor: &Accessor, whole: &Expr) -> Value {
        let (value, failed) = self.attempt(|this| this.value(source));
        if failed && matches!(accessor.kind, AccessorKind::Splat(_)) {
            return Value::dynamic();
        }
        self.apply(&value, accessor, whole)
    }

    fn apply(&mut self, value: &Value, accessor: &Accessor, whole: &Expr) -> Value {
        let part = match &accessor.kind {
            AccessorKind::Attribute(name) => self.attribute(value, name),
            AccessorKind::Index(key) => {
                let key = self.value(key);
                self.index(value, &key)
            }
            AccessorKind::Splat(each) => self.splat(value, each, whole),
        };
        part.unwrap_or_else(|error| self.fail(whole, error.at(&accessor.span)))
    }

    fn attribute(&self, value: &Value, name: &str) -> Result<Value, Diagnostic> {
        if value.is_null() {
            let detail = format!("This value is null, so it has no attribute {name:?}.");
            let error = Diagnostic::error("Attempt to get attribute from null value", detail);
            return Err(error.hint(NULL_HINT));
        }
        let part = match value.ty() {
            Type::Dynamic => Some(Value::dynamic()),
            Type::Object(_) | Type::Map(_) => member(value, name),
            other => return Err(no_attributes(other, name)),
        };
        part.map(|part| part.with_marks(value.marks()))
            .ok_or_else(|| {
                let (summary, what) = match value.ty() {
                    Type::Map(_) => ("Missing map element", "map has no key"),
                    _ => ("Unsupported attribute", "object has no attribute"),
                };
                let error = Diagnostic::error(summary, format!("This {what} {name:?}."));
                self.suggesting_key(error, value, name)
            })
    }

    fn index(&self, collection: &Value, key: &Value) -> Result<Value, Diagnostic> {
        if collection.is_null() {
            let detail = "This value is null, so it has no elements.";
            return Err(Diagnostic::error("Attempt to index null value", detail).hint(NULL_HINT));
        }
        if key.is_null() {
            return Err(invalid_index("The key is null."));
        }
        let part = match collection.ty() {
            Type::Dynamic => Value::dynamic(),
            _ if *key.ty() == Type::Dynamic => Value::dynamic(),
            Type::List(_) | Type::Tuple(_) => self.by_position(collection, key)?,
            Type::Map(_) | Type::Object(_) => self.by_name(collection, key)?,
            Type::Set(_) => {
                let hint = "Go through it with a for expression, or order it with tolist().";
                return Err(invalid_index("The elements of a set have no index or key.").hint(hint));
            }
            other => {
                return Err(invalid_index(format!(
                    "This is {}: it has no elements.",
                    a(other)
                )));
            }
        };
        Ok(part.with_marks(collection.marks()))
    }

    fn by_position(&self, sequence: &Value, key: &Value) -> Result<Value, Diagnostic> {
        let key = convert_key(sequence, key, &Type::Number)?;
        let ty = sequence.ty();
        let Some(number) = key.as_number().filter(|_| !is_unknown_collection(sequence)) else {
            return Ok(Value::unknown(
                ty.element().cloned().unwrap_or(Type::Dynamic),
            ));
        };
        let part = number.to_usize().and_then(|at| match ty {
            Type::Tuple(types) if sequence.is_unknown() => {
                types.get(at).cloned().map(Value::unknown)
            }
            _ => sequence.children().get(at).cloned(),
        });
        part.map(|part| part.with_marks(key.marks()))
            .ok_or_else(|| {
                let kind = ty.keyword();
                let (length, _) = sequence.length_bounds();
                if !self.may_show(sequence) || !self.may_show(&key) {
                    invalid_index(format!("The {kind} has no element at this index."))
                } else if number.is_negative() || !number.is_integer() {
                    invalid_index("An index is a whole number, counted from 0.")
                } else {
                    let length = counted(length, "element");
                    let number = shortened(&number.to_string());
                    invalid_index(format!(
                        "The {kind} has {length}, so none has the index {number}."
                    ))
                    .hint("Indexes count from 0. If the element may be absent, use try().")
                }
            })
    }

    fn by_name(&self, mapping: &Value, key: &Value) -> Result<Value, Diagnostic> {
        let key = convert_key(mapping, key, &Type::String)?;
        let ty = mapping.ty();
        let Some(name) = key.as_str().filter(|_| !is_unknown_collection(mapping)) else {
            return Ok(Value::unknown(
                ty.element().cloned().unwrap_or(Type::Dynamic),
            ));
        };
        let kind = ty.keyword();
        match member(mapping, name) {
            // As in Terraform, the key's marks pass to an element of a map but not of an object.
            Some(part) if ty.is_collection() => Ok(part.with_marks(key.marks())),
            Some(part) => Ok(part),
            None if self.may_show(&key) => {
                let error = invalid_index(format!("This {kind} has no key {:?}.", shortened(name)));
                Err(self.suggesting_key(error, mapping, name))
            }
            None => Err(invalid_index(format!("This {kind} has no such key."))),
        }
    }

    fn suggesting_key(&self, error: Diagnostic, mapping: &Value, name: &str) -> Diagnostic {
        if self.quiet {
            return error;
        }
        let keys = match mapping.ty() {
            _ if !self.may_show(mapping) => &[],
            Type::Object(object) => object.names(),
            _ => mapping.entries().unwrap_or_default().keys(),
        };
        error
            .hint("If it may be absent, give a fallback with try() or lookup().")
            .suggesting(name, keys)
    }

    fn splat(
        &mut self,
        source: &Value,
        each: &[Accessor],
        whole: &Expr,
    ) -> Result<Value, Diagnostic> {
        let is_sequence = matches!(source.ty(), Type::List(_) | Type::Set(_) | Type::Tuple(_));
        let result = if source.is_null() && is_sequence {
            let detail = format!(
                "This {} is null, so it has no elements.",
                source.ty().keyword()
            );
            return Err(Diagnostic::error("Splat of null value", detail).hint(NULL_HINT));
        } else if source.is_null() {
            Value::tuple([])
        } else if *source.ty() == Type::Dynamic {
            Value::dynamic()
        } else if !is_sequence {
            let single = self.splat_known(&Value::tuple([source.clone()]), each, whole);
            // An unknown that turns out null gives no element at all.
            if source.is_never_null() {
                single
            } else {
                Value::dynamic()
            }
        } else if source.is_unknown() {
            let (min_length, max_length) = source.length_bounds();
            Value::unknown(self.splat_type(source.ty(), each, whole)).refine(Refinements {
                not_null: true,
                min_length,
                max_length,
                ..Refinements::default()
            })
        } else {
            self.splat_known(source, each, whole)
        };
        Ok(result.with_marks(source.marks()))
    }

    fn splat_known(&mut self, source: &Value, each: &[Accessor], whole: &Expr) -> Value {
        let mut items = Vec::with_capacity(source.children().len());
        let (complete, failed) = self.attempt(|this| {
            this.repeat(
                source.children(),
                source.marks(),
                &whole.span,
                |this, item| {
                    items.push(this.apply_all(item.clone(), each, whole));
                },
            )
        });
        if failed || !complete {
            let (ty, _) = self.catch(true, |this| this.splat_type(source.ty(), each, whole));
            return Value::unknown(ty);
        }
        if !source.ty().is_collection() {
            return Value::tuple(items);
        }
        let element = match items.first() {
            Some(first) => first.ty().clone(),
            None => self.item_type(source.ty().element().unwrap_or(&Type::Dynamic), each, whole),
        };
        // Only nested splats over nulls can differ in type, and no list could hold those.
        if items.iter().all(|item| *item.ty() == element) {
            Value::list(element, items)
        } else {
            Value::tuple(items)
        }
    }

    fn splat_type(&mut self, sequence: &Type, each: &[Accessor], whole: &Expr) -> Type {
        match sequence {
            Type::Tuple(types) => {
                Type::tuple(types.iter().map(|ty| self.item_type(ty, each, whole)))
            }
            Type::List(ty) | Type::Set(ty) => Type::list(self.item_type(ty, each, whole)),
            _ => Type::Dynamic,
        }
    }

    fn item_type(&mut self, element: &Type, each: &[Accessor], whole: &Expr) -> Type {
        let item = self.apply_all(Value::unknown(element.clone()), each, whole);
        item.ty().clone()
    }

    fn apply_all(&mut self, item: Value, each: &[Accessor], whole: &Expr) -> Value {
        let apply = |item, accessor| self.apply(&item, accessor, whole);
        each.iter().fold(item, apply)
    }
}

fn is_unknown_collection(value: &Value) -> bool {
    value.is_unknown() && value.ty().is_collection()
}

/// The part of a map or an object, known or not, that has a name.
fn member(mapping: &Value, name: &str) -> Option<Value> {
    if !name.is_ascii() {
        // Keys are in normal form C, and names in the source need not be.
        return normal_member(mapping, Value::string(name).as_str()?);
    }
    normal_member(mapping, name)
}

fn normal_member(mapping: &Value, name: &str) -> Option<Value> {
    if mapping.is_known() {
        return mapping.get(name).cloned();
    }
    let ty = mapping.ty();
    ty.element()
        .or(ty.attribute(name))
        .cloned()
        .map(Value::unknown)
}

fn convert_key(collection: &Value, key: &Value, ty: &Type) -> Result<Value, Diagnostic> {
    convert(key, ty).map_err(|error| {
        let collection = a(collection.ty());
        invalid_index(format!("This key does not suit {collection}: {error}."))
    })
}

fn invalid_index(detail: impl Into<String>) -> Diagnostic {
    Diagnostic::error("Invalid index", detail)
}

fn no_attributes(ty: &Type, name: &str) -> Diagnostic {
    let detail = format!("This is {}: it has no attributes.", a(ty));
    let error = Diagnostic::error("Unsupported attribute", detail);
    match ty {
        Type::List(_) | Type::Tuple(_) => error.hint(format!(
            "Write [0].{name} for that of the first element, or [*].{name} for those of all."
        )),
        Type::Set(_) => error.hint(format!("Write [*].{name} for those of all its elements.")),
        _ => error,
    }
}
