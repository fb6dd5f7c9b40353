//! Reads addresses from text. A state holds one for every dependency of every instance, so this
//! does without the spans and source files of the HCL parser.

use std::iter::Peekable;
use std::sync::Arc;
use std::vec;

use firma_syntax::{escape_sequence, is_identifier};
use firma_value::Value;

use super::{InstanceKey, Mode, ModuleInstance, ModulePath, ModuleStep, Resource};

/// Why a text is not an address.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not a valid address: {reason}")]
pub struct AddressError {
    /// The text that was given.
    pub text: String,
    /// What is wrong with it, as a clause in lower case.
    pub reason: String,
}

impl AddressError {
    pub(super) fn new(text: &str, reason: &str) -> Self {
        Self {
            text: text.to_owned(),
            reason: reason.to_owned(),
        }
    }
}

/// A name, or a key in brackets.
pub(crate) enum Part {
    Name(Arc<str>),
    Key(InstanceKey),
}

type Parsed<T> = Result<T, &'static str>;

/// Takes the parts of an address from left to right.
pub(crate) struct Reader(Peekable<vec::IntoIter<Part>>);

impl Reader {
    /// Reads all of `text` with `read`.
    pub(super) fn whole<T>(
        text: &str,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Result<T, AddressError> {
        split(text)
            .and_then(|parts| Self::all_of(parts, read))
            .map_err(|reason| AddressError::new(text, reason))
    }

    /// Reads all of `parts` with `read`.
    pub(crate) fn all_of<T>(
        parts: Vec<Part>,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        let mut reader = Self(parts.into_iter().peekable());
        let address = read(&mut reader)?;
        if reader.is_done() {
            Ok(address)
        } else {
            Err("something follows where it should end")
        }
    }

    pub(super) fn is_done(&mut self) -> bool {
        self.0.peek().is_none()
    }

    pub(super) fn keyword(&mut self, word: &str) -> bool {
        self.0
            .next_if(|part| matches!(part, Part::Name(name) if &**name == word))
            .is_some()
    }

    pub(super) fn name(&mut self) -> Option<Arc<str>> {
        match self.0.next_if(|part| matches!(part, Part::Name(_)))? {
            Part::Name(name) => Some(name),
            Part::Key(_) => None,
        }
    }

    pub(super) fn key(&mut self) -> Option<InstanceKey> {
        match self.0.next_if(|part| matches!(part, Part::Key(_)))? {
            Part::Key(key) => Some(key),
            Part::Name(_) => None,
        }
    }

    pub(super) fn module_instance(&mut self) -> Parsed<ModuleInstance> {
        let mut steps = Vec::new();
        while self.keyword("module") {
            let name = self
                .name()
                .ok_or("\"module\" must be followed by the name of a call")?;
            steps.push(ModuleStep {
                name,
                key: self.key(),
            });
        }
        Ok(steps.into_iter().collect())
    }

    pub(super) fn module_path(&mut self) -> Parsed<ModulePath> {
        let instance = self.module_instance()?;
        if instance.steps().iter().any(|step| step.key.is_some()) {
            return Err("its modules cannot have instance keys");
        }
        Ok(instance.path())
    }

    pub(super) fn resource(&mut self) -> Parsed<Resource> {
        const FORM: &str = "a resource is written TYPE.NAME, and a data source data.TYPE.NAME";
        let mut prefixed = [Mode::Data, Mode::Ephemeral, Mode::Action].into_iter();
        let mode = prefixed.find(|mode| self.keyword(mode.keyword()));
        let mode = mode.unwrap_or(Mode::Managed);
        let mut type_name = self.name().ok_or(FORM)?;
        let mut name = self.name().ok_or(FORM)?;
        // `resource.TYPE.NAME` is the long spelling of a managed resource.
        if mode == Mode::Managed
            && &*type_name == "resource"
            && let Some(last) = self.name()
        {
            (type_name, name) = (name, last);
        }
        Ok(Resource {
            mode,
            type_name,
            name,
        })
    }
}

fn split(text: &str) -> Parsed<Vec<Part>> {
    let mut parts = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let (part, after) = match (rest.strip_prefix('.'), rest.strip_prefix('[')) {
            _ if parts.is_empty() => name(rest)?,
            (Some(after_dot), _) => name(after_dot.trim_start())?,
            (_, Some(after_bracket)) => key(after_bracket.trim_start())?,
            _ => return Err("its names must be joined by dots, with keys in brackets"),
        };
        parts.push(part);
        rest = after.trim_start();
    }
    Ok(parts)
}

fn name(text: &str) -> Parsed<(Part, &str)> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-' || !c.is_ascii();
    let (name, rest) = text.split_at(text.find(|c| !in_name(c)).unwrap_or(text.len()));
    // A few characters may start the name of a block without being letters.
    if !name.starts_with(|c: char| c.is_alphabetic() || c == '_') && !is_identifier(name) {
        return Err("each name in it must start with a letter or an underscore");
    }
    Ok((Part::Name(name.into()), rest))
}

fn key(text: &str) -> Parsed<(Part, &str)> {
    const FORM: &str = "a key is a whole number or a string in double quotes (a shell removes \
                        those unless the whole address is in single quotes)";
    let (key, rest) = if let Some(quoted) = text.strip_prefix('"') {
        let (key, rest) = string(quoted)?;
        // Through a value, the key gets the normal form that those of `for_each` have.
        let key = Value::string(key);
        (key.as_str().unwrap_or_default().into(), rest)
    } else {
        let end = text
            .find(|c: char| !c.is_ascii_digit())
            .unwrap_or(text.len());
        let (digits, rest) = text.split_at(end);
        (InstanceKey::Int(digits.parse().map_err(|_| FORM)?), rest)
    };
    Ok((
        Part::Key(key),
        rest.trim_start().strip_prefix(']').ok_or(FORM)?,
    ))
}

/// Reads a string whose opening quote is already taken.
fn string(text: &str) -> Parsed<(String, &str)> {
    let mut value = String::new();
    let mut rest = text;
    loop {
        if rest.starts_with("$${") || rest.starts_with("%%{") {
            value.push_str(&rest[1..3]);
            rest = &rest[3..];
            continue;
        }
        let (c, length) = match rest.chars().next().ok_or("a key lacks its closing quote")? {
            '"' => return Ok((value, &rest[1..])),
            '\\' => escape_sequence(rest).ok_or("a key has an invalid escape sequence")?,
            c => (c, c.len_utf8()),
        };
        value.push(c);
        rest = &rest[length..];
    }
}
