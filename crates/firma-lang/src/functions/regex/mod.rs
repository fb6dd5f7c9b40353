//! Functions on regular expressions.

mod syntax;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use firma_value::{Type, Value};
use regex::{Captures, Regex, RegexBuilder};

use super::call::{Call, failed, invalid};
use super::room;
use super::signature::{Function, Outcome, string, textual};

/// The cache starts again when it holds this many patterns.
const MAX_CACHED: usize = 1024;
/// The most bytes of a compiled pattern. A Unicode class repeated 256 times, which is how modules
/// check a tag, is past the library's default.
const MAX_COMPILED_SIZE: usize = 128 << 20;

pub(super) fn functions() -> Vec<Function> {
    let parameters = || ["pattern", "string"].map(string);
    vec![
        Function::new("regex", parameters(), Type::Dynamic, regex).typed_by(match_type),
        Function::new(
            "regexall",
            parameters(),
            Type::list(Type::Dynamic),
            regexall,
        )
        .typed_by(|call| match_type(call).map(Type::list)),
        textual("replace", &["str", "substr", "replace"], replace),
    ]
}

/// Compiled patterns, by their text.
#[derive(Default)]
pub(super) struct Cache(Mutex<HashMap<String, Arc<Pattern>>>);

impl Cache {
    fn get(&self, text: &str) -> Outcome<Arc<Pattern>> {
        let mut patterns = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pattern) = patterns.get(text) {
            return Ok(pattern.clone());
        }
        let pattern = Pattern::compile(text).map(Arc::new);
        let pattern =
            pattern.map_err(|why| failed("the regular expression is not valid").because(why))?;
        if patterns.len() == MAX_CACHED {
            patterns.clear();
        }
        patterns.insert(text.into(), pattern.clone());
        Ok(pattern)
    }
}

struct Pattern {
    regex: Regex,
    names: Vec<Option<String>>,
}

impl Pattern {
    fn compile(text: &str) -> Result<Self, String> {
        let syntax::Translation { pattern, names } = syntax::translate(text)?;
        let regex = RegexBuilder::new(&pattern)
            .size_limit(MAX_COMPILED_SIZE)
            .build();
        let regex = regex.map_err(|error| {
            // The lines before the last quote the translation, which the user never wrote.
            let words = error.to_string();
            let reason = words.lines().last().unwrap_or_default();
            reason
                .trim_start_matches("error: ")
                .trim_end_matches('.')
                .to_owned()
        })?;
        Ok(Self { regex, names })
    }

    /// A match as a value: its text, a tuple of its groups, or an object of its named groups.
    fn value(&self, group: impl Fn(usize) -> Value) -> Value {
        let groups = (1..=self.names.len()).map(&group);
        match self.names.first() {
            None => group(0),
            Some(None) => Value::tuple(groups),
            Some(Some(_)) => Value::object(self.names.iter().flatten().cloned().zip(groups)),
        }
    }

    fn matched(&self, captures: &Captures) -> Value {
        self.value(|index| match captures.get(index) {
            Some(group) => group.as_str().into(),
            None => Value::null(Type::String),
        })
    }

    /// Writes `template` with each `$1`, `$name` or `${name}` filled in, and `$$` as `$`.
    fn expand(&self, template: &str, captures: &Captures, output: &mut String) {
        let mut rest = template;
        while let Some((before, after)) = rest.split_once('$') {
            output.push_str(before);
            if let Some((name, after)) = reference(after) {
                output.push_str(self.group(name, captures).unwrap_or_default());
                rest = after;
            } else {
                output.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
            }
        }
        output.push_str(rest);
    }

    fn group<'a>(&self, name: &str, captures: &Captures<'a>) -> Option<&'a str> {
        let group = match name.parse() {
            Ok(index) if name == "0" || !name.starts_with('0') => captures.get(index),
            _ => (self.names.iter().zip(captures.iter().skip(1)))
                .find_map(|(own, group)| group.filter(|_| own.as_deref() == Some(name))),
        };
        group.map(|group| group.as_str())
    }
}

/// Splits the name that follows a `$` from the text after it.
fn reference(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix('{');
    let start = inside.unwrap_or(text);
    let rest = start.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let name = &start[..start.len() - rest.len()];
    let rest = if inside.is_some() {
        rest.strip_prefix('}')?
    } else {
        rest
    };
    (!name.is_empty()).then_some((name, rest))
}

/// The pattern of a `regex` or `regexall` call.
fn pattern(call: &Call) -> Outcome<Arc<Pattern>> {
    let pattern = call
        .functions
        .patterns
        .get(call.text(0))
        .map_err(|failure| failure.blaming(0))?;
    if pattern.names.contains(&None) && pattern.names.iter().any(Option::is_some) {
        return Err(invalid(
            0,
            "either every group has a name or none has; (?:...) captures nothing",
        ));
    }
    Ok(pattern)
}

fn match_type(call: &Call) -> Outcome<Type> {
    if call[0].is_unknown() {
        return Ok(Type::Dynamic);
    }
    Ok(pattern(call)?
        .value(|_| Value::null(Type::String))
        .ty()
        .clone())
}

fn regex(call: &Call) -> Outcome {
    let pattern = pattern(call)?;
    let captures = pattern.regex.captures(call.text(1));
    let captures = captures.ok_or_else(|| failed("the pattern matches no part of the string"))?;
    Ok(pattern.matched(&captures))
}

fn regexall(call: &Call) -> Outcome {
    let pattern = pattern(call)?;
    let (text, groups) = (call.text(1), pattern.regex.captures_len());
    let exactly = |_| room::for_elements(pattern.regex.find_iter(text).count() * groups);
    room::for_elements(text.len() * groups).or_else(exactly)?;
    let matches = pattern.regex.captures_iter(text);
    Ok(Value::list(
        match_type(call)?,
        matches.map(|captures| pattern.matched(&captures)),
    ))
}

fn replace(call: &Call) -> Outcome {
    let (text, wanted, replacement) = (call.text(0), call.text(1), call.text(2));
    let Some(pattern) = wanted
        .strip_prefix('/')
        .and_then(|rest| rest.strip_suffix('/'))
    else {
        room::for_text(text.matches(wanted).count() * replacement.len())?;
        return Ok(text.replace(wanted, replacement).into());
    };
    let pattern = call.functions.patterns.get(pattern)?;
    let (mut replaced, mut copied) = (String::new(), 0);
    for captures in pattern.regex.captures_iter(text) {
        let found = captures.get_match();
        replaced.push_str(&text[copied..found.start()]);
        copied = found.end();
        pattern.expand(replacement, &captures, &mut replaced);
        room::for_text(replaced.len())?;
    }
    Ok(Value::string(replaced + &text[copied..]))
}
