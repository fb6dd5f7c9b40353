//! What would go wrong if the generated blocks were applied as they stand.

use std::collections::BTreeSet;

use firma_config::address::{Mode, ProviderSource};
use firma_config::is_query_file;
use firma_state::State;
use firma_syntax::Diagnostic;
use firma_value::{Value, json};
use rustc_hash::{FxHashMap, FxHashSet};

use super::adoption::Adoption;
use crate::pass::Pass;

/// A warning names no more blocks than this.
const MOST_NAMED: usize = 20;

pub(super) fn warnings(adoptions: &[Adoption], pass: &Pass<'_>, state: &State) -> Vec<Diagnostic> {
    let flaws = adoptions
        .iter()
        .filter_map(|it| Some(format!("{}: {}", it.resource, it.flaw.as_ref()?)));
    let all = [
        warning(
            "Some objects would be managed twice",
            "Remove these blocks and their imports. If two blocks manage one object, destroying \
             either deletes it.",
            twins(adoptions, pass, state),
        ),
        warning(
            "Some generated names are taken",
            "Rename these blocks, or the list that they come from.",
            taken_names(adoptions, pass),
        ),
        warning(
            "Some generated blocks need mending",
            "Correct them before you plan. You may have to fill in a sensitive value.",
            flaws.collect(),
        ),
        warning(
            "The generated blocks need a provider block from a query file",
            "A plan reads no query file. Move the block into a .tf file.",
            providers_of_queries(adoptions, pass),
        ),
    ];
    all.into_iter().flatten().collect()
}

fn warning(summary: &str, hint: &str, mut lines: Vec<String>) -> Option<Diagnostic> {
    if lines.len() > MOST_NAMED {
        let others = lines.split_off(MOST_NAMED - 1).len();
        lines.push(format!("and {others} more"));
    }
    let detail = Vec::from_iter(lines.iter().map(|it| format!("  - {it}"))).join("\n");
    (!lines.is_empty()).then(|| Diagnostic::warning(summary, detail).hint(hint))
}

/// The objects that the state has, or that an earlier result has.
fn twins(adoptions: &[Adoption], pass: &Pass<'_>, state: &State) -> Vec<String> {
    let mut managers = FxHashMap::<(ProviderSource, &str, Value), String>::default();
    let stored = state.resources.iter();
    for (block, resource) in stored.filter(|(it, _)| it.resource.mode == Mode::Managed) {
        let (source, type_name) = (
            resource.provider.source.canonical(),
            &*block.resource.type_name,
        );
        let server = pass.graph.any_server(&source);
        let Some(schema) = server.and_then(|it| it.schema.identity(type_name)) else {
            continue;
        };
        for (key, instance) in &resource.instances {
            let text = instance
                .current
                .as_ref()
                .and_then(|it| it.identity.as_ref());
            if let Some(Ok(identity)) = text.map(|it| json::decode(it.as_str(), &schema.ty)) {
                let address = block.instance(key.clone()).to_string();
                managers.insert((source.clone(), type_name, identity), address);
            }
        }
    }
    let twins = adoptions.iter().filter_map(|it| {
        let object = (
            it.provider.source.clone(),
            &*it.resource.type_name,
            it.identity.clone(),
        );
        if let Some(manager) = managers.get(&object) {
            return Some(format!("{} is the same object as {manager}", it.resource));
        }
        managers.insert(object, it.resource.to_string());
        None
    });
    twins.collect()
}

fn taken_names(adoptions: &[Adoption], pass: &Pass<'_>) -> Vec<String> {
    let mut names = FxHashSet::from_iter(pass.context.config.module.resources.keys());
    let taken = adoptions.iter().filter(|it| !names.insert(&it.resource));
    taken.map(|it| it.resource.to_string()).collect()
}

fn providers_of_queries(adoptions: &[Adoption], pass: &Pass<'_>) -> Vec<String> {
    let providers = BTreeSet::from_iter(adoptions.iter().map(|it| it.provider.with_key(None)));
    let blocks = (providers.iter()).filter_map(|it| pass.context.config.provider_block(it));
    let blocks = blocks.filter(|it| is_query_file(it.span.file.name()));
    blocks
        .map(|it| format!("{}, at {}", it.local, it.span))
        .collect()
}
