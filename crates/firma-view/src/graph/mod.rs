//! The graph of a configuration, laid out as Terraform's.

mod dot;
mod mermaid;

use std::collections::{BTreeMap, BTreeSet};

use firma_config::address::ConfigResource;
use firma_engine::{Outline, OutlineNode};

use crate::arrows::Arrows;

/// The language of a drawing.
#[derive(Clone, Copy, Debug)]
pub enum Notation {
    /// Graphviz's.
    Dot,
    /// Mermaid's, which GitHub and GitLab show in Markdown.
    Mermaid,
}

/// The resources of each module, and the arrows between them.
struct Resources<'a> {
    modules: Vec<&'a [&'a ConfigResource]>,
    arrows: Vec<(&'a ConfigResource, &'a ConfigResource)>,
}

/// Every node, and after the last a root.
struct Whole<'a> {
    nodes: Vec<&'a OutlineNode>,
    /// The positions of two nodes, and whether the arrow is part of a cycle.
    arrows: BTreeMap<(usize, usize), bool>,
}

/// Only the resources, grouped by module.
pub fn resource_graph(outline: &Outline, notation: Notation) -> String {
    let resources = outline
        .keys()
        .enumerate()
        .filter_map(|(at, node)| match node {
            OutlineNode::Resource(address) => Some((at, address)),
            _ => None,
        });
    let resources: BTreeMap<_, _> = resources.collect();
    let in_order: Vec<&ConfigResource> = resources.values().copied().collect();
    let arrows = arrows_of(outline);
    let essential = arrows
        .essential(|it| resources.contains_key(&it))
        .into_iter();
    let graph = Resources {
        modules: in_order.chunk_by(|a, b| a.module == b.module).collect(),
        arrows: (essential.map(|(from, to)| (resources[&from], resources[&to]))).collect(),
    };
    match notation {
        Notation::Dot => dot::resources(&graph),
        Notation::Mermaid => mermaid::resources(&graph),
    }
}

/// Every node. The arrows of cycles are red.
pub fn full_graph(outline: &Outline, notation: Notation) -> String {
    let mut arrows = arrows_of(outline);
    arrows.add_root();
    let cycles = arrows.cycles();
    let at_cycles = arrows
        .all()
        .filter(|(from, to)| cycles.contains_key(from) || cycles.contains_key(to));
    let drawn = at_cycles
        .chain(arrows.essential(|_| true))
        .map(|(from, to)| {
            let is_in_cycle = cycles.contains_key(&from) && cycles.get(&from) == cycles.get(&to);
            ((from, to), is_in_cycle)
        });
    let graph = Whole {
        nodes: outline.keys().collect(),
        arrows: drawn.collect(),
    };
    match notation {
        Notation::Dot => dot::whole(&graph),
        Notation::Mermaid => mermaid::whole(&graph),
    }
}

/// The nodes go by their positions in `outline`.
fn arrows_of(outline: &Outline) -> Arrows {
    let positions: BTreeMap<_, _> = outline.keys().zip(0..).collect();
    let ends = |needs: &BTreeSet<OutlineNode>| needs.iter().map(|it| positions[it]).collect();
    Arrows(outline.values().map(ends).collect())
}
