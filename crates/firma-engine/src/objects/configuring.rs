//! Checks and configures a provider.

use firma_config::ProviderBlock;
use firma_provider::Complaints;
use firma_syntax::{Diagnostic, Diagnostics};
use firma_value::{Marks, Value};

use crate::eval::Scope;
use crate::pass::Pass;
use crate::providers::{Server, placed};

/// Evaluates and checks the provider's block. With none, its configuration is empty.
pub(crate) async fn check(
    pass: &Pass<'_>,
    server: &Server,
    scope: &Scope<'_>,
    block: Option<&ProviderBlock>,
) -> Result<Value, Diagnostics> {
    let config = decode(pass, server, scope, block)?;
    let complaints = server.provider.validate_provider(&config).await;
    pass.eval.sift(heard(pass, server, &complaints, block))?;
    Ok(config)
}

/// Configures the provider, unless it already has the configuration that `block` gives.
pub(crate) async fn configure(
    pass: &Pass<'_>,
    server: &Server,
    scope: &Scope<'_>,
    block: Option<&ProviderBlock>,
) -> Result<(), Diagnostics> {
    if server.configuration() == Some(decode(pass, server, scope, block)?) {
        return Ok(());
    }
    let config = check(pass, server, scope, block).await?;
    let complaints = server.provider.configure(&config).await;
    pass.eval.sift(heard(pass, server, &complaints, block))?;
    server.note_configured(config);
    Ok(())
}

fn decode(
    pass: &Pass<'_>,
    server: &Server,
    scope: &Scope<'_>,
    block: Option<&ProviderBlock>,
) -> Result<Value, Diagnostics> {
    let schema = &server.schema.provider().block;
    let given =
        (pass.settings.test.as_ref()).and_then(|it| it.configuration(&server.address, schema));
    if let Some(config) = given.or_else(|| Some(scope.decode(&block?.body, schema))) {
        let config = config?;
        let secrets = &pass.context.secrets;
        secrets.ephemeral.note(&config, Marks::EPHEMERAL);
        (secrets.credentials).note(&schema.mark_sensitive(&config), Marks::SENSITIVE);
        pass.settings.observer.confide(&config, Some(schema));
        return Ok(config.unmarked());
    }
    let attributes = schema.attributes().iter().filter(|(_, it)| it.required);
    let blocks = schema.blocks().iter().filter(|(_, it)| it.min_items > 0);
    let required = attributes
        .map(|(name, _)| &**name)
        .chain(blocks.map(|(name, _)| &**name));
    let required: Vec<_> = required.collect();
    if required.is_empty() {
        return Ok(schema.empty_value());
    }
    let (source, required) = (&server.address.source, required.join(", "));
    let detail = format!("The provider {source} has no block, but requires: {required}.");
    let hint = format!("Add a provider {:?} block to the root module.", source.name);
    Err(Diagnostic::error("Invalid provider configuration", detail)
        .hint(hint)
        .into())
}

fn heard(
    pass: &Pass<'_>,
    server: &Server,
    complaints: &Complaints,
    block: Option<&ProviderBlock>,
) -> Diagnostics {
    let source = block.map(|it| (&it.body, &it.span));
    let schema = &server.schema.provider().block;
    let secrets = &pass.context.secrets;
    let said = complaints.iter().map(|it| placed(it, source, schema));
    said.map(|it| secrets.hide_in(it).about(&server.address))
        .collect()
}
