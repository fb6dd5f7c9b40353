//! Which differences between an approved plan and the one made during apply are harmless.

use firma_provider::contract::{Difference, check_compatible};
use firma_value::schema::{Attribute, Block, Member, Nesting};
use firma_value::{Type, Value};

use crate::values::likeness::{alike, is_zero};

/// An approved plan for one object, and the plan for it now that all values are known.
pub struct Plans<'a> {
    /// The resource's schema.
    pub schema: &'a Block,
    /// What the user approved.
    pub approved: &'a Value,
    /// What the provider plans now.
    pub planned: &'a Value,
    /// The configuration that it plans this for.
    pub config: &'a Value,
    /// Whether the legacy SDK made the plans.
    pub legacy: bool,
    /// Whether the block has an argument of this name, be its value null or not.
    pub is_written: &'a dyn Fn(&str) -> bool,
}

impl Plans<'_> {
    /// The differences that matter: all but null against a zero value under the legacy SDK, and
    /// values that the provider computes.
    pub fn harmful_differences(&self) -> Vec<Difference> {
        let approved = self.loosen(self.schema, self.approved, self.planned, self.config, None);
        match self.legacy {
            true => check_compatible(
                self.schema,
                &null_as_zero(&approved),
                &null_as_zero(self.planned),
            ),
            false => check_compatible(self.schema, &approved, self.planned),
        }
    }

    /// `approved` with an unknown for each value that is the provider's to decide. `planned` and
    /// `config` are unknown inside a set, whose elements cannot be paired.
    fn loosen(
        &self,
        schema: &Block,
        approved: &Value,
        planned: &Value,
        config: &Value,
        root: Option<&str>,
    ) -> Value {
        let Some(entries) = approved.entries() else {
            return approved.clone();
        };
        let unpaired = Value::dynamic();
        let items = entries.iter().map(|(name, part)| {
            let [planned, config] = [planned, config].map(|it| it.get(name).unwrap_or(&unpaired));
            let root = root.unwrap_or(name);
            match schema.member(name).map(|member| (member, member.nested())) {
                Some((Member::Attribute(it), _))
                    if self.is_computed(it, part, planned, config, root) =>
                {
                    Value::unknown(part.ty().clone()).with_marks(part.marks())
                }
                Some((_, Some((nesting, inner)))) if nesting.is_single() => {
                    self.loosen(inner, part, planned, config, Some(root))
                }
                Some((_, Some((nesting, inner)))) => {
                    let elements = part.children().iter().enumerate().map(|(at, element)| {
                        let step = Some(part.step_to(at)).filter(|_| nesting != Nesting::Set);
                        let [planned, config] = [planned, config]
                            .map(|it| step.as_ref().and_then(|s| it.child(s)).unwrap_or(&unpaired));
                        self.loosen(inner, element, planned, config, Some(root))
                    });
                    part.with_children(elements.collect())
                }
                _ => part.clone(),
            }
        });
        approved.with_children(items.collect())
    }

    /// Whether a change of this attribute can only be the provider's own doing.
    ///
    /// A single value that the provider has filled in, such as a default region or project, says
    /// where and what the object is. It was approved as if it had been configured.
    fn is_computed(
        &self,
        attribute: &Attribute,
        approved: &Value,
        planned: &Value,
        config: &Value,
        root: &str,
    ) -> bool {
        let is_derived = || matches!(attribute.ty, Type::Map(_)) || planned.is_unknown();
        match (attribute.computed, attribute.optional) {
            (false, _) => false,
            (true, false) => true,
            (true, true) if !config.is_null() => false,
            // An argument that is null now may have had the approved value.
            (true, true) if (self.is_written)(root) => approved.is_null(),
            (true, true) => is_zero(approved) || is_derived(),
        }
    }
}

/// Whether one side has null where the other has a zero value, and they are otherwise the same.
pub fn is_null_against_zero(difference: &Difference) -> bool {
    alike(&difference.expected, &difference.actual)
}

/// The value as the legacy SDK sees it.
fn null_as_zero(value: &Value) -> Value {
    value.transform(&mut |_, part| {
        let zero = match part.ty() {
            _ if !part.is_null() => return part,
            Type::Bool => Value::bool(false),
            Type::Number => Value::number(0_i64),
            Type::String => Value::string(""),
            Type::List(element) => Value::list((**element).clone(), []),
            Type::Set(element) => Value::set((**element).clone(), []),
            Type::Map(element) => Value::map::<&str>((**element).clone(), []),
            _ => return part,
        };
        zero.with_marks(part.marks())
    })
}
