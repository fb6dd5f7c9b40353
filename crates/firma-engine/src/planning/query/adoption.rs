//! Writes the blocks that would bring a listed object under management.

use firma_config::address::{Mode, ProviderConfig, Resource};
use firma_provider::{Complaint, Listed, Object};
use firma_syntax::Diagnostics;
use firma_value::{Type, Value};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::events::Blocks;
use crate::objects::Declared;
use crate::objects::listing::ListedType;
use crate::planning::arguments::{Arguments, Unmanaged};
use crate::planning::generation;

/// How many blocks of one list are worked on at once.
const AT_ONCE: usize = 16;

pub(super) struct Adoption {
    pub(super) resource: Resource,
    pub(super) provider: ProviderConfig,
    pub(super) identity: Value,
    pub(super) blocks: Blocks,
    /// What a person must do to the blocks before they can be planned.
    pub(super) flaw: Option<String>,
}

/// One for each of the objects that a list has `found`.
pub(super) async fn write_all(
    list: &Declared<'_>,
    listed_type: &ListedType<'_>,
    found: &[Listed],
) -> Result<Vec<Adoption>, Diagnostics> {
    let each = found.iter().enumerate();
    let each = each.map(|(position, it)| write(list, listed_type, position, it));
    stream::iter(each).buffered(AT_ONCE).try_collect().await
}

async fn write(
    declared: &Declared<'_>,
    listed_type: &ListedType<'_>,
    position: usize,
    listed: &Listed,
) -> Result<Adoption, Diagnostics> {
    let (list, schema) = (&declared.instance, &listed_type.schema.block);
    if listed.object.is_null() {
        let detail = "The provider has listed an object without its attributes.";
        return list.fail("Cannot generate a block", detail);
    }
    let object = Object {
        identity: Some(listed.identity.clone()),
        ..Object::new(listed.object.unmarked())
    };
    let unmanaged = Unmanaged {
        instance: list,
        schema,
        object: &object,
    };
    let Arguments { config, objection } = unmanaged.arguments().await?;
    let redactor = list.redactor();
    let without_repeats = |value: &Value| {
        value.transform(
            &mut |_, part| match part.as_str().is_some_and(|it| redactor.is_repeat(it)) {
                true => Value::unknown(Type::String),
                false => part,
            },
        )
    };
    let (config, identity) = (without_repeats(&config), without_repeats(&listed.identity));
    let (resource, key) = (name(declared, position), &list.server.address.key);
    let mut provider = declared.resource.block.provider.local.to_string();
    provider.extend(key.iter().map(ToString::to_string));
    let blocks = Blocks {
        resource: generation::block(&resource, Some(&provider), schema, &config),
        // An import block cannot name one instance of a provider, and takes that of its resource.
        import: generation::import(&resource, key.is_none().then_some(&*provider), &identity),
    };
    let withholds = !config.is_wholly_known() || !identity.is_wholly_known();
    let flaw = match objection {
        _ if withholds => Some("a value that repeats a secret is left out".to_owned()),
        objection => objection.map(|it| redactor.hide(&in_brief(&it))),
    };
    Ok(Adoption {
        resource,
        provider: list.server.address.clone(),
        identity: listed.identity.clone(),
        blocks,
        flaw,
    })
}

fn in_brief(objection: &Complaint) -> String {
    let first_line = objection.detail.lines().next();
    first_line.unwrap_or(&objection.summary).to_owned()
}

/// The list's name, then the position of its instance if it has keys, and then that of the result.
fn name(list: &Declared<'_>, position: usize) -> Resource {
    let address = &list.instance.address;
    let key = address.key.as_ref();
    let instance = key.and_then(|_| list.block.group.expansion.position(key));
    let instance = instance.map(|it| format!("_{it}")).unwrap_or_default();
    let name = format!("{}{instance}_{position}", address.resource.name);
    Resource::new(Mode::Managed, address.resource.type_name.clone(), name)
}
