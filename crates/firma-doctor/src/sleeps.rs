//! The sleeps that hold a resource back after another was written, as workarounds for lag do.

use std::collections::{BTreeMap, BTreeSet};

use firma_config::PlacedResource;
use firma_config::address::Mode;
use firma_converge::recipe::{ErrorKind, Sleep};
use firma_engine::{Outline, OutlineNode};
use firma_syntax::{Diagnostics, ExprKind};

use crate::races::Knowledge;

/// The most blocks that a line names.
const MOST_NAMED: usize = 3;

type Edges<'a> = BTreeMap<&'a OutlineNode, Vec<&'a OutlineNode>>;

/// A few lines for each sleep.
pub(crate) fn find(knowledge: &Knowledge<'_>, outline: &Outline) -> Vec<String> {
    let (mut needs, mut users) = (Edges::new(), Edges::new());
    for (user, needed) in outline {
        needs.insert(user, needed.iter().collect());
        needed
            .iter()
            .for_each(|it| users.entry(it).or_default().push(user));
    }
    let (mut lines, sleeps) = (Vec::new(), knowledge.recipes.sleeps());
    for block in knowledge.blocks() {
        let sleep = sleeps.get(&*block.address.resource.type_name);
        let Some(length) = length(block, sleep) else {
            continue;
        };
        let start = OutlineNode::Resource(block.address.clone());
        // A provisioner sleeps after its own resource is written.
        let before = match knowledge.of(block).local {
            true => nearest_remote(knowledge, &needs, &start),
            false => vec![block],
        };
        let after = nearest_remote(knowledge, &users, &start);
        let (file, line) = (block.block.span.file.name(), block.block.span.line());
        lines.push(format!("{} sleeps{length} ({file}:{line})", block.address));
        lines.extend((!before.is_empty()).then(|| format!("  after:  {}", names(&before))));
        lines.extend((!after.is_empty()).then(|| format!("  before: {}", names(&after))));
        lines.push(format!("  {}", verdict(knowledge, &before, &after)));
    }
    lines
}

fn verdict(
    knowledge: &Knowledge<'_>,
    before: &[&PlacedResource],
    after: &[&PlacedResource],
) -> &'static str {
    let is_retried = |user: &&PlacedResource| {
        let errors = knowledge.of(user).errors.into_iter();
        let mut errors =
            errors.filter(|it| it.kind == ErrorKind::Dependency && !it.scope.types.is_empty());
        errors.any(|error| {
            before
                .iter()
                .any(|it| error.follows(&it.address.resource.type_name))
        })
    };
    if before.is_empty() || after.is_empty() {
        "It does not stand between two remote objects, so it may have another purpose."
    } else if after.iter().all(is_retried) {
        "It looks like a workaround, for a race that firma waits out. Try a test account without it."
    } else {
        "It looks like a workaround. No recipe names that race, so keep it for now."
    }
}

/// If the block sleeps: for how long, as words to follow "sleeps", where the file says so plainly.
fn length(resource: &PlacedResource, sleep: Option<&Sleep>) -> Option<String> {
    let block = &resource.block;
    if let Some(Sleep { create, destroy }) = sleep {
        let arguments = block.body.just_attributes(&mut Diagnostics::new());
        let describe = |(name, event): (&Option<String>, &str)| {
            let argument = arguments
                .iter()
                .find(|it| Some(&*it.name) == name.as_deref())?;
            match argument.expr.kind() {
                ExprKind::String(text) => Some(format!(" {} on {event}", text.escape_debug())),
                _ => None,
            }
        };
        let durations = [(create, "create"), (destroy, "destroy")].map(describe);
        return Some(Vec::from_iter(durations.into_iter().flatten()).join(","));
    }
    let provisioners = block.provisioning.provisioners.iter();
    let arguments = provisioners.flat_map(|it| it.body.just_attributes(&mut Diagnostics::new()));
    let mut commands = arguments.filter(|it| matches!(&*it.name, "command" | "inline"));
    let sleeps = commands.any(|it| has_sleep(it.expr.span.text()));
    sleeps.then(|| " in a provisioner".to_owned())
}

fn has_sleep(command: &str) -> bool {
    let command = command.replace("\\n", " ").to_lowercase();
    let mut words = command.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
    words.any(|word| matches!(word, "sleep" | "start-sleep"))
}

/// The first resources of remote providers on each way along `edges` from `start`.
fn nearest_remote<'a>(
    knowledge: &Knowledge<'a>,
    edges: &Edges<'_>,
    start: &OutlineNode,
) -> Vec<&'a PlacedResource> {
    let (mut found, mut seen, mut pending) = (Vec::new(), BTreeSet::new(), vec![start]);
    while let Some(node) = pending.pop() {
        for next in edges
            .get(node)
            .into_iter()
            .flatten()
            .filter(|it| seen.insert(**it))
        {
            let block = match next {
                OutlineNode::Resource(it) if !knowledge.review.in_use.contains(it) => continue,
                OutlineNode::Resource(it) if it.resource.mode == Mode::Managed => {
                    knowledge.config.resource(it)
                }
                _ => None,
            };
            match block.filter(|it| !knowledge.of(it).local) {
                Some(block) => found.push(block),
                None => pending.push(next),
            }
        }
    }
    found.sort_by_key(|it| &it.address);
    found
}

fn names(blocks: &[&PlacedResource]) -> String {
    let named = blocks
        .iter()
        .take(MOST_NAMED)
        .map(|it| it.address.to_string());
    let more = blocks.len().checked_sub(MOST_NAMED + 1);
    let more = more.map(|it| format!("and {} more", it + 1));
    named.chain(more).collect::<Vec<_>>().join(", ")
}
