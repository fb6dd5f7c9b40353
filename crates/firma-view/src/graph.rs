//! The graph of a configuration in Graphviz's language, laid out as Terraform's.

use std::collections::{BTreeMap, BTreeSet};

use firma_config::address::ConfigResource;
use firma_engine::{Outline, OutlineNode};

use crate::arrows::Arrows;
use crate::text::quote;

/// Only the resources, grouped by module.
pub fn resource_graph(outline: &Outline) -> String {
    let resources = outline
        .keys()
        .enumerate()
        .filter_map(|(at, node)| match node {
            OutlineNode::Resource(address) => Some((at, address)),
            _ => None,
        });
    let resources: BTreeMap<_, _> = resources.collect();

    let mut text = "digraph G {\n  rankdir = \"RL\";\n".to_owned();
    text += "  node [shape = rect, fontname = \"sans-serif\"];\n";
    let in_order: Vec<&ConfigResource> = resources.values().copied().collect();
    for members in in_order.chunk_by(|a, b| a.module == b.module) {
        text += &cluster(members);
    }
    for (from, to) in arrows_of(outline).essential(|it| resources.contains_key(&it)) {
        text += &format!("  \"{}\" -> \"{}\";\n", resources[&from], resources[&to]);
    }
    text + "}\n"
}

fn cluster(members: &[&ConfigResource]) -> String {
    let module = &members[0].module;
    let indent = if module.is_root() { "  " } else { "    " };
    let line = |it: &&ConfigResource| format!("{indent}\"{it}\" [label=\"{}\"];\n", it.resource);
    let lines: String = members.iter().map(line).collect();
    if module.is_root() {
        return lines;
    }
    format!(
        "  subgraph \"cluster_{module}\" {{\n    label = \"{module}\"\n    \
         fontname = \"sans-serif\"\n{lines}  }}\n"
    )
}

/// Every node. The arrows of cycles are red.
pub fn full_graph(outline: &Outline) -> String {
    let mut arrows = arrows_of(outline);
    arrows.add_root();
    let mut names: Vec<_> = outline.keys().map(name).collect();
    names.push(quote("[root] root"));

    let mut nodes = BTreeSet::new();
    for (node, name) in outline.keys().zip(&names) {
        let (label, shape) = match node {
            OutlineNode::Resource(address) => (address.to_string(), "box"),
            OutlineNode::Provider(address) => (address.to_string(), "diamond"),
            OutlineNode::Input(address) => (address.clone(), "note"),
            OutlineNode::Step(_) | OutlineNode::Close(_) => continue,
        };
        nodes.insert(format!(
            "\t\t{name} [label = {}, shape = \"{shape}\"]\n",
            quote(&label)
        ));
    }
    let (cycles, mut edges) = (arrows.cycles(), BTreeSet::new());
    let at_cycles = arrows
        .all()
        .filter(|(from, to)| cycles.contains_key(from) || cycles.contains_key(to));
    for (from, to) in at_cycles.chain(arrows.essential(|_| true)) {
        let look = match cycles.contains_key(&from) && cycles.get(&from) == cycles.get(&to) {
            true => " [color = \"red\", penwidth = \"2.0\"]",
            false => "",
        };
        edges.insert(format!("\t\t{} -> {}{look}\n", names[from], names[to]));
    }
    let lines: String = nodes.into_iter().chain(edges).collect();
    format!(
        "digraph {{\n\tcompound = \"true\"\n\tnewrank = \"true\"\n\tsubgraph \"root\" {{\n{lines}\t}}\n}}\n"
    )
}

fn name(node: &OutlineNode) -> String {
    quote(&match node {
        OutlineNode::Resource(address) => format!("[root] {address} (expand)"),
        OutlineNode::Step(address) => format!("[root] {address} (expand)"),
        OutlineNode::Provider(address) => format!("[root] {address}"),
        OutlineNode::Input(address) => format!("[root] {address}"),
        OutlineNode::Close(address) => format!("[root] {address} (close)"),
    })
}

/// The nodes go by their positions in `outline`.
fn arrows_of(outline: &Outline) -> Arrows {
    let positions: BTreeMap<_, _> = outline.keys().zip(0..).collect();
    let ends = |needs: &BTreeSet<OutlineNode>| needs.iter().map(|it| positions[it]).collect();
    Arrows(outline.values().map(ends).collect())
}
