//! The cycles of a graph, and the arrows that no longer path implies.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// A set of the targets that one pass over the graph follows.
type Targets = u128;

/// For each node, by position, the nodes that it needs.
pub(crate) struct Arrows(pub(crate) Vec<Vec<usize>>);

impl Arrows {
    pub(crate) fn all(&self) -> impl Iterator<Item = (usize, usize)> {
        let starts = self.0.iter().enumerate();
        starts.flat_map(|(from, ends)| ends.iter().map(move |to| (from, *to)))
    }

    /// Adds a last node, which needs all that no other needs.
    pub(crate) fn add_root(&mut self) {
        let needed: BTreeSet<_> = self.all().map(|(_, to)| to).collect();
        (self.0).push(
            (0..self.0.len())
                .filter(|it| !needed.contains(it))
                .collect(),
        );
    }

    /// The nodes that lie on a cycle, each with a number that it shares with the others there.
    pub(crate) fn cycles(&self) -> BTreeMap<usize, usize> {
        let cyclic = self.components().into_iter().filter(|it| self.is_cycle(it));
        let numbered = cyclic
            .enumerate()
            .flat_map(|(number, nodes)| nodes.into_iter().map(move |it| (it, number)));
        numbered.collect()
    }

    /// The pairs of `drawn` nodes between which there is a path, and none by way of a third.
    ///
    /// A table of all paths would be quadratic in size, so each pass follows only some targets.
    pub(crate) fn essential(&self, drawn: impl Fn(usize) -> bool) -> BTreeSet<(usize, usize)> {
        let (components, mut found) = (self.components(), BTreeSet::new());
        let is_drawn = Vec::from_iter((0..self.0.len()).map(drawn));
        let ranked = (components.iter().enumerate())
            .flat_map(|(rank, all)| all.iter().map(move |it| (rank, *it)));
        let all_targets = Vec::from_iter(ranked.filter(|(_, it)| is_drawn[*it]));
        // For each node: itself, what it reaches past no drawn node, and what it reaches past one.
        let mut sets = vec![[0 as Targets; 3]; self.0.len()];
        for targets in all_targets.chunks(Targets::BITS as usize) {
            sets.fill([0; 3]);
            (targets.iter().enumerate()).for_each(|(bit, (_, it))| sets[*it][0] = 1 << bit);
            for component in &components[targets[0].0..] {
                self.gather(component, &is_drawn, &mut sets);
                for &from in component.iter().filter(|it| is_drawn[**it]) {
                    let mut ends = sets[from][1] & !sets[from][2];
                    while ends != 0 {
                        found.insert((from, targets[ends.trailing_zeros() as usize].1));
                        ends &= ends - 1;
                    }
                }
            }
        }
        found
    }

    /// Gives the nodes of `component` their sets, from those of the nodes that they need.
    fn gather(&self, component: &[usize], is_drawn: &[bool], sets: &mut [[Targets; 3]]) {
        let (mut near, mut far) = (0, 0);
        for &to in component.iter().flat_map(|it| &self.0[*it]) {
            let [own, its_near, its_far] = sets[to];
            match is_drawn[to] {
                true => (near, far) = (near | own, far | its_near | its_far),
                false => (near, far) = (near | its_near, far | its_far),
            }
        }
        if self.is_cycle(component) {
            far |= near;
        }
        for &node in component {
            (sets[node][1], sets[node][2]) = (near, far);
        }
    }

    /// The sets of nodes that all reach each other, each after those that it needs.
    fn components(&self) -> Vec<Vec<usize>> {
        let mut graph = DiGraph::<(), (), usize>::default();
        graph.extend_with_edges(self.all());
        while graph.node_count() < self.0.len() {
            graph.add_node(());
        }
        let positions =
            |nodes: Vec<NodeIndex<usize>>| nodes.into_iter().map(NodeIndex::index).collect();
        kosaraju_scc(&graph).into_iter().map(positions).collect()
    }

    fn is_cycle(&self, component: &[usize]) -> bool {
        component.len() > 1 || self.0[component[0]].contains(&component[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_with_short_cuts_keeps_only_its_links_however_long_it_is() {
        let needs = |it: usize| {
            Vec::from_iter(
                [it / 2, it.saturating_sub(1)]
                    .into_iter()
                    .filter(|to| *to < it),
            )
        };
        let arrows = Arrows((0..1000).map(needs).collect());
        let links =
            |step: usize| BTreeSet::from_iter((step..1000).step_by(step).map(|it| (it, it - step)));
        assert_eq!(arrows.essential(|_| true), links(1));
        assert_eq!(arrows.essential(|it| it % 3 == 0), links(3));
    }

    #[test]
    fn cycles_that_lead_to_each_other_stay_apart() {
        let cycles = Arrows(vec![
            vec![1],
            vec![0, 2],
            vec![3],
            vec![4],
            vec![3],
            vec![5],
        ])
        .cycles();
        assert_eq!(Vec::from_iter(cycles.keys().copied()), [0, 1, 3, 4, 5]);
        assert!(cycles[&0] == cycles[&1] && cycles[&1] != cycles[&3]);
    }
}
