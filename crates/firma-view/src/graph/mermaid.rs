//! A graph as a flowchart of Mermaid's.
//!
//! Nodes go by numbers. An address may hold `--`, or one of Mermaid's own words, such as `end`.

use std::collections::BTreeMap;
use std::fmt::Display;

use firma_engine::OutlineNode;

use super::{Resources, Whole};

const HEADING: &str = "flowchart LR\n";

pub(super) fn resources(graph: &Resources<'_>) -> String {
    let all = graph.modules.iter().copied().flatten().copied();
    let numbers: BTreeMap<_, usize> = all.zip(0..).collect();
    let mut text = HEADING.to_owned();
    for (at, members) in graph.modules.iter().enumerate() {
        let module = &members[0].module;
        let indent = if module.is_root() { "  " } else { "    " };
        let lines = (members.iter())
            .map(|it| format!("{indent}n{}[{}]\n", numbers[it], label(&it.resource)));
        let lines: String = lines.collect();
        text += &match module.is_root() {
            true => lines,
            false => format!("  subgraph m{at}[{}]\n{lines}  end\n", label(module)),
        };
    }
    for (from, to) in &graph.arrows {
        text += &format!("  n{} --> n{}\n", numbers[from], numbers[to]);
    }
    text
}

pub(super) fn whole(graph: &Whole<'_>) -> String {
    let shapes = graph.nodes.iter().map(|node| match node {
        OutlineNode::Resource(address) => format!("[{}]", label(address)),
        OutlineNode::Provider(address) => format!("{{{}}}", label(address)),
        OutlineNode::Input(address) | OutlineNode::Step(address) => format!("({})", label(address)),
        OutlineNode::Close(address) => format!("({})", label(format!("{address} (close)"))),
    });
    let mut text = HEADING.to_owned();
    for (number, shape) in shapes.chain(["(\"root\")".into()]).enumerate() {
        text += &format!("  n{number}{shape}\n");
    }
    for (number, ((from, to), is_in_cycle)) in graph.arrows.iter().enumerate() {
        text += &format!("  n{from} --> n{to}\n");
        if *is_in_cycle {
            text += &format!("  linkStyle {number} stroke:red,stroke-width:2px\n");
        }
    }
    text
}

/// A provider's address has quotes in it, and no other character that Mermaid would read.
fn label(text: impl Display) -> String {
    format!("\"{}\"", text.to_string().replace('"', "#quot;"))
}
