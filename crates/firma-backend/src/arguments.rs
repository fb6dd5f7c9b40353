//! Reading a backend's arguments. An empty string counts as unset, as it does in Terraform.

use std::io;

use firma_environment::Environment;
use firma_value::Value;

/// The arguments of a backend, or those nested in one of them.
#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a> {
    /// An object that conforms to their schema.
    pub(crate) values: &'a Value,
    /// Has the variables that stand in for them, and the folder from which their paths start.
    pub(crate) environment: &'a Environment,
}

impl Arguments<'_> {
    pub(crate) fn variable(self, name: &str) -> Option<String> {
        self.environment.variable(name).map(String::from)
    }

    pub(crate) fn text(self, name: &str) -> Option<String> {
        let text = self.values.get(name)?.as_str()?;
        (!text.is_empty()).then(|| text.to_owned())
    }

    /// The argument, or else the first of these environment variables that is set.
    pub(crate) fn text_or(self, name: &str, variables: &[&str]) -> Option<String> {
        (self.text(name)).or_else(|| variables.iter().find_map(|it| self.variable(it)))
    }

    pub(crate) fn switch(self, name: &str) -> Option<bool> {
        self.values.get(name)?.as_bool()
    }

    pub(crate) fn is_on(self, name: &str) -> bool {
        self.switch(name) == Some(true)
    }

    pub(crate) fn switch_or(self, name: &str, fallback: &str) -> io::Result<Option<bool>> {
        match (
            self.switch(name),
            self.variable(fallback).map(|it| it.to_lowercase()),
        ) {
            (None, Some(text)) if matches!(&*text, "true" | "t" | "1") => Ok(Some(true)),
            (None, Some(text)) if matches!(&*text, "false" | "f" | "0") => Ok(Some(false)),
            (None, Some(_)) => Err(wrong(format!("{fallback} must be true or false"))),
            (given, _) => Ok(given),
        }
    }

    pub(crate) fn count(self, name: &str, variables: &[&str]) -> io::Result<Option<u32>> {
        let count = match self.values.get(name).and_then(Value::as_number) {
            Some(number) => Some(number.to_i64().and_then(|it| it.try_into().ok())),
            None => self.text_or(name, variables).map(|it| it.parse().ok()),
        };
        let invalid = || wrong(format!("{name} must be a whole number, and not negative"));
        count.map(|it| it.ok_or_else(invalid)).transpose()
    }

    /// The elements of a list or a set.
    pub(crate) fn texts(self, name: &str) -> Vec<String> {
        let elements = self.values.get(name).and_then(Value::elements);
        let texts = elements.into_iter().flatten().filter_map(Value::as_str);
        texts.map(String::from).collect()
    }

    pub(crate) fn pairs(self, name: &str) -> Vec<(String, String)> {
        let entries = self.values.get(name).and_then(Value::entries);
        (entries.into_iter().flatten())
            .filter_map(|(key, value)| Some((key.to_string(), value.as_str()?.to_owned())))
            .collect()
    }

    pub(crate) fn nested(self, name: &str) -> Option<Self> {
        let values = self.values.get(name).filter(|it| !it.is_null())?;
        Some(Self { values, ..self })
    }

    pub(crate) fn required(self, name: &str) -> io::Result<String> {
        (self.text(name)).ok_or_else(|| wrong(format!("{name} is not set")))
    }
}

/// The error for arguments that make no sense. Like every error of a service, it is a clause.
pub(crate) fn wrong(reason: impl Into<String>) -> io::Error {
    io::Error::other(reason.into())
}

/// The value of whichever of two arguments is set, which both must not be.
pub(crate) fn either<T>(
    first: (&str, Option<T>),
    second: (&str, Option<T>),
) -> io::Result<Option<T>> {
    match (first, second) {
        ((a, Some(_)), (b, Some(_))) => Err(wrong(format!("{a} and {b} exclude each other"))),
        ((_, first), (_, second)) => Ok(first.or(second)),
    }
}

/// An object's name as the path of a URL, in which `.` and `..` would name another object.
pub(crate) fn url_path(name: &str) -> io::Result<String> {
    if name.split('/').any(|segment| matches!(segment, "." | "..")) {
        return Err(wrong(format!(
            "the key {name:?} must have no \".\" or \"..\" between slashes"
        )));
    }
    let segments: Vec<_> = name.split('/').map(firma_cloud::encode).collect();
    Ok(segments.join("/"))
}

/// Joins the parts of a name with slashes, and resolves `.` and `..`, as Terraform does.
pub(crate) fn clean_path(parts: &[&str]) -> String {
    let name = path_clean::clean(format!("./{}", parts.join("/")));
    match name.display().to_string() {
        nothing if nothing == "." => String::new(),
        name => name,
    }
}
