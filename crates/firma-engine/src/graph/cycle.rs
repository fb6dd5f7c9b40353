//! Orders a graph's nodes, or shows the cycle among them as a path.

use firma_syntax::{Diagnostic, Span};

use super::{Graph, Kind, NodeId};
use crate::schedule;

/// All nodes, each after those that it needs.
pub(super) fn sort(graph: &Graph) -> Result<Vec<NodeId>, Diagnostic> {
    let needs = |index: usize| graph.nodes[index].needs.iter().map(|need| need.node.0);
    match schedule::sort(graph.nodes.len(), needs) {
        Ok(sorted) => Ok(sorted.into_iter().map(NodeId).collect()),
        Err(cycle) => Err(explain(graph, &cycle)),
    }
}

fn explain(graph: &Graph, cycle: &[usize]) -> Diagnostic {
    let labels = cycle.iter().filter_map(|index| graph.label(NodeId(*index)));
    let (names, spans): (Vec<_>, Vec<_>) = labels.unzip();
    let mut error = if let [name] = &names[..] {
        let is_local = matches!(graph.nodes[cycle[0]].kind, Kind::Local(_));
        let summary = if is_local {
            "Self-referencing local value"
        } else {
            "Self-referential block"
        };
        Diagnostic::error(summary, format!("{name} needs its own value."))
    } else {
        let line = |(name, span): (&String, &Option<&Span>)| match span {
            Some(span) => format!("  {name} ({}:{}) needs\n", span.file.name(), span.line()),
            None => format!("  {name} needs\n"),
        };
        let path: String = names.iter().zip(&spans).map(line).collect();
        let first = names.first().map_or("", String::as_str);
        let detail = format!("None of these can come first:\n{path}  {first}");
        Diagnostic::error(format!("Cycle: {}", names.join(", ")), detail)
    };
    error.span = spans.into_iter().flatten().next().cloned();
    error.hint("Remove one of the references, or an entry of depends_on, on this path.")
}

impl Graph {
    /// The name and the place of a node. Joins that only repeat a name have none.
    pub(crate) fn label(&self, id: NodeId) -> Option<(String, Option<&Span>)> {
        let node = self.node(id);
        let path = &self.module(node.module).path;
        let dot = if path.is_root() { "" } else { "." };
        let within = |kind: &str, name: &str| format!("{path}{dot}{kind}.{name}");
        Some(match &node.kind {
            Kind::Variable(variable) => (within("var", &variable.name), Some(&variable.span)),
            Kind::Local(local) => (within("local", &local.name), Some(&local.span)),
            Kind::Output(output, _) => (within("output", &output.name), Some(&output.span)),
            Kind::Provider(server, block) => (
                server.address.to_string(),
                block.as_ref().map(|it| &it.span),
            ),
            Kind::ResourceStart(resource) => {
                let resource = self.resource(*resource);
                (resource.address.to_string(), Some(&resource.block.span))
            }
            Kind::CallStart(child) => {
                let child = self.module(*child);
                (
                    child.path.to_string(),
                    Some(&child.caller.as_ref()?.call.span),
                )
            }
            Kind::CallEnd(child) => {
                let child = self.module(*child);
                let span = &child.caller.as_ref()?.call.span;
                (format!("all of {}", child.path), Some(span))
            }
            Kind::Check(check) => (within("check", &check.name), Some(&check.span)),
            Kind::ResourceEnd(_) | Kind::Triggers(_) | Kind::CallOutput(..) => return None,
        })
    }
}
