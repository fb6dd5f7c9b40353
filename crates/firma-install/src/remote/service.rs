//! Finding a service that is no registry, for a caller that talks to it by itself.

use firma_http::Url;

use super::{Remote, credentials};
use crate::Locations;
use crate::cli_config::normal_host;

/// The base URL of the first of these `services` that `host` offers, and the token for it, which
/// may be `given`. The error is a clause.
pub fn find_service(
    locations: &Locations,
    host: &str,
    services: &[&str],
    given: Option<&str>,
) -> Result<(Url, String), String> {
    let host = &normal_host(host).ok_or(format!("{host:?} is not a host name"))?;
    // `FIRMA_OFFLINE` is about downloads.
    let locations = Locations {
        offline: false,
        ..locations.clone()
    };
    let remote = Remote::new(&locations);
    let remote = remote.map_err(|error| error.detail.trim_end_matches('.').to_owned())?;
    let is_offered = |name: &&&str| matches!(remote.service(host, name), Ok(Some(_)));
    let name = services.iter().find(is_offered).or(services.first());
    let endpoint = remote.endpoint(host, name.unwrap_or(&""))?;
    if endpoint.url.scheme() != "https" && !remote.config.hosts.contains_key(host) {
        return Err(format!("{host} offers its API without HTTPS"));
    }
    let owner = endpoint.token_host.as_ref().unwrap_or(host);
    let token = match given {
        Some(token) => Some(token.trim().to_owned()),
        None => remote.token(owner)?,
    };
    let variable = credentials::variable_for(owner);
    let lacking = format!("there is no token; run \"firma login {owner}\", or set {variable}");
    Ok((endpoint.url, token.ok_or(lacking)?))
}
