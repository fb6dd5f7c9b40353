//! The resource types in use that have a known race, at the installed versions of their providers.

use std::collections::{BTreeMap, BTreeSet};

use firma_config::address::Mode;
use firma_config::{Config, PlacedResource, Version};
use firma_converge::recipe::{ErrorKind, Recipes, Selection};
use firma_engine::Review;
use firma_run::Plugins;

use crate::report::count;

/// What the recipes know of the blocks of one configuration.
pub(crate) struct Knowledge<'a> {
    pub(crate) config: &'a Config,
    pub(crate) review: &'a Review,
    pub(crate) recipes: &'a Recipes,
    pub(crate) plugins: &'a Plugins,
}

impl<'a> Knowledge<'a> {
    /// The `resource` blocks that have instances, or may have.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = &'a PlacedResource> {
        let managed = self
            .review
            .in_use
            .iter()
            .filter(|it| it.resource.mode == Mode::Managed);
        managed.filter_map(|it| self.config.resource(it))
    }

    pub(crate) fn of(&self, block: &PlacedResource) -> Selection<'a> {
        let (source, name) = (
            block.provider.source.canonical(),
            &block.address.resource.type_name,
        );
        self.recipes.select(&source, self.version(block), name)
    }

    fn version(&self, block: &PlacedResource) -> Option<&'a Version> {
        Some(
            &self
                .plugins
                .get(&block.provider.source.canonical())?
                .version,
        )
    }

    /// A line for each type, and below it one for each race, with where that is reported.
    pub(crate) fn races(&self) -> Vec<String> {
        let mut types = BTreeMap::<_, Vec<_>>::new();
        for block in self.blocks() {
            let key = (&block.address.resource.type_name, &block.provider.source);
            types.entry(key).or_default().push(block);
        }
        let mut lines = Vec::new();
        for ((name, _), blocks) in types {
            let (known, version) = (self.of(blocks[0]), self.version(blocks[0]));
            let ids = known.ids.iter().filter(|it| it.race.affects(version));
            let errors = known.errors.iter().filter(|it| it.race.affects(version));
            let races = (ids.map(|it| (LOST, &it.scope)))
                .chain(errors.filter_map(|it| Some((describe(it.kind)?, &it.scope))));
            // An entry for every type says nothing of this one.
            let races = races.filter(|(_, scope)| !scope.types.is_empty());
            let mut seen = BTreeSet::new();
            let races: Vec<_> = races.filter(|(race, _)| seen.insert(*race)).collect();
            if !races.is_empty() {
                lines.push(format!("{name} ({})", count(blocks.len(), "block")));
            }
            for (race, scope) in races {
                lines.push(format!("  {race}"));
                lines.extend(scope.source.iter().map(|url| format!("    {url}")));
            }
        }
        lines
    }
}

const LOST: &str = "A stale read can lose a new object. firma can find its id.";

fn describe(kind: ErrorKind) -> Option<&'static str> {
    Some(match kind {
        ErrorKind::ReadBack => "The read after a write can miss the object. firma reads again.",
        ErrorKind::Dependency => {
            "A write can be refused until what it needs is visible. firma waits."
        }
        ErrorKind::DeleteBlocked => {
            "A delete can be refused while the object is in use. firma waits."
        }
        ErrorKind::Conflict => "A write can collide with another. firma sends it again.",
        ErrorKind::Unconfirmed | ErrorKind::Taken => {
            "A create can fail after it has happened. firma looks for the object."
        }
        ErrorKind::NoEffect
        | ErrorKind::Unreachable
        | ErrorKind::Failed
        | ErrorKind::Waiting
        | ErrorKind::Absent => {
            return None;
        }
    })
}
