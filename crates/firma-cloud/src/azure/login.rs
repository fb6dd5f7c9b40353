//! Which way to sign in to Azure the arguments and the environment choose.

use std::io;

use super::{Federation, Login, Principal};
use crate::arguments::{Arguments, wrong};
use crate::read_text;

/// An argument, or else its variable.
pub fn text(arguments: Arguments<'_>, name: &str) -> Option<String> {
    arguments.text_or(name, &[&format!("ARM_{}", name.to_uppercase())])
}

fn is_on(arguments: Arguments<'_>, name: &str) -> io::Result<bool> {
    let switch = arguments.switch_or(name, &format!("ARM_{}", name.to_uppercase()))?;
    Ok(switch.unwrap_or(name == "use_cli"))
}

/// The first way to sign in that is fully set up, in Terraform's order.
pub fn login(arguments: Arguments<'_>) -> io::Result<Login> {
    let in_cluster = is_on(arguments, "use_aks_workload_identity")?;
    let from_cluster = |name| arguments.variable(name).filter(|_| in_cluster);
    let setting = |name: &str, other: Option<String>| {
        let file = text(arguments, &format!("{name}_file_path")).filter(|_| name != "tenant_id");
        let given = text(arguments, name).map(|it| it.trim().to_owned());
        let stored = file.map(|path| read_text(arguments.environment, &path));
        let all = [given, stored.transpose()?, other];
        let mut all = all.into_iter().flatten();
        match all.next() {
            Some(first) if all.any(|it| it != first) => {
                Err(wrong(format!("{name} is given in two ways that disagree")))
            }
            first => Ok(first),
        }
    };
    let client = setting("client_id", from_cluster("AZURE_CLIENT_ID"))?;
    let tenant = setting("tenant_id", from_cluster("AZURE_TENANT_ID"))?;
    if let Some((tenant, client)) = tenant.clone().zip(client.clone()) {
        let principal = Principal { tenant, client };
        let certificate = text(arguments, "client_certificate");
        if certificate
            .or(text(arguments, "client_certificate_path"))
            .is_some()
        {
            return Err(wrong(
                "firma does not support client certificates. Sign in with \"az login \
                 --service-principal --certificate FILE\" instead",
            ));
        }
        if let Some(secret) = setting("client_secret", None)? {
            return Ok(Login::Secret(principal, secret));
        }
        let file = from_cluster("AZURE_FEDERATED_TOKEN_FILE");
        if let Some(federation) = federation(arguments, file)
            && (in_cluster || is_on(arguments, "use_oidc")?)
        {
            return Ok(Login::Federated(principal, federation));
        }
    }
    if is_on(arguments, "use_msi")? {
        let endpoint = text(arguments, "msi_endpoint");
        return Ok(Login::Managed { client, endpoint });
    }
    if is_on(arguments, "use_cli")? {
        let subscription = text(arguments, "subscription_id");
        return Ok(Login::Cli {
            subscription,
            tenant,
        });
    }
    Err(wrong("no way to sign in to Azure is fully set up"))
}

fn federation(arguments: Arguments<'_>, file: Option<String>) -> Option<Federation> {
    if let Some(path) = file.or(text(arguments, "oidc_token_file_path")) {
        return Some(Federation::File(path));
    }
    if let Some(token) = text(arguments, "oidc_token") {
        return Some(Federation::Token(token.trim().into()));
    }
    let setting = |name, others: &[&str]| text(arguments, name).or(arguments.text_or(name, others));
    let urls = ["ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI"];
    let tokens = ["ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"];
    let connections = ["ARM_OIDC_AZURE_SERVICE_CONNECTION_ID"];
    Some(Federation::Pipeline {
        url: setting("oidc_request_url", &urls)?,
        token: setting("oidc_request_token", &tokens)?,
        connection: setting("ado_pipeline_service_connection_id", &connections),
    })
}
