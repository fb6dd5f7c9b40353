//! Comparing values by their schema.

use firma_value::schema::{Attribute, Block, NestedBlock, NestedType, Nesting};
use firma_value::{Path, Type, Value};

use super::align::{self, Align};
use super::pair::{Forcing, any_edited};
use super::values::{self, named, unnamed};
use super::{Collection, Diff, Edit, Member, Pair, Reading, Shape};
use crate::Style;
use crate::text::quote;

/// Compares two objects of a resource type, either of which may be null.
pub(crate) fn resource(
    style: Style,
    schema: &Block,
    before: &Value,
    after: &Value,
    forcing: &[Path],
) -> Diff {
    let [before, after] = [before, after].map(|side| style.disclose(schema.mark_sensitive(side)));
    let forcing = Forcing::of(forcing);
    let pair = Pair {
        forcing: Some(&forcing),
        ..Pair::new(Some(&before), Some(&after))
    };
    block(pair.without_nulls(), schema)
}

fn block(pair: Pair<'_>, schema: &Block) -> Diff {
    if pair.is_sensitive() {
        return pair.conceal(&pair.unmarked(|open| block(open, schema)), true);
    }
    if pair.becomes_unknown() {
        return pair.unknown(|was| block(was, schema));
    }
    let reading = if could_be_legacy(schema) {
        Reading::Legacy
    } else {
        Reading::Typed
    };
    let attributes = attributes(pair, schema, reading);
    let blocks: Vec<_> = (schema.blocks().iter())
        .map(|(name, nested)| (name, pair.get(name).without_nulls(), nested))
        .filter(|(_, of_type, _)| !of_type.is_absent())
        .map(|(name, of_type, nested)| blocks_of_type(name, of_type, nested))
        .collect();
    let differs = any_edited(attributes.iter().chain(blocks.iter().flatten()));
    pair.diff(differs, Shape::Block(attributes, blocks))
}

/// Whether the legacy SDK can express this block. A plan does not say which SDK made it.
fn could_be_legacy(schema: &Block) -> bool {
    let is_new_attribute = |attribute: &Attribute| {
        attribute.nested.is_some()
            || attribute.ty.has_dynamic()
            || matches!(attribute.ty, Type::Object(_) | Type::Tuple(_))
    };
    let is_new_block =
        |nested: &NestedBlock| matches!(nested.nesting, Nesting::Map | Nesting::Group);
    !schema.attributes().values().any(is_new_attribute)
        && !schema.blocks().values().any(is_new_block)
}

/// `strings` is for attributes that are strings. As in Terraform, those further in are always read
/// the legacy way.
fn attributes(object: Pair<'_>, schema: &Block, strings: Reading) -> Vec<Member> {
    let members = schema.attributes().iter().filter_map(|(name, attribute)| {
        let pair = object.get(name);
        let diff = match &attribute.nested {
            _ if attribute.write_only => Diff {
                edit: object.edit(false),
                forces_replacement: pair.is_forcing(),
                shape: Shape::Scalar("(write-only attribute)".to_owned()),
            },
            Some(_) if pair.without_nulls().is_absent() => return None,
            Some(nested) => nested_attribute(pair.without_nulls(), nested),
            None if attribute.ty == Type::Dynamic => untyped(pair)?,
            None if attribute.ty == Type::String => values::attribute(pair, strings)?,
            None => values::attribute(pair, Reading::Legacy)?,
        };
        Some(named(name, diff))
    });
    members.collect()
}

/// As in Terraform, only a value that is not shown says that it forces a replacement.
fn untyped(pair: Pair<'_>) -> Option<Diff> {
    let is_hidden = pair.becomes_unknown() || pair.is_sensitive();
    let forcing = pair.forcing.filter(|_| is_hidden);
    values::attribute(Pair { forcing, ..pair }, Reading::Untyped)
}

fn nested_attribute(pair: Pair<'_>, nested: &NestedType) -> Diff {
    let kind = match nested.nesting {
        Nesting::Single | Nesting::Group => return nested_object(pair, &nested.block),
        Nesting::List => Collection::NestedList,
        Nesting::Set => Collection::Set,
        Nesting::Map => Collection::NestedMap,
    };
    if pair.is_sensitive() {
        return pair.conceal(&pair.unmarked(|open| nested_attribute(open, nested)), false);
    }
    if pair.becomes_unknown() {
        return pair.unknown(|was| nested_attribute(was, nested));
    }
    let members = objects(pair, nested.nesting)
        .into_iter()
        .map(|(key, object)| {
            let diff = nested_object(object, &nested.block);
            match key {
                Some(name) => Member { name, diff },
                None => unnamed(diff),
            }
        });
    let mut members: Vec<_> = members.collect();
    if kind == Collection::NestedList {
        return pair.collection(kind, members);
    }
    for member in &mut members {
        member.diff.forces_replacement |= pair.is_forcing();
    }
    let forces_replacement = pair.is_forcing() && members.is_empty();
    Diff {
        forces_replacement,
        ..pair.collection(kind, members)
    }
}

fn nested_object(pair: Pair<'_>, schema: &Block) -> Diff {
    if pair.is_sensitive() {
        return pair.conceal(&pair.unmarked(|open| nested_object(open, schema)), false);
    }
    if pair.becomes_unknown() {
        let unknowns = schema.object(schema.members().map(|_| Value::dynamic()).collect());
        return pair.unknown(|was| nested_object(Pair::new(was.before, Some(&unknowns)), schema));
    }
    pair.collection(
        Collection::NestedObject,
        attributes(pair, schema, Reading::Legacy),
    )
}

/// The pairs of objects in a nested block or attribute, each with its quoted key if it has one.
fn objects(pair: Pair<'_>, nesting: Nesting) -> Vec<(Option<String>, Pair<'_>)> {
    let align: Align = match nesting {
        Nesting::Single | Nesting::Group => return vec![(None, pair)],
        Nesting::Map => {
            let keys = pair.keys().into_iter();
            return keys.map(|key| (Some(quote(key)), pair.get(key))).collect();
        }
        Nesting::List => align::by_position,
        Nesting::Set => align::by_equality,
    };
    pair.aligned(align).map(|object| (None, object)).collect()
}

fn blocks_of_type(name: &str, pair: Pair<'_>, nested: &NestedBlock) -> Vec<Member> {
    if pair.is_sensitive() {
        // The keys of a sensitive map are sensitive too, so the labels go.
        let open = pair.unmarked(|open| blocks_of_type(name, open, nested));
        let conceal = |member: &Member| named(name, pair.conceal(&member.diff, true));
        return open.iter().map(conceal).collect();
    }
    if pair.becomes_unknown() && !nested.nesting.is_single() {
        let mut members = vec![named(name, pair.diff(true, Shape::Unknown(None)))];
        let removal = Pair {
            after: None,
            ..pair
        };
        members.extend(blocks_of_type(name, removal, nested));
        return members;
    }
    let members = objects(pair, nested.nesting)
        .into_iter()
        .map(|(label, object)| {
            let mut member = named(name, block(object, &nested.block));
            member.diff.forces_replacement |= pair.is_forcing() && member.diff.edit != Edit::Keep;
            member.name.extend(label.map(|label| format!(" {label}")));
            member
        });
    members.collect()
}
