//! Tells objects that are gone from objects that a provider now looks for in the wrong place.
//!
//! It takes both to stop a plan: a setting that says where the provider goes is not what it was at
//! the last apply, and the refresh misses objects.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use firma_config::address::{Mode, ProviderConfig, ResourceInstance};
use firma_journal::Whereabouts;
use firma_lang::body_expressions;
use firma_syntax::{Diagnostic, Diagnostics, Span};
use firma_value::{Path, Step, Value, json};

use crate::objects::{DeclaredProvider, Instance};
use crate::pass::Pass;
use crate::plan::Plan;

const REGION: &str = "region";
/// The endings of the names of settings that choose a place, or whose account is used.
const PLACES: [&str; 22] = [
    REGION,
    "access_key",
    "access_key_id",
    "account",
    "account_id",
    "addr",
    "address",
    "cluster",
    "config_path",
    "context",
    "database",
    "endpoint",
    "host",
    "namespace",
    "port",
    "profile",
    "project",
    "role_arn",
    "subscription_id",
    "tenant_id",
    "uri",
    "url",
];
/// How many of the missed objects an error names.
const MOST_NAMED: usize = 10;

/// What one plan learns of where its providers go, through all attempts at it.
#[derive(Default)]
pub(super) struct Survey {
    destinations: RefCell<BTreeMap<ProviderConfig, Destination>>,
    /// By the configuration that has read the objects, and that which last wrote them.
    reads: RefCell<BTreeMap<(ProviderConfig, ProviderConfig), Reads>>,
}

#[derive(Default)]
struct Destination {
    whereabouts: Whereabouts,
    region: Option<String>,
    /// Whether a managed resource says where it goes. If that is replaced, so are the objects.
    follows_a_resource: bool,
    /// Whether its block went with its module, and might have had settings since the last apply.
    has_lost_its_block: bool,
    span: Option<Span>,
}

#[derive(Default)]
struct Reads {
    count: usize,
    missed: BTreeSet<ResourceInstance>,
    /// The regions that the missed objects name as their own.
    regions: BTreeSet<String>,
}

impl Survey {
    /// Hears of a provider that is about to be configured.
    pub(super) fn note_provider(&self, provider: &DeclaredProvider<'_>) -> Result<(), Diagnostics> {
        let address = &provider.server.address;
        if !provider.pass.settings.is_local(&address.source) {
            let destination = Destination::of(provider)?;
            (self.destinations.borrow_mut()).insert(address.clone(), destination);
        }
        Ok(())
    }

    /// Hears of the refresh of an `object` that `writer` last wrote.
    pub(super) fn note_read(
        &self,
        instance: &Instance<'_>,
        writer: &ProviderConfig,
        object: &Value,
        is_missed: bool,
    ) {
        let mut all = self.reads.borrow_mut();
        let key = (instance.server.address.clone(), writer.canonical());
        let reads = all.entry(key).or_default();
        reads.count += 1;
        if is_missed {
            reads.missed.insert(instance.address.clone());
            reads.regions.extend(region_of(instance, object));
        }
    }

    /// An error for each provider that has gone elsewhere, and misses its objects there.
    pub(super) fn review(&self, pass: &Pass<'_>) -> Diagnostics {
        let (destinations, reads) = (self.destinations.borrow(), self.reads.take());
        let missing = reads.iter().filter(|(_, it)| !it.missed.is_empty());
        let errors = missing.filter_map(|((reader, writer), reads)| {
            let now = destinations
                .get(reader)
                .filter(|_| pass.settings.finishes)?;
            let then = (pass.settings.journal.as_ref()).and_then(|it| it.whereabouts(writer));
            let cause = match then.map(|then| now.changes(&then, reads)) {
                _ if now.has_lost_its_block => {
                    "has lost its block, and with it any settings".into()
                }
                Some(changes) => changes.map(|it| now.other_region(reads).unwrap_or(it))?,
                None => now.other_region(reads)?,
            };
            let mut error = displaced(reader, &cause, reads);
            error.span.clone_from(&now.span);
            Some(error)
        });
        errors.collect()
    }

    /// The whereabouts to remember if `plan` is applied. Those of a provider with objects must stay
    /// as they are until all of these have been found in the new place.
    pub(super) fn worth_keeping(
        &self,
        plan: &Plan,
        refreshes: bool,
    ) -> Vec<(ProviderConfig, Whereabouts)> {
        let mut all = self.destinations.take();
        if !refreshes || plan.is_partial() || !plan.waiting.is_empty() {
            for (address, provider, _) in plan.prior_state.instances() {
                if address.resource.mode == Mode::Managed {
                    all.remove(&provider.canonical());
                }
            }
        }
        (all.into_iter().map(|(it, now)| (it, now.whereabouts))).collect()
    }
}

impl Destination {
    fn of(provider: &DeclaredProvider<'_>) -> Result<Self, Diagnostics> {
        let layout = &provider.server.schema.provider().block;
        let config = layout.mark_sensitive(&provider.decode_with_marks()?);
        let mut found = Self {
            span: provider.block.map(|it| it.span.clone()),
            has_lost_its_block: provider.block.is_none()
                && !provider.server.address.module.is_root()
                && layout.members().next().is_some(),
            ..Self::default()
        };
        found.whereabouts.is_bare = provider.block.is_none_or(|it| it.is_empty());
        let mut written = Vec::new();
        config.walk(&mut |path: &Path, part: &Value| {
            let names = path.steps().iter().filter_map(|step| match step {
                Step::Attribute(name) => Some(&**name),
                _ => None,
            });
            let names = Vec::from_iter(names);
            let place = names.last().and_then(|it| place_in(it));
            let Some(place) = place.filter(|_| part.children().is_empty() && !part.is_null())
            else {
                return !part.is_marked();
            };
            written.extend((names == [place]).then_some(place));
            if rests_on_a_resource(provider, names[0]) {
                found.follows_a_resource = true;
            } else if let (false, Ok(text)) = (part.is_marked(), json::encode_plain(part)) {
                found.set(names.join("."), part.as_str().unwrap_or(&text));
            }
            false
        });
        let variables = || provider.pass.settings.environment.variables();
        // The keys of a session are new in each run.
        let has_session = variables().any(|(name, _)| name.ends_with("_SESSION_TOKEN"));
        for (name, value) in variables() {
            let lower = name.to_lowercase();
            if lower.contains("secret") || (has_session && lower.contains("access_key")) {
                continue;
            }
            let place = place_in(&lower).filter(|it| !written.contains(it));
            let stem = place.and_then(|it| lower.strip_suffix(it)?.split('_').next());
            if stem.is_some_and(|it| abbreviates(it, &provider.server.address.source.name)) {
                found.set(name.to_owned(), &value.to_string_lossy());
            }
        }
        Ok(found)
    }

    fn set(&mut self, name: String, value: &str) {
        // A provider's own variable for a default has the last rank.
        if is_region(&name) && (self.region.is_none() || !name.contains("DEFAULT")) {
            self.region = Some(value.to_owned());
        }
        self.whereabouts.set(name, value);
    }

    /// Needs no earlier apply of firma's, as the missed objects tell where they are.
    fn other_region(&self, reads: &Reads) -> Option<String> {
        let now = self.region.as_ref()?;
        let then = reads.regions.iter().find(|it| *it != now)?;
        Some(format!(
            "has the region {now:?}, but its objects are in {then:?}"
        ))
    }

    /// Objects that belong to no region are found from any, so there one missed object is enough.
    /// Another account or server has hardly any of them, whereas a new key or tunnel has them all.
    fn changes(&self, then: &Whereabouts, reads: &Reads) -> Option<String> {
        let (then, now) = (&then.settings, &self.whereabouts.settings);
        let misses_most = reads.missed.len() * 2 >= reads.count && !self.follows_a_resource;
        let is_elsewhere = self.other_region(reads).is_some();
        let names = then.keys().chain(now.keys()).filter(|name| {
            let (then, now) = (then.get(*name), now.get(*name));
            then != now
                && (misses_most || (is_region(name) && (then.and(now).is_some() || is_elsewhere)))
        });
        let names = Vec::from_iter(BTreeSet::from_iter(names.map(String::as_str)));
        let names = (!names.is_empty()).then(|| names.join(", "))?;
        Some(format!("has another {names} than at the last apply"))
    }
}

fn place_in(name: &str) -> Option<&'static str> {
    PLACES.into_iter().find(|it| name.ends_with(it))
}

/// Whether a setting or a variable is the provider's own region, which `sts_region` is not.
fn is_region(name: &str) -> bool {
    name == REGION || name.ends_with("_REGION")
}

/// Whether the start of a variable's name stands for `provider`, as `KUBE`, `ARM` and `PG` do.
fn abbreviates(stem: &str, provider: &str) -> bool {
    let mut letters = provider.chars();
    stem.len() > 1
        && stem.chars().next() == provider.chars().next()
        && stem.chars().all(|letter| letters.any(|it| it == letter))
}

fn rests_on_a_resource(provider: &DeclaredProvider<'_>, setting: &str) -> bool {
    let (graph, layout) = (
        provider.pass.graph,
        &provider.server.schema.provider().block,
    );
    let written =
        (provider.block.iter()).flat_map(|it| body_expressions(&it.body, layout, Some(setting)));
    let named = written.flat_map(|it| graph.named_by(provider.scope.frame.module, &it));
    let nearest = graph.sources(&Vec::from_iter(named), |_| true).into_iter();
    let mut all = nearest.flat_map(|it| graph.upstream_of(it).chain([it]));
    all.any(|it| graph.resource(it).address.resource.mode == Mode::Managed)
}

/// The region in an object's ARN. One that has a region of its own is looked for there.
fn region_of(instance: &Instance<'_>, object: &Value) -> Option<String> {
    let habits = instance
        .pass
        .settings
        .habits(&instance.server.address.source);
    let names = (habits.full_names.iter()).filter_map(|it| object.get(it));
    let mut names = names.filter(|it| !it.is_marked()).filter_map(Value::as_str);
    let region = names.find_map(|it| it.strip_prefix("arn:")?.split(':').nth(2))?;
    (!region.is_empty() && object.get(REGION).is_none()).then(|| region.to_owned())
}

fn displaced(provider: &ProviderConfig, cause: &str, reads: &Reads) -> Diagnostic {
    let (missed, count) = (reads.missed.len(), reads.count);
    let named = reads.missed.iter().take(MOST_NAMED);
    let mut names: String = named.map(|it| format!("\n  {it}")).collect();
    if missed > MOST_NAMED {
        names += &format!("\n  and {} more", missed - MOST_NAMED);
    }
    let detail = format!(
        "{provider} {cause}. It does not find {missed} of the {count} that it has read:{names}\n\n\
         They most likely still exist where they were, and going on would forget them."
    );
    Diagnostic::error("A provider looks for its objects in another place", detail).hint(
        "If the change is a mistake, undo it. If it is meant, first destroy the objects with the \
         old settings, or let go of them with \"firma state rm ADDRESS\".",
    )
}
