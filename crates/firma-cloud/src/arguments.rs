//! The arguments of a block that leads to a service, such as a backend: their schema, and reading
//! them. An empty string counts as unset, as it does in Terraform.

use std::io;

use firma_environment::Environment;
use firma_value::schema::{Attribute, Block, NestedType, Nesting};
use firma_value::{Type, Value};

/// The arguments of a block, or those nested in one of them.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    /// An object that conforms to their schema.
    pub values: &'a Value,
    /// Has the variables that stand in for them, and the folder from which their paths start.
    pub environment: &'a Environment,
}

impl<'a> Arguments<'a> {
    /// Reads other `values` in the same surroundings.
    pub fn of(self, values: &'a Value) -> Self {
        Self { values, ..self }
    }

    /// An environment variable.
    pub fn variable(self, name: &str) -> Option<String> {
        self.environment.variable(name).map(String::from)
    }

    /// A string.
    pub fn text(self, name: &str) -> Option<String> {
        let text = self.values.get(name)?.as_str()?;
        (!text.is_empty()).then(|| text.to_owned())
    }

    /// The argument, or else the first of these environment variables that is set.
    pub fn text_or(self, name: &str, variables: &[&str]) -> Option<String> {
        (self.text(name)).or_else(|| variables.iter().find_map(|it| self.variable(it)))
    }

    /// A boolean.
    pub fn switch(self, name: &str) -> Option<bool> {
        self.values.get(name)?.as_bool()
    }

    /// Whether a boolean is set and true.
    pub fn is_on(self, name: &str) -> bool {
        self.switch(name) == Some(true)
    }

    /// A boolean, or else the environment variable `fallback`.
    pub fn switch_or(self, name: &str, fallback: &str) -> io::Result<Option<bool>> {
        match self.switch(name) {
            None => self.variable_switch(fallback),
            given => Ok(given),
        }
    }

    /// An environment variable that holds a boolean.
    pub fn variable_switch(self, name: &str) -> io::Result<Option<bool>> {
        match self.variable(name).map(|it| it.to_lowercase()).as_deref() {
            Some("true" | "t" | "1") => Ok(Some(true)),
            Some("false" | "f" | "0") => Ok(Some(false)),
            Some(_) => Err(wrong(format!("{name} must be true or false"))),
            None => Ok(None),
        }
    }

    /// A whole number, or else the first of these environment variables that is set.
    pub fn count(self, name: &str, variables: &[&str]) -> io::Result<Option<u32>> {
        let count = match self.values.get(name).and_then(Value::as_number) {
            Some(number) => Some(number.to_i64().and_then(|it| it.try_into().ok())),
            None => self.text_or(name, variables).map(|it| it.parse().ok()),
        };
        let invalid = || wrong(format!("{name} must be a whole number, and not negative"));
        count.map(|it| it.ok_or_else(invalid)).transpose()
    }

    /// The elements of a list or a set.
    pub fn texts(self, name: &str) -> Vec<String> {
        let elements = self.values.get(name).and_then(Value::elements);
        let texts = elements.into_iter().flatten().filter_map(Value::as_str);
        texts.map(String::from).collect()
    }

    /// The entries of a map of strings.
    pub fn pairs(self, name: &str) -> Vec<(String, String)> {
        let entries = self.values.get(name).and_then(Value::entries);
        (entries.into_iter().flatten())
            .filter_map(|(key, value)| Some((key.to_string(), value.as_str()?.to_owned())))
            .collect()
    }

    /// The arguments in an object.
    pub fn nested(self, name: &str) -> Option<Self> {
        let values = self.values.get(name).filter(|it| !it.is_null())?;
        Some(self.of(values))
    }

    /// The objects in a list.
    pub fn each(self, name: &str) -> Vec<Self> {
        let elements = self.values.get(name).and_then(Value::elements);
        (elements.into_iter().flatten().map(|it| self.of(it))).collect()
    }

    /// A string that must be set.
    pub fn required(self, name: &str) -> io::Result<String> {
        (self.text(name)).ok_or_else(|| wrong(format!("{name} is not set")))
    }
}

/// The error for arguments that make no sense. Like every error of a service, it is a clause.
pub fn wrong(reason: impl Into<String>) -> io::Error {
    io::Error::other(reason.into())
}

/// The value of whichever of two arguments is set, which both must not be.
pub fn either<T>(first: (&str, Option<T>), second: (&str, Option<T>)) -> io::Result<Option<T>> {
    match (first, second) {
        ((a, Some(_)), (b, Some(_))) => Err(wrong(format!("{a} and {b} exclude each other"))),
        ((_, first), (_, second)) => Ok(first.or(second)),
    }
}

/// Some arguments of a schema.
pub type Attributes = Vec<(&'static str, Attribute)>;

/// Optional arguments of one type, whose names white space separates.
pub fn optional(ty: Type, names: &'static str) -> Attributes {
    let attribute = Attribute::optional(ty);
    let names = names.split_whitespace();
    names.map(|name| (name, attribute.clone())).collect()
}

/// Required strings.
pub fn required(names: &'static str) -> Attributes {
    let names = names.split_whitespace();
    let attribute = |name| (name, Attribute::required(Type::String));
    names.map(attribute).collect()
}

/// The schema with all these arguments.
pub fn block(groups: impl IntoIterator<Item = Attributes>) -> Block {
    Block::of_attributes(groups.into_iter().flatten())
}

/// An optional argument that is an object with the arguments of `block`.
pub fn nested(name: &'static str, block: Block) -> Attributes {
    let nesting = Nesting::Single;
    let mut attribute = Attribute::nested(NestedType { nesting, block });
    attribute.optional = true;
    vec![(name, attribute)]
}
