//! Type expressions, such as `map(object({ port = optional(number, 80) }))`.

use std::collections::BTreeMap;
use std::sync::Arc;

use firma_syntax::{Call, Diagnostic, Diagnostics, Expr};
use firma_value::{PathError, Type, Value, convert, unify};

use crate::evaluate_constant;

const KEYWORDS: [&str; 4] = ["any", "bool", "number", "string"];
const CONSTRUCTORS: [&str; 5] = ["list", "map", "object", "set", "tuple"];

/// A type, with the defaults of its optional attributes.
#[derive(Clone, Debug, PartialEq)]
pub struct TypeConstraint {
    ty: Type,
    defaults: Defaults,
}

/// The defaults inside a value of some type.
#[derive(Clone, Debug, PartialEq)]
enum Defaults {
    None,
    /// Those inside each element of a collection.
    Elements(Box<Defaults>),
    /// Those inside each element of a tuple.
    Positions(Vec<Defaults>),
    /// An object's attributes that have a default, or one inside them.
    Attributes(BTreeMap<Arc<str>, (Option<Value>, Defaults)>),
}

impl TypeConstraint {
    /// Reads the `type` of a variable. There a bare `list` or `map` has elements of any one type.
    pub fn parse(expr: &Expr) -> Result<Self, Diagnostics> {
        match expr.as_keyword().as_deref() {
            Some("list") => Ok(Self::plain(Type::list(Type::Dynamic))),
            Some("map") => Ok(Self::plain(Type::map(Type::Dynamic))),
            _ => Self::parse_argument(expr),
        }
    }

    /// Reads a type anywhere else.
    pub(crate) fn parse_argument(expr: &Expr) -> Result<Self, Diagnostics> {
        let mut reader = Reader::default();
        let constraint = reader.constraint(expr);
        reader.errors.into_result(constraint)
    }

    fn plain(ty: Type) -> Self {
        let defaults = Defaults::None;
        Self { ty, defaults }
    }

    /// The type, in which optional attributes are marked as such.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// Fills in the defaults of absent and null attributes, then converts to the type.
    pub fn apply(&self, value: &Value) -> Result<Value, PathError> {
        convert(&self.with_defaults(value), &self.ty)
    }

    pub(crate) fn with_defaults(&self, value: &Value) -> Value {
        self.defaults.fill(value)
    }
}

impl Defaults {
    fn fill(&self, value: &Value) -> Value {
        let filled = match (self, value.entries(), value.elements()) {
            (Self::Elements(inner), Some(entries), _) => {
                let items = entries.values().iter().map(|item| inner.fill(item));
                mapping_like(value, entries.keys().iter().cloned().zip(items).collect())
            }
            (Self::Elements(inner), _, Some(items)) => {
                sequence_like(value, items.iter().map(|item| inner.fill(item)).collect())
            }
            (Self::Positions(each), _, Some(items)) if each.len() == items.len() => {
                let items = each.iter().zip(items).map(|(inner, item)| inner.fill(item));
                sequence_like(value, items.collect())
            }
            (Self::Attributes(attributes), Some(entries), _) => {
                let given = entries
                    .iter()
                    .map(|(name, item)| (name.clone(), item.clone()));
                let filled = attributes.iter().filter_map(|(name, (default, inner))| {
                    let item = or_default(entries.get(name), default.as_ref())?;
                    Some((name.clone(), inner.fill(&item)))
                });
                let all: BTreeMap<_, _> = given.chain(filled).collect();
                mapping_like(value, all.into_iter().collect())
            }
            _ => return value.clone(),
        };
        filled.with_marks(value.marks())
    }
}

fn or_default(given: Option<&Value>, default: Option<&Value>) -> Option<Value> {
    match (given.filter(|given| !given.is_null()), default) {
        (Some(given), Some(default)) if !default.is_null() => Some(given.clone().not_null()),
        (None, Some(default)) => Some(default.clone()),
        _ => given.cloned(),
    }
}

/// The items brought to one type, if `original` is a collection and they have one.
fn unified<'v>(
    original: &Value,
    items: impl Iterator<Item = &'v Value> + Clone,
) -> Option<(Type, Vec<Value>)> {
    let old = original.ty().element()?;
    if items.clone().next().is_none() {
        return Some((old.clone(), Vec::new()));
    }
    let ty = unify(items.clone().map(Value::ty))?;
    let items: Vec<_> = items
        .map(|item| convert(item, &ty).ok())
        .collect::<Option<_>>()?;
    items
        .iter()
        .all(|item| *item.ty() == ty)
        .then_some((ty, items))
}

fn sequence_like(original: &Value, items: Vec<Value>) -> Value {
    match (original.ty(), unified(original, items.iter())) {
        (Type::Set(_), Some((ty, items))) => Value::set(ty, items),
        (_, Some((ty, items))) => Value::list(ty, items),
        (_, None) => Value::tuple(items),
    }
}

fn mapping_like(original: &Value, entries: Vec<(Arc<str>, Value)>) -> Value {
    match unified(original, entries.iter().map(|(_, item)| item)) {
        Some((ty, items)) => Value::map(ty, entries.into_iter().map(|(key, _)| key).zip(items)),
        None => Value::object(entries),
    }
}

/// Reads a type expression, and goes on after an error with `any` in that place.
#[derive(Default)]
struct Reader {
    errors: Diagnostics,
}

impl Reader {
    fn constraint(&mut self, expr: &Expr) -> TypeConstraint {
        let read = match (expr.as_keyword(), expr.as_call()) {
            (Some(word), _) => keyword(&word).map(TypeConstraint::plain),
            (_, Some(call)) => self.constructed(&call),
            _ => Err(invalid(
                "A type is a word such as string, or a call such as list(string).",
            )),
        };
        read.unwrap_or_else(|error| self.fail(expr, error))
    }

    fn fail(&mut self, expr: &Expr, error: Diagnostic) -> TypeConstraint {
        self.errors.push(error.at(&expr.span));
        TypeConstraint::plain(Type::Dynamic)
    }

    fn constructed(&mut self, call: &Call) -> Result<TypeConstraint, Diagnostic> {
        let name = &*call.name;
        match (name, call.arguments.as_slice()) {
            ("list", [element]) => Ok(self.collection(Type::list, element)),
            ("set", [element]) => Ok(self.collection(Type::set, element)),
            ("map", [element]) => Ok(self.collection(Type::map, element)),
            ("tuple", [elements]) => self.tuple(elements),
            ("object", [attributes]) => self.object(attributes),
            ("optional", _) => Err(invalid("Only an attribute of an object can be optional.")),
            _ if CONSTRUCTORS.contains(&name) => Err(misused(name)),
            _ if KEYWORDS.contains(&name) => Err(invalid(format!("{name} takes no arguments."))),
            _ => Err(no_such_type(name)),
        }
    }

    fn collection(&mut self, kind: fn(Type) -> Type, element: &Expr) -> TypeConstraint {
        let element = self.constraint(element);
        let defaults = match element.defaults {
            Defaults::None => Defaults::None,
            inner => Defaults::Elements(Box::new(inner)),
        };
        let ty = kind(element.ty);
        TypeConstraint { ty, defaults }
    }

    fn tuple(&mut self, elements: &Expr) -> Result<TypeConstraint, Diagnostic> {
        let elements = elements.as_list().ok_or_else(|| misused("tuple"))?.iter();
        let elements = elements.map(|element| self.constraint(element));
        let (types, each): (Vec<_>, Vec<_>) = elements.map(|it| (it.ty, it.defaults)).unzip();
        let mut tuple = TypeConstraint::plain(Type::tuple(types));
        if each.iter().any(|inner| *inner != Defaults::None) {
            tuple.defaults = Defaults::Positions(each);
        }
        Ok(tuple)
    }

    fn object(&mut self, attributes: &Expr) -> Result<TypeConstraint, Diagnostic> {
        let mut types = BTreeMap::new();
        let mut defaults = BTreeMap::new();
        for item in attributes.as_map().ok_or_else(|| misused("object"))? {
            // Through a value, the name gets the normal form that keys have.
            let word = item.key.as_keyword().map(Value::string);
            let Some(name) = word.and_then(|word| word.as_shared_str().cloned()) else {
                let error = invalid("The name of an attribute is a single word, without quotes.");
                self.fail(&item.key, error);
                continue;
            };
            let optional = item
                .value
                .as_call()
                .filter(|call| &*call.name == "optional");
            let (inner, default) = match &optional {
                Some(call) => self.optional(call, &item.value),
                None => (self.constraint(&item.value), None),
            };
            if types
                .insert(name.clone(), (inner.ty, optional.is_some()))
                .is_some()
            {
                self.fail(
                    &item.key,
                    invalid(format!("The attribute {name:?} is there twice.")),
                );
            }
            if default.is_some() || inner.defaults != Defaults::None {
                defaults.insert(name, (default, inner.defaults));
            }
        }
        let triples = types
            .into_iter()
            .map(|(name, (ty, optional))| (name, ty, optional));
        let mut object = TypeConstraint::plain(Type::object_with_optional(triples));
        if !defaults.is_empty() {
            object.defaults = Defaults::Attributes(defaults);
        }
        Ok(object)
    }

    /// The type and the default in `optional(type, default)`.
    fn optional(&mut self, call: &Call, whole: &Expr) -> (TypeConstraint, Option<Value>) {
        let (inner, default) = match call.arguments.as_slice() {
            [ty] => return (self.constraint(ty), None),
            [ty, default] => (self.constraint(ty), default),
            _ => {
                let error = invalid("optional takes a type, and perhaps a default.");
                return (
                    self.fail(whole, error.hint("Write optional(number, 80).")),
                    None,
                );
            }
        };
        let value = evaluate_constant(default).and_then(|value| {
            convert(&value, &inner.ty).map_err(|error| {
                let detail = format!("The default does not fit the attribute's type: {error}.");
                let summary = "Invalid default value for optional attribute";
                Diagnostic::error(summary, detail).at(&default.span).into()
            })
        });
        (inner, self.errors.take(value))
    }
}

fn keyword(word: &str) -> Result<Type, Diagnostic> {
    match word {
        "any" => Ok(Type::Dynamic),
        "bool" => Ok(Type::Bool),
        "number" => Ok(Type::Number),
        "string" => Ok(Type::String),
        _ if CONSTRUCTORS.contains(&word) => Err(misused(word)),
        _ => Err(no_such_type(word)),
    }
}

fn invalid(detail: impl Into<String>) -> Diagnostic {
    Diagnostic::error("Invalid type specification", detail)
}

fn misused(constructor: &str) -> Diagnostic {
    let (argument, example) = match constructor {
        "object" => ("the types of its attributes", "{ name = string }"),
        "tuple" => ("the types of its elements", "[string, number]"),
        _ => ("the type of its elements", "string"),
    };
    invalid(format!("{constructor} takes one argument: {argument}."))
        .hint(format!("For example: {constructor}({example})."))
}

fn no_such_type(name: &str) -> Diagnostic {
    invalid(format!("There is no type {name:?}."))
        .hint("The types are string, number, bool, any, list, set, map, tuple and object.")
        .suggesting(name, KEYWORDS.into_iter().chain(CONSTRUCTORS))
}
