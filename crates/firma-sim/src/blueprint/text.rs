//! A blueprint as configuration files.

use std::collections::BTreeMap;

use super::gates::behind;
use super::{Block, Blueprint, HOSTILE, Location, Repetition};
use crate::cloud::{Cloud, Kind, Naming, ROOT};

/// What crosses the boundary of the module: expressions, by the name that they have there.
#[derive(Default)]
struct Interface {
    inputs: BTreeMap<String, String>,
    outputs: BTreeMap<String, String>,
}

impl Blueprint {
    /// Each file's path and text.
    pub(crate) fn files(&self, cloud: &Cloud) -> [(&'static str, String); 2] {
        // Without it, an empty configuration could not look for an object that is presumed gone.
        let (mut root, mut child) = (String::from("provider \"sim\" {}\n"), String::new());
        let mut interface = Interface::default();
        for (at, block) in self.blocks.iter().enumerate() {
            let text = self.block_text(at, cloud, &mut interface);
            match block.place {
                Location::Module => child += &text,
                Location::Before | Location::After => root += &text,
            }
        }
        let gate = self.blocks.iter().find(|it| it.place == Location::Before);
        let gate = gate.map(|it| format!("{}.{}", it.kind.type_name(), it.label()));
        root += &self.shares.text(gate.as_deref());
        if !child.is_empty() {
            root += "module \"m\" {\n  source = \"./m\"\n";
            if let Some(count) = self.module_count {
                let before = self
                    .blocks
                    .partition_point(|it| it.place == Location::Before);
                let gate = self.gates.of_call(&self.blocks[..before]);
                let id = gate
                    .filter(|it| it.kind != Kind::Grant)
                    .and_then(Block::one_id);
                root += &format!(
                    "  count = {}\n",
                    behind(id.as_deref(), &count.to_string(), "9")
                );
            }
            let slot = self.module_count.map_or("0", |_| "count.index");
            interface.inputs.insert("slot".into(), slot.into());
            for (name, expression) in interface.inputs {
                root += &format!("  {name} = {expression}\n");
                child += &format!("variable \"{name}\" {{}}\n");
            }
            root += "}\n";
        }
        for (name, expression) in interface.outputs {
            child += &format!("output \"{name}\" {{ value = {expression} }}\n");
        }
        [("main.tf", root), ("m/main.tf", child)]
    }

    fn block_text(&self, at: usize, cloud: &Cloud, interface: &mut Interface) -> String {
        let block = &self.blocks[at];
        let gate = self.gates.of_block(block.number, &self.blocks[..at]);
        let mut gate =
            || self.reference(at, (gate.map(|it| it.number), Repetition::Once), interface);
        let mut lines = match block.repetition {
            Repetition::Once => Vec::new(),
            Repetition::Count(count) => {
                vec![format!(
                    "count = {}",
                    behind(gate().as_deref(), &count.to_string(), "9")
                )]
            }
            Repetition::ForEach(count) => {
                let keys = format!("{:?}", &["k0", "k1"][..count]);
                vec![format!(
                    "for_each = toset({})",
                    behind(gate().as_deref(), &keys, "[]")
                )]
            }
        };
        lines.push(format!("name = \"{}\"", block.name()));
        lines.extend((block.note > 0).then(|| format!("note = {:?}", block.note())));
        if cloud.traits(block.kind).has_content {
            lines.push(format!("content = \"text-v{}\"", block.content));
        }
        let needs_parent = block.kind.naming() == Naming::Digest;
        let parent = self.reference(at, (block.parent, block.repetition), interface);
        let parent = parent.or_else(|| needs_parent.then(|| format!("{ROOT:?}")));
        lines.extend(parent.map(|it| format!("parent = {it}")));
        let link = self.reference(at, (block.link, block.repetition), interface);
        lines.extend(link.map(|it| format!("link = {it}")));
        if block.create_before_destroy {
            lines.push("lifecycle { create_before_destroy = true }".into());
        }

        let (type_name, label, body) = (block.kind.type_name(), block.label(), lines.join("\n  "));
        let mut text = format!("resource \"{type_name}\" \"{label}\" {{\n  {body}\n}}\n");
        for moves in 0..block.moves {
            let (from, to) = (block.label_after(moves), block.label_after(moves + 1));
            text +=
                &format!("moved {{\n  from = {type_name}.{from}\n  to = {type_name}.{to}\n}}\n");
        }
        text
    }

    /// The expression by which the block at `at` gets an id of the block with this number, in
    /// a place that has the `count` or `each` of `repetition`.
    fn reference(
        &self,
        at: usize,
        (number, repetition): (Option<usize>, Repetition),
        interface: &mut Interface,
    ) -> Option<String> {
        let (user, earlier) = (&self.blocks[at], &self.blocks[..at]);
        // Nothing could mend a reference to a grant that is gone: no read would show the loss.
        let is_meant = |it: &&Block| Some(it.number) == number && it.kind != Kind::Grant;
        let used = earlier.iter().find(is_meant)?;
        let (name, id) = (used.label(), used.one_id()?);
        Some(match (user.place, used.place) {
            (Location::Module, Location::Before) => {
                interface.inputs.insert(name.clone(), id);
                format!("var.{name}")
            }
            (Location::After, Location::Module) => {
                let call = match self.module_count {
                    Some(count) => format!("module.m[{}]", count.checked_sub(1)?),
                    None => "module.m".into(),
                };
                interface.outputs.insert(name.clone(), id);
                format!("{call}.{name}")
            }
            _ => match (repetition, used.repetition) {
                (Repetition::Count(_), Repetition::Count(_)) => {
                    format!(
                        "element({}.{name}[*].id, count.index)",
                        used.kind.type_name()
                    )
                }
                _ => id,
            },
        })
    }
}

impl Block {
    /// A template that differs between instances, unless they are twins.
    fn name(&self) -> String {
        let words = self.hostile.map(|at| format!("{}-", HOSTILE[at]));
        let words = words.unwrap_or_default();
        let stem = format!("{words}b{}-g{}", self.number, self.generation);
        let slot = match self.place {
            Location::Module => "${var.slot}-",
            Location::Before | Location::After => "",
        };
        let key = match self.repetition {
            _ if self.has_twins => return stem,
            Repetition::Once => "0",
            Repetition::Count(_) => "${count.index}",
            Repetition::ForEach(_) => "${each.key}",
        };
        format!("{stem}-{slot}{key}")
    }

    fn note(&self) -> String {
        match self.hostile {
            Some(at) => HOSTILE[(at + self.note) % HOSTILE.len()].into(),
            None => format!("n{}", self.note),
        }
    }

    /// The expression for the id of one instance, if there is any.
    fn one_id(&self) -> Option<String> {
        let key = match self.repetition {
            Repetition::Once => String::new(),
            Repetition::Count(count) => format!("[{}]", count.checked_sub(1)?),
            Repetition::ForEach(_) => "[\"k0\"]".into(),
        };
        Some(format!(
            "{}.{}{key}.id",
            self.kind.type_name(),
            self.label()
        ))
    }
}
