//! The ways to find a written object, surest first.

use firma_config::address::Mode;
use firma_journal::{Findings, Write};
use firma_provider::IdSource;
use firma_value::schema::Block;
use firma_value::{Value, json};

use super::listing::List;
use crate::call::Call;
use crate::intended::Intended;
use crate::recipe::{Arguments, Basis, IdRecipe, Lookup, Template};
use crate::values::id::{has_id, id_of};
use crate::values::likeness::is_zero;
use crate::values::parts::{text_at, touches};

/// The id given to a read that finds its object by the other arguments.
pub(super) const PLACEHOLDER: &str = "firma-placeholder";

/// An argument longer than this is a document, not an id.
const LONGEST_ID: usize = 1024;

/// One way to name the object to a read.
#[derive(Clone)]
pub(super) struct Lead {
    pub(super) way: Way,
    pub(super) source: IdSource,
    pub(super) trust: Trust,
    /// Whether it comes from a generated fact, which nobody has looked over.
    pub(super) is_generated: bool,
}

#[derive(Clone)]
pub(super) enum Way {
    /// The planned values are enough.
    AsPlanned,
    Id(String),
    Import(String),
    Identity(Value),
    DataSource {
        type_name: String,
        config: Value,
        id: Option<Template>,
    },
    Listing(List),
}

impl Way {
    /// Whether it asks a data source about this object, and not for a part of its id.
    pub(super) fn is_lookup(&self) -> bool {
        matches!(self, Self::DataSource { config, .. } if !config.children().iter().all(is_zero))
    }

    /// The same in every run that looks in this way.
    pub(super) fn checksum(&self) -> u32 {
        let encode = |value| json::encode_plain(value).unwrap_or_default();
        let text = match self {
            Self::AsPlanned => String::new(),
            Self::Id(id) => format!("id {id}"),
            Self::Import(id) => format!("import {id}"),
            Self::Identity(identity) => format!("identity {}", encode(identity)),
            Self::DataSource { type_name, .. } => format!("data {type_name}"),
            Self::Listing(list) => list.question(),
        };
        crc32fast::hash(text.as_bytes())
    }
}

/// How sure it is that what a lead finds is the written object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trust {
    /// It is, even if it differs from the plan.
    Ours,
    /// It is, if it matches the configuration in everything.
    Likely,
    /// As `Likely`; also, the id may be no id at all, so the read must be shown to depend on it.
    Guess,
}

impl Lead {
    pub(super) fn new(way: Way, source: IdSource, trust: Trust) -> Self {
        Self {
            way,
            source,
            trust,
            is_generated: false,
        }
    }

    /// Whether it can be followed with no risk of a malformed id.
    pub(super) fn is_safe(&self) -> bool {
        self.trust != Trust::Guess || self.source == IdSource::DataSource
    }

    /// Whether its id follows from the arguments, and perhaps from the account.
    pub(super) fn is_made_of_arguments(&self) -> bool {
        let is_of_account = matches!(self.way, Way::DataSource { .. }) && !self.way.is_lookup();
        is_of_account || matches!(self.source, IdSource::Plan | IdSource::Template)
    }

    /// Its id, if that comes from the provider's log.
    pub(super) fn logged_id(&self) -> Option<&str> {
        match (&self.way, self.source) {
            (Way::Id(id), IdSource::Log) => Some(id),
            _ => None,
        }
    }
}

pub(super) fn leads_to(
    call: &Call,
    write: Write,
    intended: &Intended,
    findings: &Findings,
) -> Vec<Lead> {
    let certain = |way, source| vec![Lead::new(way, source, Trust::Ours)];
    if write != Write::Create {
        return certain(Way::AsPlanned, IdSource::Provider);
    }
    if let Some(id) = &findings.given_id {
        let ways = [Way::Id(id.clone()), Way::Import(id.clone())];
        return ways
            .map(|way| Lead::new(way, IdSource::User, Trust::Ours))
            .into();
    }
    if let Some(id) = &findings.id {
        return certain(Way::Id(id.clone()), IdSource::Provider);
    }
    let mut leads = from_plan(call, intended);
    if leads.is_empty() {
        leads = from_recipes(call, intended, findings);
    }
    if (leads.iter()).all(|lead| lead.trust != Trust::Ours || lead.is_generated) {
        leads.extend(general(call, intended, findings));
    }
    let look = findings.before.as_ref().filter(|it| it.listed.is_some());
    let listings = look.into_iter().flat_map(|look| {
        let listings = [List::by_recipe, List::by_provider].into_iter();
        let ways = listings.filter_map(|list| list(call, intended).map(Way::Listing));
        ways.filter(|way| way.checksum() == look.way).take(1)
    });
    let listings = listings.map(|way| Lead::new(way, IdSource::Listing, Trust::Likely));
    let first_guess = leads.partition_point(|it| it.trust != Trust::Guess);
    leads.splice(first_guess..first_guess, listings);
    if let Some(id) = &findings.answered_id {
        leads.insert(
            0,
            Lead::new(Way::Id(id.clone()), IdSource::Answer, Trust::Ours),
        );
    }
    if !findings.acknowledged {
        // The create may have been refused because someone else's object has the name.
        leads
            .iter_mut()
            .for_each(|lead| lead.trust = lead.trust.max(Trust::Likely));
    }
    leads
}

fn from_plan(call: &Call, intended: &Intended) -> Vec<Lead> {
    let lead = |way| Lead::new(way, IdSource::Plan, Trust::Ours);
    if id_of(&intended.object.value).is_some() {
        return vec![lead(Way::AsPlanned)];
    }
    identity(call, intended)
        .map(Way::Identity)
        .map(lead)
        .into_iter()
        .collect()
}

/// The planned identity, or one made of the arguments that have the names of its attributes.
fn identity(call: &Call, intended: &Intended) -> Option<Value> {
    let schema = call.schemas.identity(call.type_name)?;
    let attributes = schema.ty.as_object()?.iter().map(|(name, ty)| {
        let sources = intended
            .object
            .identity
            .iter()
            .chain([&intended.object.value]);
        let mut values = sources.filter_map(|source| source.get(name));
        let value = values.find(|value| !value.is_null() && value.ty() == ty);
        (
            name.clone(),
            value.cloned().unwrap_or_else(|| Value::null(ty.clone())),
        )
    });
    let identity = Value::object(attributes);
    let is_set = |name: &str| identity.get(name).is_some_and(|value| !is_zero(value));
    let required = &schema.required_for_import;
    (!required.is_empty() && required.iter().all(|name| is_set(name))).then_some(identity)
}

fn from_recipes(call: &Call, intended: &Intended, findings: &Findings) -> Vec<Lead> {
    let planned = &intended.object.value;
    let fill =
        |template: &Option<Template>| template.as_ref()?.render(|path| text_at(planned, path));
    let each = |source, way: &dyn Fn(&IdRecipe) -> Option<Way>| -> Vec<Lead> {
        let leads = call.recipes.ids.iter().filter_map(|recipe| {
            Some(Lead {
                is_generated: recipe.scope.basis == Basis::Generated,
                ..Lead::new(way(recipe)?, source, Trust::Ours)
            })
        });
        leads.collect()
    };
    let logged = findings.logged_ids.iter().cloned().map(Way::Id);
    let mut leads = [
        each(IdSource::Template, &|recipe| {
            fill(&recipe.template).map(Way::Id)
        }),
        each(IdSource::DataSource, &|recipe| {
            lookup(call, recipe.data_source.as_ref()?, planned)
        }),
        logged
            .map(|way| Lead::new(way, IdSource::Log, Trust::Likely))
            .collect(),
        each(IdSource::Import, &|recipe| {
            fill(&recipe.import).map(Way::Import)
        }),
        each(IdSource::Read, &|recipe| {
            recipe.placeholder.then(|| Way::Id(PLACEHOLDER.into()))
        }),
    ]
    .concat();
    if (leads.iter()).any(|it| it.trust == Trust::Ours && !it.is_generated) {
        leads.retain(|it| !it.is_generated);
    }
    leads
}

/// What can be tried for a type about which nothing is known.
fn general(call: &Call, intended: &Intended, findings: &Findings) -> Vec<Lead> {
    let guess = |source| move |way| Lead::new(way, source, Trust::Guess);
    let data_source = namesake_data_source(call, intended).map(guess(IdSource::DataSource));
    if !has_id(call.block()) {
        let as_planned = Lead::new(Way::AsPlanned, IdSource::Read, Trust::Likely);
        return [as_planned].into_iter().chain(data_source).collect();
    }
    let logged = findings
        .logged_guesses
        .iter()
        .filter(|id| !findings.logged_ids.contains(id));
    let arguments = arguments(call, intended).into_iter();
    let arguments = arguments.filter(|id| !findings.logged_guesses.contains(id));
    (data_source.into_iter())
        .chain(logged.cloned().map(Way::Id).map(guess(IdSource::Log)))
        .chain(arguments.map(Way::Id).map(guess(IdSource::Argument)))
        .chain([guess(IdSource::Read)(Way::Id(PLACEHOLDER.into()))])
        .collect()
}

/// The configured strings that could be the id: those of required arguments, and of names. A
/// sensitive one is never sent as an id, which ends up in URLs and logs.
pub(super) fn arguments(call: &Call, intended: &Intended) -> Vec<String> {
    let is_marked = |name: &str| {
        intended
            .sensitive_paths
            .iter()
            .any(|path| touches(path, name))
    };
    let mut texts = Vec::new();
    for (name, attribute) in call.block().attributes() {
        let is_name = call.habits.given_names.iter().any(|it| name.ends_with(it));
        let may_name = attribute.required || attribute.computed || is_name;
        let is_secret = attribute.sensitive || attribute.write_only || is_marked(name);
        let text = intended
            .config
            .get(name)
            .and_then(Value::as_str)
            .unwrap_or_default();
        let is_word = (1..=LONGEST_ID).contains(&text.len()) && !text.contains(['\n', '{']);
        if may_name && !is_secret && is_word && !texts.iter().any(|known| known == text) {
            texts.push(text.to_owned());
        }
    }
    texts
}

fn lookup(call: &Call, lookup: &Lookup, planned: &Value) -> Option<Way> {
    let type_name = lookup.type_name.as_deref().unwrap_or(call.type_name);
    let block = &call.schemas.resource(Mode::Data, type_name).ok()?.block;
    let config = in_place(call, block, &lookup.arguments, planned)?;
    let mut own = lookup.id.attributes().filter(|path| path[0] == "self");
    own.all(|path| text_at(planned, &path[1..]).is_some())
        .then(|| Way::DataSource {
            type_name: type_name.into(),
            config,
            id: Some(lookup.id.clone()),
        })
}

/// The configuration of a lookup or a listing. It looks in the object's own place, such as its
/// region, and takes what else it requires from the object too.
pub(super) fn in_place(
    call: &Call,
    block: &Block,
    arguments: &Arguments,
    planned: &Value,
) -> Option<Value> {
    let rendered = arguments.render(planned)?;
    let given = rendered.entries().into_iter().flatten();
    let taken = block.attributes().iter().filter(|(name, it)| {
        let is_place = it.optional && call.habits.places.iter().any(|place| **place == ***name);
        (it.required || is_place) && rendered.get(name).is_none()
    });
    let taken = taken.filter_map(|(name, _)| Some((name, planned.get(name)?)));
    let all = given.chain(taken.filter(|(_, it)| !is_zero(it)));
    let all = Value::object(all.map(|(name, it)| (name.clone(), it.clone())));
    block.coerce(&all).ok()
}

/// The data source that has the resource type's name, if it looks objects up by a key. One that
/// only filters, as by an address range, can find someone else's twin of the object.
fn namesake_data_source(call: &Call, intended: &Intended) -> Option<Way> {
    let block = &call
        .schemas
        .resource(Mode::Data, call.type_name)
        .ok()?
        .block;
    if call.habits.may_act(block) {
        return None;
    }
    let (mut config, mut has_key) = (block.empty_value(), false);
    let written = call.block().without_write_only(&intended.config);
    for (name, attribute) in block.attributes() {
        let is_key = attribute.required || call.habits.given_names.iter().any(|it| **it == **name);
        let source = if is_key {
            &intended.object.value
        } else {
            &written
        };
        let value = source
            .get(name)
            .filter(|v| !is_zero(v) && *v.ty() == attribute.ty);
        match value {
            Some(value)
                if attribute.required || (attribute.optional && value.ty().is_primitive()) =>
            {
                config = config.with_attribute(name, value.clone())?;
                has_key |= is_key;
            }
            None if attribute.required => return None,
            _ => {}
        }
    }
    has_key.then(|| Way::DataSource {
        type_name: call.type_name.into(),
        config,
        id: None,
    })
}
