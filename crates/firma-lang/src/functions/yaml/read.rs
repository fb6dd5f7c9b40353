//! Builds a value from the events of a YAML parser.

use std::collections::HashMap;

use firma_value::{MAX_DEPTH, Type, Value, convert};
use libyaml_safer::{EventData, Parser};

use super::scalar::{self, STANDARD_TAG};

/// How many values all the aliases of a document may stand for. A few lines can name billions.
const MAX_ALIASED_VALUES: usize = 1_000_000;

pub(super) fn document(text: &str) -> Result<Value, String> {
    let mut parser = Parser::new();
    parser.set_input(text.as_bytes());
    let mut builder = Builder::default();
    for event in parser {
        let event = event.map_err(|error| match error.problem_mark() {
            Some(mark) => format!("line {}: {}", mark.line + 1, error.problem()),
            None => error.problem().into(),
        })?;
        let line = event.start_mark.line + 1;
        builder
            .take(event.data)
            .map_err(|why| format!("line {line}: {why}"))?;
    }
    builder.document.ok_or_else(|| "it has no document".into())
}

/// A finished value, with its measures after aliases are expanded.
#[derive(Clone)]
struct Node {
    value: Value,
    size: usize,
    depth: usize,
}

#[derive(Default)]
struct Builder {
    /// The collections under way, outermost first: each one's anchor, and its children so far.
    open: Vec<(Option<String>, Vec<Node>)>,
    anchors: HashMap<String, Node>,
    aliased_values: usize,
    document: Option<Value>,
}

impl Builder {
    fn take(&mut self, event: EventData) -> Result<(), String> {
        match event {
            EventData::DocumentStart { .. } if self.document.is_some() => {
                Err("a second document starts; decode each one by itself".into())
            }
            EventData::Scalar {
                anchor,
                tag,
                value,
                style,
                ..
            } => {
                let value = scalar::resolve(&value, tag.as_deref(), style)?;
                self.add(
                    anchor,
                    Node {
                        value,
                        size: 1,
                        depth: 0,
                    },
                )
            }
            EventData::Alias { anchor } => self.alias(&anchor),
            EventData::SequenceStart { anchor, tag, .. } => self.open(anchor, tag, "seq"),
            EventData::MappingStart { anchor, tag, .. } => self.open(anchor, tag, "map"),
            EventData::SequenceEnd => self.close(|items| Ok(Value::tuple(items))),
            EventData::MappingEnd => self.close(mapping),
            _ => Ok(()),
        }
    }

    fn alias(&mut self, anchor: &str) -> Result<(), String> {
        let node = self.anchors.get(anchor).cloned();
        let node =
            node.ok_or_else(|| format!("no anchor &{anchor} is complete before this alias"))?;
        self.aliased_values += node.size;
        if self.aliased_values > MAX_ALIASED_VALUES {
            return Err(format!(
                "aliases stand for more than {MAX_ALIASED_VALUES} values"
            ));
        }
        self.check_depth(node.depth)?;
        self.add(None, node)
    }

    fn check_depth(&self, further: usize) -> Result<(), String> {
        if self.open.len() + further > MAX_DEPTH {
            return Err(format!("collections nest more than {MAX_DEPTH} deep"));
        }
        Ok(())
    }

    fn open(
        &mut self,
        anchor: Option<String>,
        tag: Option<String>,
        kind: &str,
    ) -> Result<(), String> {
        if let Some(tag) = tag.filter(|tag| tag.strip_prefix(STANDARD_TAG) != Some(kind)) {
            return Err(format!(
                "the tag {} is not supported here",
                tag.replace(STANDARD_TAG, "!!")
            ));
        }
        self.check_depth(1)?;
        if let Some(anchor) = &anchor {
            self.anchors.remove(anchor);
        }
        self.open.push((anchor, Vec::new()));
        Ok(())
    }

    fn close(&mut self, build: fn(Vec<Value>) -> Result<Value, String>) -> Result<(), String> {
        let (anchor, children) = self.open.pop().unwrap_or_default();
        let size = 1 + children.iter().map(|child| child.size).sum::<usize>();
        let depth = 1 + children.iter().map(|child| child.depth).max().unwrap_or(0);
        let value = build(children.into_iter().map(|child| child.value).collect())?;
        self.add(anchor, Node { value, size, depth })
    }

    fn add(&mut self, anchor: Option<String>, node: Node) -> Result<(), String> {
        self.anchors
            .extend(anchor.map(|anchor| (anchor, node.clone())));
        match self.open.last_mut() {
            Some((_, children)) => children.push(node),
            None => self.document = Some(node.value),
        }
        Ok(())
    }
}

/// An object from keys and values in turn. As in Terraform, what `<<` merges in overrides the keys
/// before it.
fn mapping(children: Vec<Value>) -> Result<Value, String> {
    let mut entries = Vec::new();
    for [key, value] in children.as_chunks().0 {
        let key = convert(key, &Type::String).ok();
        match key.as_ref().and_then(Value::as_shared_str) {
            Some(key) if &**key == "<<" => {
                let merged = value.entries().ok_or("<< takes a single mapping")?;
                entries.extend(
                    merged
                        .iter()
                        .map(|(key, value)| (key.clone(), value.clone())),
                );
            }
            Some(key) => entries.push((key.clone(), value.clone())),
            None => {
                return Err("the mapping that ends here has a null or a collection as a key".into());
            }
        }
    }
    Ok(Value::object(entries))
}
