//! Finds the blocks that overlap without a plan, and so without credentials.
//!
//! Each instance is taken to be what its block says, with the rest from the state. What neither
//! tells is unknown, as in a plan, so two references to one new object still match.

use std::collections::BTreeSet;

use firma_config::address::ConfigResource;
use firma_converge::ownership::{Fate, Ownership, PlanClaims};
use firma_state::State;
use firma_syntax::Diagnostics;
use firma_value::Value;
use firma_value::schema::{Block, Member};

use super::participants;
use crate::eval::{BlockInstance, Expansion};
use crate::graph::Kind;
use crate::pass::Pass;
use crate::walk::walk_offline;

/// What a review has learned of the blocks, besides its warnings.
#[derive(Default)]
pub struct Review {
    /// The blocks that have an instance, or may have one.
    pub in_use: BTreeSet<ConfigResource>,
    /// Those of them that could overlap with others, and that only a plan can evaluate.
    pub unexamined: BTreeSet<ConfigResource>,
}

pub(crate) async fn review(
    pass: &Pass<'_>,
    ownership: &Ownership,
    state: &State,
) -> (Review, Diagnostics) {
    let mut reviewer = Reviewer {
        ownership,
        state,
        claims: PlanClaims::default(),
        review: Review::default(),
    };
    // The errors of this pass are dropped: they may come of what it cannot know.
    walk_offline(pass, |block| reviewer.examine(pass, block)).await;

    let (graph, mut review) = (pass.graph, reviewer.review);
    for block in undecided(pass) {
        if graph
            .resource_at(&block)
            .is_some_and(|it| participants::takes_part(ownership, it))
        {
            review.unexamined.insert(block.clone());
        }
        review.in_use.insert(block);
    }
    (
        review,
        participants::overlaps(graph, &reviewer.claims.into_ledger()),
    )
}

/// The blocks of which the walk could not tell all instances.
fn undecided(pass: &Pass<'_>) -> BTreeSet<ConfigResource> {
    let graph = pass.graph;
    let (mut blocks, mut calls) = (BTreeSet::new(), BTreeSet::new());
    for frame in pass.eval.frames() {
        for node in graph.module(frame.module).nodes() {
            let is_open = || {
                let group = frame.group(graph, node);
                group.is_none_or(|it| matches!(it.expansion, Expansion::Unknown))
            };
            match graph.node(node).kind {
                Kind::ResourceStart(id) if is_open() => {
                    blocks.insert(graph.resource(id).address.clone());
                }
                Kind::CallStart(id) if is_open() => {
                    calls.insert(&graph.module(id).path);
                }
                _ => {}
            }
        }
    }
    let called = calls
        .iter()
        .filter_map(|it| pass.context.config.descendant(it));
    let below = called
        .flat_map(|it| it.modules())
        .flat_map(|it| it.resources.values());
    blocks.extend(below.map(|it| it.address.clone()));
    blocks
}

struct Reviewer<'a> {
    ownership: &'a Ownership,
    state: &'a State,
    claims: PlanClaims,
    review: Review,
}

/// The object that `config` would lead to, as far as that can be told without its provider.
fn foresee(layout: &Block, config: Option<&Value>, stored: Option<&Value>) -> Value {
    let items = layout.members().map(|(name, member)| {
        let written = config.and_then(|it| it.get(name));
        let kept = stored.and_then(|it| it.get(name));
        let (ty, is_open) = match member {
            Member::Attribute(it) => (
                it.ty.clone(),
                it.computed && written.is_some_and(Value::is_null),
            ),
            // The provider may fill in blocks, and their attributes.
            Member::Block(it) => {
                let is_empty = written.is_some_and(|it| it.children().is_empty());
                (it.implied_type(), is_empty || kept.is_some())
            }
        };
        let chosen = match written.filter(|_| !is_open) {
            Some(written) if written.is_wholly_known() => Some(written),
            written => kept.or(written),
        };
        chosen.cloned().unwrap_or_else(|| Value::unknown(ty))
    });
    layout.mark_sensitive(&layout.object(items.collect()))
}

impl Reviewer<'_> {
    /// Gives the instances of `block` their values, and records what they declare.
    fn examine(&mut self, pass: &Pass<'_>, block: &BlockInstance) {
        let resource = pass.graph.resource(block.resource);
        let (layout, provider) = (&resource.schema.block, &resource.server.address);
        let named_by =
            (self.ownership).named_by(&provider.source, &resource.address.resource.type_name);
        let (claims, review) = (&mut self.claims, &mut self.review);
        for position in 0..block.group.expansion.len() {
            let address = block.address(pass.graph, position);
            let scope = block.scope(&pass.eval, position);
            let config = scope.decode(&resource.block.body, layout).ok();
            let stored = self.state.current(&address);
            let stored = stored.and_then(|it| it.decode(&resource.schema).ok());
            let value = foresee(layout, config.as_ref(), stored.as_ref());
            claims.note_unknowns(&address, &value, named_by);
            review.in_use.insert(resource.address.clone());
            // Which instance of a provider it would get is for a plan to say.
            let config = config.filter(|_| resource.selector.is_none());
            match (
                participants::of_block(self.ownership, resource, &address, provider),
                config,
            ) {
                (Some(participant), Some(config)) => {
                    let (config, planned) = (config.unmarked(), value.unmarked());
                    claims.declare(&participant, Fate::Stays, None, &config, &planned);
                }
                (Some(_), None) => drop(review.unexamined.insert(resource.address.clone())),
                (None, _) => {}
            }
            block.group.set_member(position, value);
        }
    }
}
