//! Attributes that a remote object does not keep as they are written, and how a later run knows
//! the same difference again.

use firma_journal::{ReadBack, Unkept};
use firma_value::schema::{Attribute, Block};
use firma_value::{Step, Value};

use crate::values::likeness::{alike, checksum, is_zero};
use crate::values::parts::strings;
pub use crate::values::spelling::{Respelling, respellings};

/// What a write or a plan asks of an object. No value has marks.
#[derive(Clone, Copy)]
pub struct Wish<'a> {
    /// The resource's schema.
    pub schema: &'a Block,
    /// Its configuration.
    pub config: &'a Value,
    /// What the provider has planned for that.
    pub planned: &'a Value,
}

impl Wish<'_> {
    /// Whether this writes to `prior` what `unkept` is about, with the attribute still as it read
    /// back then.
    pub fn repeats(&self, unkept: &Unkept, prior: &Value) -> bool {
        let name = &unkept.name;
        let values = prior.get(name).zip(self.planned.get(name));
        values.is_some_and(|(before, after)| !alike(before, after))
            && is_argument(self.schema, name)
            && unkept.written.is_some()
            && unkept.written == self.checksum(name)
            && reading(self.schema, name, prior).map(ReadBack::Lasting) == Some(unkept.read)
    }

    /// A plan takes what the configuration leaves open from the prior object, so the plans for one
    /// configuration differ. Only what is not configured at all goes by the plan.
    pub(crate) fn checksum(&self, name: &str) -> Option<u32> {
        let wanted = match self.config.get(name)? {
            unset if unset.is_null() => self.planned.get(name)?.unknown_as_null(),
            configured => configured.clone(),
        };
        checksum_of(self.schema, name, &wanted)
    }
}

/// What is known of an attribute once a refresh of `stored` has shown `fresh`. Nothing is, if it
/// has turned out as written, or has changed since it read back otherwise.
pub(crate) fn after_refresh(
    schema: &Block,
    unkept: &Unkept,
    [stored, fresh]: [&Value; 2],
) -> Option<ReadBack> {
    let name = &unkept.name;
    let now = reading(schema, name, fresh)?;
    match unkept.read {
        ReadBack::Differed(then) | ReadBack::Lasting(then) => (then == now).then_some(unkept.read),
        _ if reading(schema, name, stored) == Some(now) => None,
        ReadBack::Rewritten(then) if then == now => Some(ReadBack::Lasting(now)),
        _ if is_kept_otherwise(schema, name, stored.get(name)?, fresh) => {
            Some(ReadBack::Lasting(now))
        }
        _ => Some(ReadBack::Differed(now)),
    }
}

/// Whether the object does have what was `written`, but in another spelling, or in another list
/// that the provider fills. Drift looks like neither.
fn is_kept_otherwise(schema: &Block, name: &str, written: &Value, fresh: &Value) -> bool {
    let is_names = |it: &Value| it.children().iter().all(|it| it.as_str().is_some());
    let holds_all = |other: &Value| {
        let held = strings(other);
        other.elements().is_some()
            && is_names(other)
            && strings(written).iter().all(|it| held.contains(it))
    };
    let others =
        (schema.attributes().iter()).filter(|(other, it)| it.computed && &***other != name);
    let has_moved = is_names(written)
        && !strings(written).is_empty()
        && others
            .filter_map(|(other, _)| fresh.get(other))
            .any(holds_all);
    has_moved || (fresh.get(name)).is_some_and(|kept| !respellings(written, kept).is_empty())
}

fn reading(schema: &Block, name: &str, object: &Value) -> Option<u32> {
    checksum_of(schema, name, object.get(name)?)
}

/// The checksum of one attribute. It leaves out the parts of an argument that change by themselves,
/// and those that the schema calls secret. Of a wholly secret one it tells only if it is empty.
pub(crate) fn checksum_of(schema: &Block, name: &str, value: &Value) -> Option<u32> {
    let is_argument = is_argument(schema, name);
    let public = value.transform(&mut |path, part| {
        let root = [Step::Attribute(name.into())].into_iter();
        let attribute = schema.attribute_at(&root.chain(path.steps().iter().cloned()).collect());
        let is_left_out =
            |it: &Attribute| it.sensitive || it.write_only || (is_argument && is_computed(it));
        match attribute.is_some_and(is_left_out) {
            true => Value::null(part.ty().clone()),
            false => part,
        }
    });
    let is_hidden = public.is_null() && !is_zero(value);
    checksum(&if is_hidden { Value::bool(true) } else { public })
}

fn is_computed(attribute: &Attribute) -> bool {
    !attribute.required && !attribute.optional
}

/// Whether a configuration can set the attribute or block.
fn is_argument(schema: &Block, name: &str) -> bool {
    !schema.attributes().get(name).is_some_and(is_computed)
}
