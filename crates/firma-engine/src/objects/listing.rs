//! Evaluates a `list` block, and asks its provider for the objects that it finds.

use std::sync::Arc;

use firma_config::address::{Mode, Resource};
use firma_provider::{IdentitySchema, ListRequest, Listed, Listing};
use firma_syntax::{Diagnostic, Diagnostics, Expr};
use firma_value::schema::Schema;
use firma_value::{Type, Value};

use super::configuration::Configuration;
use super::declared::Declared;
use super::instance::Instance;
use crate::events::{EventKind, ListNews};
use crate::schedule::cancelled;

/// The limit of a block that sets none.
const USUAL_LIMIT: usize = 100;

/// What the provider tells of the objects that a list block finds.
pub(crate) struct ListedType<'a> {
    pub(crate) schema: Arc<Schema>,
    pub(crate) identity: &'a IdentitySchema,
}

impl<'a> ListedType<'a> {
    pub(crate) fn of(list: &'a Instance<'_>) -> Result<Self, Diagnostic> {
        let resource = Resource {
            mode: Mode::Managed,
            ..list.address.resource.clone()
        };
        let identity = list.server.schema.identity(list.type_name());
        let detail = "The provider can list this type, but has no identity for its objects.";
        Ok(Self {
            schema: (list.server.schema_of(&resource)).map_err(|error| list.about(error))?,
            identity: identity.ok_or_else(|| list.error("Invalid provider schema", detail))?,
        })
    }
}

/// How much a list block asks for. What is not known is `None`.
pub(crate) struct Extent {
    limit: Option<usize>,
    with_objects: Option<bool>,
}

impl Extent {
    pub(crate) fn of(declared: &Declared<'_>) -> Result<Self, Diagnostics> {
        let (options, scope) = (&declared.resource.block.list_options, &declared.scope);
        let limit = |expr: &Expr| {
            let summary = "Invalid \"limit\" argument";
            let value = scope.typed(expr, &Type::Number, summary)?;
            let refusal =
                || scope.refusal(expr, summary, "This must be a whole number, 0 or more.");
            let number = value.as_number();
            number
                .map(|it| it.to_usize().ok_or_else(refusal))
                .transpose()
        };
        let flag = |expr: &Expr| {
            let value = scope.typed(expr, &Type::Bool, "Invalid \"include_resource\" argument");
            value.map(|it| it.as_bool())
        };
        Ok(Self {
            limit: (options.limit.as_ref()).map_or(Ok(Some(USUAL_LIMIT)), limit)?,
            with_objects: (options.include_resource.as_ref()).map_or(Ok(Some(false)), flag)?,
        })
    }
}

/// The value of a list that has not been run. Its type shows which references are wrong.
pub(crate) fn unknown(list: &Instance<'_>) -> Result<Value, Diagnostic> {
    let ListedType { schema, identity } = ListedType::of(list)?;
    let result = result(
        Value::unknown(Type::String),
        Value::unknown(identity.ty.clone()),
        Value::unknown(schema.block.implied_type().clone()),
    );
    let results = Value::unknown(Type::list(result.ty().clone()));
    Ok(whole(list.unknown(), results))
}

fn whole(config: Value, results: Value) -> Value {
    Value::object([("config", config), ("data", results)])
}

fn result(display_name: Value, identity: Value, object: Value) -> Value {
    Value::object([
        ("display_name", display_name),
        ("identity", identity),
        ("state", object),
    ])
}

/// Runs a list, and gives it its value. In the results, what the schema calls sensitive is marked.
pub(crate) async fn run(
    declared: &Declared<'_>,
    listed_type: &ListedType<'_>,
    needs_objects: bool,
) -> Result<Vec<Listed>, Diagnostics> {
    let list = &declared.instance;
    let marked = (declared.scope).decode(&declared.resource.block.body, list.layout())?;
    let config = Configuration::admitted(list, &marked)?;
    let options = &declared.resource.block.list_options;
    let marked = match options.has_config {
        true => list.layout().mark_sensitive(&marked),
        false => list.null(),
    };
    let (limit, with_objects) = require_known(declared, &config)?;
    config.validate(list).await?;
    list.emit(EventKind::List(ListNews::Started(
        &list.redactor().with_repeats_marked(&marked),
    )));
    let request = ListRequest {
        type_name: list.type_name(),
        config: &config.value,
        limit,
        with_objects: with_objects || needs_objects,
    };
    // A listing may take minutes, and changes nothing that a stop would have to wait for.
    let reply = tokio::select! {
        biased;
        () = list.pass.settings.interrupt.raised() => return Err(cancelled().into()),
        reply = list.client().list(request) => reply,
    };
    let Listing {
        mut found, is_cut, ..
    } = list.accept(reply)?;
    if is_cut && options.limit.is_none() {
        let detail = format!("{list} has stopped at {USUAL_LIMIT} results, and there are more.");
        let warning = Diagnostic::warning("The list is incomplete", detail);
        list.pass
            .eval
            .report([list.about(warning).hint("Give the block a higher limit.")]);
    }
    let layout = &listed_type.schema.block;
    for Listed { object, .. } in &mut found {
        *object = layout.mark_sensitive(&layout.without_write_only(object));
    }
    let results = found.iter().map(|it| {
        result(
            Value::string(&*it.display_name),
            it.identity.clone(),
            it.object.clone(),
        )
    });
    declared.set_value(whole(marked, Value::tuple(results)));
    Ok(found)
}

/// The limit, and whether objects are asked for. A provider with unknown settings would list some
/// other account than is meant.
fn require_known(
    declared: &Declared<'_>,
    config: &Configuration,
) -> Result<(usize, bool), Diagnostics> {
    let (list, extent) = (&declared.instance, Extent::of(declared)?);
    let is_ready = (list.server.configuration()).is_some_and(|it| it.is_wholly_known());
    let what = match (extent.limit, extent.with_objects) {
        _ if !is_ready => "Its provider's configuration",
        _ if !config.value.is_wholly_known() => "Its config block",
        (None, _) => "Its limit",
        (_, None) => "Its include_resource",
        (Some(limit), Some(with_objects)) => return Ok((limit, with_objects)),
    };
    let detail = format!("{what} has a value that is not known until apply.");
    let error = list.error("Cannot run the list yet", detail);
    Err(error.hint("Apply what it refers to first.").into())
}
