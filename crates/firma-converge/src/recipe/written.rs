//! The tables of a recipe file as they are written, and their checks.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::num::NonZeroUsize;
use std::str::FromStr;
use std::sync::Arc;

use firma_config::Constraints;
use firma_config::address::ProviderSource;
use firma_journal::Write;
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::overlap::{OverlapRecipe, WrittenOverlap};
use super::{
    Basis, Condition, CreateRecipe, ErrorKind, ErrorRecipe, Habits, IdRecipe, Listing, LogRecipe,
    Lookup, PaceRecipe, Pattern, Race, RecipeError, RecipeFile, Repeat, Scope, Sleep, Template,
};

const FORMAT: u32 = 1;

pub(super) fn parse(name: &str, text: &str) -> Result<RecipeFile, RecipeError> {
    let source = Source::new(name, text);
    let mut file: WrittenFile = source.deserialize().map_err(|error| {
        // A file in another format has keys that mean nothing here: name the cause.
        let header = source.deserialize::<Header>().ok();
        let cause = header.and_then(|header| source.check_format(&header.format).err());
        cause.unwrap_or(error)
    })?;
    source.check_format(&file.format)?;
    file.spread_types(&source)?;

    let ids = file.id.into_iter().map(|id| source.id(id));
    let errors = file.error.into_iter().map(|error| source.error(error));
    let creates = file.create.into_iter().map(|it| source.create(it));
    let logs = file.log.into_iter().map(|log| source.log(log));
    let paces = file.pace.into_iter().map(|it| source.pace(it));
    let overlaps = file.overlap.into_iter().map(|it| source.overlap(it));
    Ok(RecipeFile {
        name: name.into(),
        providers: source.providers(&file.providers)?,
        local: file.local,
        habits: source.habits(file.habits)?,
        sleeps: file.sleeps,
        ids: ids.collect::<Result<_, _>>()?,
        errors: errors.collect::<Result<_, _>>()?,
        creates: creates.collect::<Result<_, _>>()?,
        logs: logs.collect::<Result<_, _>>()?,
        paces: paces.collect::<Result<_, _>>()?,
        overlaps: overlaps.collect::<Result<_, _>>()?,
        named_by: file.named_by,
    })
}

#[derive(Deserialize)]
struct Header {
    format: Spanned<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenFile {
    format: Spanned<u32>,
    providers: Spanned<Vec<Spanned<String>>>,
    #[serde(default)]
    local: bool,
    habits: Option<Spanned<Habits>>,
    #[serde(default)]
    sleeps: BTreeMap<String, Sleep>,
    #[serde(default)]
    id: Vec<Spanned<WrittenId>>,
    #[serde(default)]
    error: Vec<Spanned<WrittenError>>,
    #[serde(default)]
    create: Vec<Spanned<WrittenCreate>>,
    #[serde(default)]
    log: Vec<Spanned<WrittenLog>>,
    #[serde(default)]
    pace: Vec<Spanned<WrittenPace>>,
    #[serde(default)]
    overlap: Vec<Spanned<WrittenOverlap>>,
    #[serde(default)]
    named_by: BTreeMap<String, String>,
    #[serde(default)]
    types: BTreeMap<Spanned<String>, WrittenType>,
}

/// The generated entries of one type.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenType {
    id: Vec<Spanned<WrittenId>>,
    create: Vec<Spanned<WrittenCreate>>,
    source: Option<String>,
}

impl WrittenFile {
    /// Moves the entries of `[types]` to the others.
    fn spread_types(&mut self, file: &Source) -> Result<(), RecipeError> {
        for (name, mut of) in std::mem::take(&mut self.types) {
            let ids = of.id.iter_mut().map(|it| it.get_mut().scope_keys());
            let creates = of.create.iter_mut().map(|it| it.get_mut().scope_keys());
            for (types, source, basis) in ids.chain(creates) {
                if !types.is_empty() || source.is_some() || *basis != Basis::default() {
                    let message = "an entry in `[types]` has no `types`, `source` or `basis`";
                    return Err(file.fail(name.span().start, message));
                }
                (*types, *source, *basis) =
                    (vec![name.clone()], of.source.clone(), Basis::Generated);
            }
            self.id.extend(of.id);
            self.create.extend(of.create);
        }
        Ok(())
    }
}

/// A table with the keys of [`Scope`] and its own. serde's `flatten` would lose the line of an
/// error, and accept unknown keys.
macro_rules! scoped {
    ($(#[$attribute:meta])* struct $name:ident { $($keys:tt)* }) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        $(#[$attribute])*
        struct $name {
            #[serde(default)]
            types: Vec<Spanned<String>>,
            versions: Option<Parsed<Constraints>>,
            source: Option<String>,
            #[serde(default)]
            basis: Basis,
            $($keys)*
        }

        impl $name {
            fn scope_keys(&mut self) -> (&mut Vec<Spanned<String>>, &mut Option<String>, &mut Basis) {
                (&mut self.types, &mut self.source, &mut self.basis)
            }

            fn take_scope(&mut self, file: &Source, start: usize) -> Result<Scope, RecipeError> {
                let versions = self.versions.take().map(|it| it.0).unwrap_or_default();
                let (types, source, basis) = self.scope_keys();
                Ok(Scope {
                    types: file.types(std::mem::take(types))?,
                    versions,
                    source: source.take(),
                    basis: *basis,
                    line: file.line(start),
                })
            }
        }
    };
}

scoped! {
    struct WrittenId {
        race: Option<Parsed<Race>>,
        template: Option<Template>,
        data_source: Option<Lookup>,
        log: Option<Spanned<Pattern>>,
        #[serde(default)]
        placeholder: bool,
        import: Option<Template>,
        answer: Option<Template>,
        listing: Option<Listing>,
    }
}

scoped! {
    struct WrittenError {
        race: Option<Parsed<Race>>,
        kind: ErrorKind,
        pattern: Option<Pattern>,
        cause: Option<Pattern>,
        unless: Option<Pattern>,
        #[serde(default)]
        names_id: bool,
        #[serde(default)]
        after: Vec<Spanned<String>>,
        budget: Option<Parsed<humantime::Duration>>,
    }
}

scoped! {
    #[derive(Default)]
    #[serde(default)]
    struct WrittenCreate {
        later_step: Option<String>,
        when: Vec<Condition>,
        unless: Vec<Condition>,
        before_reads: bool,
        empties: Vec<String>,
        may_lack: Vec<String>,
        made_at: Vec<String>,
        failed: Option<Pattern>,
        pending: Option<Pattern>,
        ready: Option<Pattern>,
        states: Vec<String>,
        settled: Option<Pattern>,
        writes: Option<Vec<Write>>,
        repeat: Option<Repeat>,
        key: Vec<Condition>,
        later_arguments: Vec<String>,
    }
}

scoped! {
    struct WrittenLog {
        #[serde(default)]
        environment: BTreeMap<String, String>,
        begins: Option<Pattern>,
        request: Pattern,
        response: Pattern,
        #[serde(default)]
        fields: BTreeMap<String, String>,
        reads: Pattern,
    }
}

scoped! {
    struct WrittenPace {
        calls: NonZeroUsize,
        throttled: Option<Pattern>,
    }
}

/// A string, read by `T::from_str`.
struct Parsed<T>(T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse().map(Self).map_err(serde::de::Error::custom)
    }
}

/// A file's text, which turns offsets into errors with a line.
struct Source<'a> {
    name: &'a str,
    text: &'a str,
    line_ends: Vec<usize>,
}

impl<'a> Source<'a> {
    fn new(name: &'a str, text: &'a str) -> Self {
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        Self {
            name,
            text,
            line_ends,
        }
    }

    fn line(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    fn fail(&self, offset: usize, message: impl Into<String>) -> RecipeError {
        RecipeError {
            file: self.name.into(),
            line: Some(self.line(offset)),
            message: message.into(),
        }
    }

    fn deserialize<T: Deserialize<'a>>(&self) -> Result<T, RecipeError> {
        toml::from_str(self.text)
            .map_err(|error| self.fail(error.span().map_or(0, |s| s.start), error.message()))
    }

    fn check_format(&self, format: &Spanned<u32>) -> Result<(), RecipeError> {
        match *format.get_ref() {
            FORMAT => Ok(()),
            other => Err(self.fail(
                format.span().start,
                format!("this firma reads recipes of format {FORMAT}, not {other}"),
            )),
        }
    }

    fn providers(
        &self,
        listed: &Spanned<Vec<Spanned<String>>>,
    ) -> Result<Vec<ProviderSource>, RecipeError> {
        let parse = |name: &Spanned<String>| match name.get_ref().parse::<ProviderSource>() {
            Ok(source) => Ok(source.canonical()),
            Err(error) => Err(self.fail(name.span().start, error.to_string())),
        };
        match listed.get_ref().as_slice() {
            [] => Err(self.fail(listed.span().start, "name a provider, or \"*\" for all")),
            [only] if only.get_ref() == "*" => Ok(Vec::new()),
            names => names.iter().map(parse).collect(),
        }
    }

    fn types(&self, listed: Vec<Spanned<String>>) -> Result<Vec<String>, RecipeError> {
        let check = |name: Spanned<String>| {
            let stem = name.get_ref().strip_suffix('*').unwrap_or(name.get_ref());
            if stem.is_empty()
                || !stem
                    .chars()
                    .all(|c| c.is_alphanumeric() || "_-".contains(c))
            {
                let message = format!("{:?} is not a type, or a prefix and `*`", name.get_ref());
                return Err(self.fail(name.span().start, message));
            }
            Ok(name.into_inner())
        };
        listed.into_iter().map(check).collect()
    }

    fn habits(&self, table: Option<Spanned<Habits>>) -> Result<Habits, RecipeError> {
        match table {
            Some(it) if it.get_ref().has_empty_word() => {
                Err(self.fail(it.span().start, "an empty word would match every name"))
            }
            _ => Ok(table.map(Spanned::into_inner).unwrap_or_default()),
        }
    }

    fn id(&self, entry: Spanned<WrittenId>) -> Result<IdRecipe, RecipeError> {
        let (start, mut entry) = (entry.span().start, entry.into_inner());
        if let Some(log) = entry
            .log
            .as_ref()
            .filter(|log| !log.get_ref().has_group("id"))
        {
            return Err(self.fail(log.span().start, "a log pattern needs a group `(?<id>...)`"));
        }
        let uses_attributes = entry.template.is_some()
            || entry.data_source.is_some()
            || entry.import.is_some()
            || entry.answer.is_some()
            || entry.listing.is_some()
            || entry.placeholder;
        if !uses_attributes && entry.log.is_none() {
            let message = "give one of `template`, `data_source`, `listing`, `answer`, `log`, \
                           `placeholder` or `import`";
            return Err(self.fail(start, message));
        }
        let asks_both = |it: &Listing| {
            it.list_resource && (it.type_name.is_some() || it.members.is_some() || it.id.is_some())
        };
        if entry.listing.as_ref().is_some_and(asks_both) {
            return Err(self.fail(
                start,
                "`list_resource` goes with no `type`, `members` or `id`",
            ));
        }
        if uses_attributes && entry.types.is_empty() {
            return Err(self.fail(start, "only an entry with just `log` may leave out `types`"));
        }
        Ok(IdRecipe {
            scope: entry.take_scope(self, start)?,
            race: entry.race.map_or(Race::None, |it| it.0),
            template: entry.template,
            data_source: entry.data_source,
            log: entry.log.map(Spanned::into_inner),
            placeholder: entry.placeholder,
            import: entry.import,
            answer: entry.answer,
            listing: entry.listing,
        })
    }

    fn overlap(&self, entry: Spanned<WrittenOverlap>) -> Result<Arc<OverlapRecipe>, RecipeError> {
        let start = entry.span().start;
        let checked = entry.into_inner().check(self.line(start));
        checked
            .map(Arc::new)
            .map_err(|error| self.fail(start, error))
    }

    fn error(&self, entry: Spanned<WrittenError>) -> Result<ErrorRecipe, RecipeError> {
        let (start, mut entry) = (entry.span().start, entry.into_inner());
        if entry.pattern.is_none() && entry.cause.is_none() {
            return Err(self.fail(start, "give `pattern`, `cause` or both"));
        }
        if entry.names_id && !matches!(entry.kind, ErrorKind::ReadBack | ErrorKind::Dependency) {
            return Err(self.fail(start, "`names_id` goes with `read-back` or `dependency`"));
        }
        if !entry.after.is_empty() && entry.kind != ErrorKind::Dependency {
            return Err(self.fail(start, "`after` goes with `dependency`"));
        }
        Ok(ErrorRecipe {
            scope: entry.take_scope(self, start)?,
            race: (entry.race).map_or(Race::In(Constraints::default()), |it| it.0),
            kind: entry.kind,
            pattern: entry.pattern,
            cause: entry.cause,
            unless: entry.unless,
            names_id: entry.names_id,
            after: self.types(entry.after)?,
            budget: entry.budget.map(|parsed| parsed.0.into()),
        })
    }

    fn create(&self, entry: Spanned<WrittenCreate>) -> Result<CreateRecipe, RecipeError> {
        let (start, mut entry) = (entry.span().start, entry.into_inner());
        if entry.later_step.is_none() && entry.when.len() + entry.unless.len() > 0 {
            return Err(self.fail(start, "`when` and `unless` go with `later_step`"));
        }
        if entry.repeat.is_none() && !entry.key.is_empty() {
            return Err(self.fail(start, "`key` goes with `repeat`"));
        }
        Ok(CreateRecipe {
            scope: entry.take_scope(self, start)?,
            later_step: entry.later_step,
            when: entry.when,
            unless: entry.unless,
            before_reads: entry.before_reads,
            empties: entry.empties,
            may_lack: entry.may_lack,
            made_at: entry.made_at,
            failed: entry.failed,
            pending: entry.pending,
            ready: entry.ready,
            states: entry.states,
            settled: entry.settled,
            writes: entry.writes.unwrap_or_else(|| vec![Write::Create]),
            repeat: entry.repeat,
            key: entry.key,
            later_arguments: entry.later_arguments,
        })
    }

    fn pace(&self, entry: Spanned<WrittenPace>) -> Result<PaceRecipe, RecipeError> {
        let (start, mut entry) = (entry.span().start, entry.into_inner());
        if !entry.types.is_empty() {
            return Err(self.fail(start, "a provider has one pace, for all its types"));
        }
        Ok(PaceRecipe {
            scope: entry.take_scope(self, start)?,
            calls: entry.calls,
            throttled: entry.throttled,
        })
    }

    fn log(&self, entry: Spanned<WrittenLog>) -> Result<LogRecipe, RecipeError> {
        let (start, mut entry) = (entry.span().start, entry.into_inner());
        if !entry.types.is_empty() {
            return Err(self.fail(start, "a provider has one log, for all its types"));
        }
        if let Some(name) = entry
            .environment
            .keys()
            .find(|it| !it.starts_with("TF_LOG"))
        {
            return Err(self.fail(start, format!("{name} does not start with TF_LOG")));
        }
        for (pattern, name) in [(&entry.request, "operation"), (&entry.response, "status")] {
            if !pattern.has_group(name) && !entry.fields.contains_key(name) {
                let message = format!("give a group `(?<{name}>...)`, or `fields.{name}`");
                return Err(self.fail(start, message));
            }
        }
        Ok(LogRecipe {
            scope: entry.take_scope(self, start)?,
            environment: entry.environment,
            begins: entry.begins,
            request: entry.request,
            response: entry.response,
            fields: entry.fields,
            reads: entry.reads,
        })
    }
}
