//! How providers name their objects and attributes, and which types only sleep.

use firma_value::Value;
use firma_value::schema::Block;
use serde::Deserialize;

use crate::values::id::id_of;

/// The `[habits]` of one file, or of all that cover a provider.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Habits {
    /// The arguments by which the user names an object.
    pub given_names: Vec<String>,
    /// The attributes that hold the cloud's own name for an object.
    pub full_names: Vec<String>,
    /// Further attributes by which an error can name an object.
    pub other_names: Vec<String>,
    /// The last words of arguments that name or place an object.
    pub key_words: Vec<String>,
    /// Arguments that say where an object is. A lookup or a listing for it gets them too.
    pub places: Vec<String>,
    /// What turns the name of an argument into that of its write-only twin.
    pub write_only_suffixes: Vec<String>,
    /// What turns the name of a write-only argument into that of the flag which says it is set.
    pub write_only_flag_prefixes: Vec<String>,
    /// The endings of the arguments whose change sends a write-only value again.
    pub write_only_version_suffixes: Vec<String>,
    /// The data sources whose result follows from their arguments and the provider's configuration.
    pub pure_data_sources: Vec<String>,
}

/// The arguments that say for how long a type that only sleeps does so.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sleep {
    /// When it is created.
    pub create: Option<String>,
    /// When it is destroyed.
    pub destroy: Option<String>,
}

impl Habits {
    /// The texts by which other objects refer to `object`: its id and its full names.
    pub fn references<'v>(&self, object: &'v Value) -> impl Iterator<Item = &'v str> {
        let full = texts(object, &self.full_names);
        id_of(object).into_iter().chain(full)
    }

    /// The names that the user has given to `object`.
    pub(crate) fn given<'v>(&self, object: &'v Value) -> impl Iterator<Item = &'v str> {
        texts(object, &self.given_names)
    }

    /// The texts beside its id that stand for `object` and for no other.
    pub(crate) fn own_names<'v>(&self, object: &'v Value) -> impl Iterator<Item = &'v str> {
        self.given(object).chain(texts(object, &self.full_names))
    }

    /// Every text by which an error can name `object`.
    pub(crate) fn all_names<'v>(&self, object: &'v Value) -> impl Iterator<Item = &'v str> {
        let others = self.given(object).chain(texts(object, &self.other_names));
        self.references(object).chain(others)
    }

    /// Whether a data source requires such a thing as `input` or `url`, and so may do more than read.
    pub(crate) fn may_act(&self, data_source: &Block) -> bool {
        data_source.attributes().iter().any(|(name, attribute)| {
            let last_word = name.rsplit('_').next().unwrap_or_default();
            attribute.required && !self.key_words.iter().any(|it| it == last_word)
        })
    }

    pub(super) fn extend(&mut self, more: &Self) {
        let Self {
            given_names,
            full_names,
            other_names,
            key_words,
            places,
            write_only_suffixes,
            write_only_flag_prefixes,
            write_only_version_suffixes,
            pure_data_sources,
        } = self;
        pure_data_sources.extend_from_slice(&more.pure_data_sources);
        given_names.extend_from_slice(&more.given_names);
        full_names.extend_from_slice(&more.full_names);
        other_names.extend_from_slice(&more.other_names);
        key_words.extend_from_slice(&more.key_words);
        places.extend_from_slice(&more.places);
        write_only_suffixes.extend_from_slice(&more.write_only_suffixes);
        write_only_flag_prefixes.extend_from_slice(&more.write_only_flag_prefixes);
        write_only_version_suffixes.extend_from_slice(&more.write_only_version_suffixes);
    }

    /// Whether a word that is matched against a part of a name is empty, and so fits every name.
    pub(super) fn has_empty_word(&self) -> bool {
        let lists = [
            &self.given_names,
            &self.write_only_suffixes,
            &self.write_only_flag_prefixes,
            &self.write_only_version_suffixes,
        ];
        lists.into_iter().flatten().any(String::is_empty)
    }
}

/// The strings that `object` has in these attributes, but for empty ones.
fn texts<'v>(object: &'v Value, attributes: &[String]) -> impl Iterator<Item = &'v str> {
    let texts = attributes.iter().filter_map(|it| object.get(it)?.as_str());
    texts.filter(|text| !text.is_empty())
}
