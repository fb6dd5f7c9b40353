//! The graph of a configuration in Graphviz's language, laid out as Terraform's.

use std::collections::{BTreeMap, BTreeSet};

use firma_config::address::ConfigResource;
use firma_engine::{Outline, OutlineNode};

use crate::text::quote;

/// Only the resources, grouped by module.
pub fn resource_graph(outline: &Outline) -> String {
    let whole = Arrows::of(outline);
    let resources = outline
        .keys()
        .enumerate()
        .filter_map(|(at, node)| match node {
            OutlineNode::Resource(address) => Some((at, address)),
            _ => None,
        });
    let resources: BTreeMap<_, _> = resources.collect();
    let mut arrows = Arrows(vec![Vec::new(); outline.len()]);
    for &at in resources.keys() {
        let reached = whole.reach(&whole.0[at], |it| !resources.contains_key(&it));
        arrows.0[at].extend(reached.into_iter().filter(|it| resources.contains_key(it)));
    }

    let mut text = "digraph G {\n  rankdir = \"RL\";\n".to_owned();
    text += "  node [shape = rect, fontname = \"sans-serif\"];\n";
    let in_order: Vec<&ConfigResource> = resources.values().copied().collect();
    for members in in_order.chunk_by(|a, b| a.module == b.module) {
        text += &cluster(members);
    }
    for (at, from) in &resources {
        for to in arrows.essential(*at, |_| false) {
            text += &format!("  \"{from}\" -> \"{}\";\n", resources[&to]);
        }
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
    let mut arrows = Arrows::of(outline);
    let mut names: Vec<_> = outline.keys().map(name).collect();
    let needed: BTreeSet<_> = arrows.0.iter().flatten().copied().collect();
    arrows
        .0
        .push((0..names.len()).filter(|at| !needed.contains(at)).collect());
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
    let (cyclic, mut edges) = (arrows.on_cycles(), BTreeSet::new());
    for (from, name) in names.iter().enumerate() {
        for to in arrows.essential(from, |to| cyclic.contains(&from) || cyclic.contains(&to)) {
            let is_red = cyclic.contains(&to) && arrows.reach(&[to], |_| true).contains(&from);
            let look = if is_red {
                " [color = \"red\", penwidth = \"2.0\"]"
            } else {
                ""
            };
            edges.insert(format!("\t\t{name} -> {}{look}\n", names[to]));
        }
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

/// For each node, by position, the nodes that it needs.
struct Arrows(Vec<Vec<usize>>);

impl Arrows {
    fn of(outline: &Outline) -> Self {
        let positions: BTreeMap<_, _> = outline.keys().zip(0..).collect();
        let ends = |needs: &BTreeSet<OutlineNode>| needs.iter().map(|it| positions[it]).collect();
        Self(outline.values().map(ends).collect())
    }

    /// `starts`, and all that can be reached from them by way of nodes that are `passable`.
    fn reach(&self, starts: &[usize], passable: impl Fn(usize) -> bool) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), starts.to_vec());
        while let Some(at) = pending.pop() {
            if reached.insert(at) && passable(at) {
                pending.extend(&self.0[at]);
            }
        }
        reached
    }

    /// The ends of the arrows of `from` that no longer path implies, or that are to `stay`.
    fn essential(&self, from: usize, stay: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut ends = self.0[from].clone();
        if ends.len() > 1 {
            let further: Vec<_> = ends.iter().flat_map(|at| &self.0[*at]).copied().collect();
            let implied = self.reach(&further, |_| true);
            ends.retain(|to| stay(*to) || !implied.contains(to));
        }
        ends
    }

    fn on_cycles(&self) -> BTreeSet<usize> {
        // Peeling off what nothing needs leaves the cycles, and what those need.
        let mut needers = vec![0_usize; self.0.len()];
        self.0.iter().flatten().for_each(|to| needers[*to] += 1);
        let mut free: Vec<_> = (0..needers.len()).filter(|at| needers[*at] == 0).collect();
        while let Some(at) = free.pop() {
            for &to in &self.0[at] {
                needers[to] -= 1;
                free.extend((needers[to] == 0).then_some(to));
            }
        }
        let left = (0..needers.len()).filter(|at| needers[*at] > 0);
        left.filter(|at| self.reach(&self.0[*at], |_| true).contains(at))
            .collect()
    }
}
