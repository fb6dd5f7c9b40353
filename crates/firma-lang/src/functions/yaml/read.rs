//! Builds a value from the events of a YAML parser.

use std::collections::HashMap;

use firma_value::{MAX_DEPTH, Type, Value, convert};

use super::events::{Event, Parser, Properties};
use super::scalar::{self, STANDARD_TAG};

/// How many values all the aliases of a document may stand for. A few lines can name billions.
const MAX_ALIASED_VALUES: usize = 1_000_000;

pub(super) fn document(text: &str) -> Result<Value, String> {
    let mut parser = Parser::new(text);
    let mut builder = Builder::default();
    loop {
        match parser.next_event()? {
            (Event::StreamEnd, _) => return builder.document.ok_or("it has no document".into()),
            (event, line) => builder
                .take(event)
                .map_err(|why| format!("line {line}: {why}"))?,
        }
    }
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
    fn take(&mut self, event: Event) -> Result<(), String> {
        match event {
            Event::DocumentStart if self.document.is_some() => {
                return Err("a second document starts; decode each one by itself".into());
            }
            Event::Scalar(Properties { anchor, tag }, text, style) => {
                let value = scalar::resolve(&text, tag.as_deref(), style)?;
                self.add(
                    anchor,
                    Node {
                        value,
                        size: 1,
                        depth: 0,
                    },
                );
            }
            Event::Alias(anchor) => self.alias(&anchor)?,
            Event::SequenceStart(properties) => self.open(properties, "seq")?,
            Event::MappingStart(properties) => self.open(properties, "map")?,
            Event::SequenceEnd => self.close(|items| Ok(Value::tuple(items)))?,
            Event::MappingEnd => self.close(mapping)?,
            Event::DocumentStart | Event::StreamEnd | Event::Other => {}
        }
        Ok(())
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
        self.add(None, node);
        Ok(())
    }

    fn check_depth(&self, further: usize) -> Result<(), String> {
        if self.open.len() + further > MAX_DEPTH {
            return Err(format!("collections nest more than {MAX_DEPTH} deep"));
        }
        Ok(())
    }

    fn open(&mut self, Properties { anchor, tag }: Properties, kind: &str) -> Result<(), String> {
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
        self.add(anchor, Node { value, size, depth });
        Ok(())
    }

    fn add(&mut self, anchor: Option<String>, node: Node) {
        self.anchors
            .extend(anchor.map(|anchor| (anchor, node.clone())));
        match self.open.last_mut() {
            Some((_, children)) => children.push(node),
            None => self.document = Some(node.value),
        }
    }
}

/// An object from keys and values in turn. As in Terraform, what `<<` merges in overrides the keys
/// before it. As in OpenTofu, the last mapping of a list wins, where YAML has the first.
fn mapping(children: Vec<Value>) -> Result<Value, String> {
    let mut entries = Vec::new();
    for [key, value] in children.as_chunks().0 {
        let key = convert(key, &Type::String).ok();
        match key.as_ref().and_then(Value::as_shared_str) {
            Some(key) if &**key == "<<" => {
                for source in value.elements().unwrap_or(std::slice::from_ref(value)) {
                    let merged =
                        (source.entries()).ok_or("<< takes a mapping or a list of them")?;
                    entries.extend(merged.iter().map(|(key, it)| (key.clone(), it.clone())));
                }
            }
            Some(key) => entries.push((key.clone(), value.clone())),
            None => {
                return Err(
                    "the mapping that ends here has a null or a collection as a key".into(),
                );
            }
        }
    }
    Ok(Value::object(entries))
}
