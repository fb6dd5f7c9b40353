//! By which arguments a remote object is known, and which texts stand for it in other objects.
//!
//! All of this is a guess. It may decide an order, or that an object is read once more, but never by
//! itself that something is written or left unwritten.

use std::cmp::Reverse;

use firma_converge::recipe::Habits;
use firma_value::schema::Block;
use firma_value::{Path, Step, Type, Value};

use crate::objects::{Instance, provisioners};
use crate::pass::Pass;
use crate::plan::Change;
use crate::schedule::NoSlot;

const ID: &str = "id";

/// The arguments that two objects of one type share if they are one remote object.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Naming {
    paths: Vec<Path>,
    /// Whether they make up its id or include its name. If not, they are only the required ones.
    pub(super) is_firm: bool,
}

impl Naming {
    pub(super) fn of(layout: &Block, habits: &Habits, object: &Value) -> Self {
        let id = id_of(object).unwrap_or_default();
        let is_required = |path: &Path| layout.attribute_at(path).is_some_and(|it| it.required);
        let mut all = string_arguments(layout, object);
        // Of the arguments that have one value, the likeliest to have given it to the id stays.
        all.sort_by_cached_key(|(path, text)| {
            let rank = (
                !is_name(habits, path),
                !is_required(path),
                path.steps().len(),
            );
            (Reverse(text.len()), text.clone(), rank)
        });
        all.dedup_by(|later, first| later.1 == first.1);
        let (mut paths, mut rest) = (Vec::new(), id.to_owned());
        for (path, text) in &all {
            if has_word(&rest, text) {
                rest = rest.replace(text, " ");
                paths.push(path.clone());
            }
        }
        let mut is_firm = !paths.is_empty() && !rest.contains(char::is_alphanumeric);
        if !is_firm {
            let names = all.iter().map(|it| &it.0).filter(|it| is_name(habits, it));
            let names = names.filter(|it| it.steps().len() == 1 || is_required(it));
            let name = names.min_by_key(|it| it.steps().len());
            is_firm = name.is_some_and(|it| it.steps().len() == 1);
            paths.extend(name.cloned());
        }
        if !is_firm {
            let required = layout.attributes().iter().filter(|(_, it)| {
                it.required && matches!(it.ty, Type::String | Type::Number | Type::Bool)
            });
            paths.extend(required.map(|(name, _)| Path::attribute(name.clone())));
        }
        paths.sort();
        paths.dedup();
        Self { paths, is_firm }
    }

    /// What `object` has for these arguments, if there are any and all are known.
    pub(super) fn names_in(&self, object: &Value) -> Option<Vec<Value>> {
        let names = (self.paths.iter()).map(|it| {
            object
                .at(it)
                .filter(Value::is_known)
                .map(|it| it.unmarked())
        });
        names
            .collect::<Option<Vec<_>>>()
            .filter(|it| !it.is_empty())
    }

    /// The texts by which other objects can refer to `object`.
    pub(super) fn references(&self, habits: &Habits, object: &Value) -> Vec<String> {
        let names = self.paths.iter().filter(|it| is_name(habits, it));
        let names = names.filter_map(|it| Some(object.at(it)?.as_str()?.to_owned()));
        let references = habits.references(object).map(String::from);
        references.chain(names).collect()
    }
}

pub(super) fn id_of(object: &Value) -> Option<&str> {
    object.get(ID)?.as_str().filter(|it| !it.is_empty())
}

/// The parts of a text that can be a name or an id, as in a path or a document.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it: char| !it.is_alphanumeric() && !"-_.".contains(it));
    words.filter(|it| !it.is_empty())
}

pub(super) fn is_name(habits: &Habits, path: &Path) -> bool {
    matches!(path.steps().last(), Some(Step::Attribute(last))
        if habits.given_names.iter().any(|it| **it == **last))
}

/// The strings that a block can set, but for those in maps and sets.
pub(super) fn string_arguments(layout: &Block, object: &Value) -> Vec<(Path, String)> {
    let mut found = Vec::new();
    object.walk(&mut |path: &Path, part: &Value| {
        let is_settable = (layout.attribute_at(path)).is_none_or(|it| it.required || it.optional);
        if let Some(text) = part.as_str().filter(|it| !it.is_empty())
            && is_settable
            && *path != Path::attribute(ID)
        {
            found.push((path.clone(), text.to_owned()));
        }
        is_settable && !matches!(part.ty(), Type::Map(_) | Type::Set(_))
    });
    found
}

/// Whether `word` is in `text`, with no letter or digit on either side.
pub(crate) fn has_word(text: &str, word: &str) -> bool {
    !word.is_empty()
        && text.match_indices(word).any(|(at, _)| {
            !text[..at].ends_with(char::is_alphanumeric)
                && !text[at + word.len()..].starts_with(char::is_alphanumeric)
        })
}

/// The instance of a change, for its schema and its block.
pub(super) fn instance_of<'a>(pass: &'a Pass<'a>, change: &Change) -> Option<Instance<'a>> {
    Instance::stored(pass, change.address.clone(), &change.provider, &NoSlot).ok()
}

/// Whether the deletion of the old object of `change` runs a provisioner.
pub(super) fn runs_provisioners(pass: &Pass<'_>, change: &Change) -> bool {
    instance_of(pass, change).is_some_and(|it| provisioners::before_deletion(&it).is_some())
}

/// Whether the deletion of the old object of `change` cannot touch any other object.
pub(crate) fn is_inert(pass: &Pass<'_>, change: &Change) -> bool {
    pass.settings.is_local(&change.provider.source) && !runs_provisioners(pass, change)
}
