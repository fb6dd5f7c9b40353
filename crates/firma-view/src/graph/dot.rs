//! A graph in Graphviz's language.

use std::collections::BTreeSet;

use firma_config::address::ConfigResource;
use firma_engine::OutlineNode;

use super::{Resources, Whole};
use crate::text::quote;

pub(super) fn resources(graph: &Resources<'_>) -> String {
    let mut text = "digraph G {\n  rankdir = \"RL\";\n".to_owned();
    text += "  node [shape = rect, fontname = \"sans-serif\"];\n";
    text.extend(graph.modules.iter().map(|members| cluster(members)));
    for (from, to) in &graph.arrows {
        text += &format!("  \"{from}\" -> \"{to}\";\n");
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

pub(super) fn whole(graph: &Whole<'_>) -> String {
    let mut names: Vec<_> = graph.nodes.iter().map(|it| name(it)).collect();
    names.push(quote("[root] root"));

    let mut nodes = BTreeSet::new();
    for (node, name) in graph.nodes.iter().zip(&names) {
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
    let edges = graph.arrows.iter().map(|(&(from, to), is_in_cycle)| {
        let look = match is_in_cycle {
            true => " [color = \"red\", penwidth = \"2.0\"]",
            false => "",
        };
        format!("\t\t{} -> {}{look}\n", names[from], names[to])
    });
    let lines: String = nodes
        .into_iter()
        .chain(BTreeSet::from_iter(edges))
        .collect();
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
