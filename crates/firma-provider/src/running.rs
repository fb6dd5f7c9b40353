//! `TF_REATTACH_PROVIDERS`: providers that someone else has started, as under a debugger.

use std::collections::BTreeMap;
use std::path::PathBuf;

use derive_more::Display;
use firma_config::address::ProviderSource;
use firma_environment::Environment;
use firma_syntax::Diagnostic;
use serde_json::{Map, Value as Json};

pub(crate) const VARIABLE: &str = "TF_REATTACH_PROVIDERS";

/// A provider that runs already. firma only connects to it, and never ends it.
#[derive(Clone, Debug, PartialEq)]
pub struct Running {
    /// 5 or 6.
    pub(crate) protocol: u32,
    pub(crate) address: Address,
}

#[derive(Clone, Debug, Display, PartialEq)]
pub(crate) enum Address {
    #[display("{}", _0.display())]
    Unix(PathBuf),
    /// `HOST:PORT`.
    Tcp(String),
}

/// The providers that the variable names, by [canonical](ProviderSource::canonical) name.
pub fn running_providers(
    environment: &Environment,
) -> Result<BTreeMap<ProviderSource, Running>, Diagnostic> {
    let Some(text) = environment.variable_os(VARIABLE) else {
        return Ok(BTreeMap::new());
    };
    parse(&text.to_string_lossy()).map_err(|reason| {
        Diagnostic::error(format!("Invalid {VARIABLE}"), format!("{reason}."))
            .hint("Set it as the provider prints it when it is started with -debug, or unset it.")
    })
}

fn parse(text: &str) -> Result<BTreeMap<ProviderSource, Running>, String> {
    let entries: Map<_, _> =
        serde_json::from_str(text).map_err(|error| format!("It is not a JSON object: {error}"))?;
    let mut providers = BTreeMap::new();
    for (name, entry) in &entries {
        let source: ProviderSource = name.parse().map_err(|error| format!("{error}"))?;
        let running = read(entry).map_err(|reason| format!("The entry for {name} {reason}"))?;
        // Test harnesses list one process under the name in each registry.
        let earlier = providers.insert(source.canonical(), running.clone());
        if earlier.is_some_and(|it| it != running) {
            return Err(format!(
                "It has two different entries for {}",
                source.short()
            ));
        }
    }
    Ok(providers)
}

fn read(entry: &Json) -> Result<Running, String> {
    if field(entry, "Protocol") != "grpc" {
        return Err("must have the Protocol \"grpc\"".into());
    }
    let version = field(entry, "ProtocolVersion");
    let protocol = match version.as_u64().or(version.is_null().then_some(0)) {
        // Old SDKs name no version.
        Some(0 | 5) => 5,
        Some(6) => 6,
        _ => {
            return Err(format!(
                "has the ProtocolVersion {version}, and firma speaks 5 and 6"
            ));
        }
    };
    let part = |name| field(field(entry, "Addr"), name).as_str();
    let address = match (part("Network"), part("String")) {
        (Some("unix"), Some(path)) => Address::Unix(path.into()),
        (Some("tcp"), Some(address)) => Address::Tcp(address.into()),
        _ => return Err("needs an Addr with a String, and the Network \"unix\" or \"tcp\"".into()),
    };
    Ok(Running { protocol, address })
}

/// Go ignores the case of a key.
fn field<'a>(object: &'a Json, name: &str) -> &'a Json {
    let mut fields = object.as_object().into_iter().flatten();
    let found = fields.find(|(key, _)| key.eq_ignore_ascii_case(name));
    found.map_or(&Json::Null, |(_, value)| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENTRY: &str = r#"{"protocol": "grpc", "Addr": {"Network": "tcp", "String": "h:1"}}"#;

    #[test]
    fn all_names_of_a_provider_are_one() {
        let text =
            format!(r#"{{"null": {ENTRY}, "registry.opentofu.org/hashicorp/null": {ENTRY}}}"#);
        let address = Address::Tcp("h:1".into());
        let expected = (
            "hashicorp/null".parse().unwrap(),
            Running {
                protocol: 5,
                address,
            },
        );
        assert_eq!(parse(&text), Ok([expected].into()));
        assert!(
            parse(&text.replacen("h:1", "h:2", 1))
                .unwrap_err()
                .contains("two different")
        );
    }

    #[test]
    fn a_mistake_is_named() {
        for (from, to, reason) in [
            ("{", "[", "not a JSON object"),
            ("null", "a/b/c/d", "a/b/c/d"),
            ("grpc", "netrpc", "Protocol \"grpc\""),
            ("tcp", "udp", "needs an Addr"),
            (
                "\"Addr",
                "\"ProtocolVersion\": 4, \"Addr",
                "ProtocolVersion 4",
            ),
        ] {
            let error =
                parse(&format!(r#"{{"null": {ENTRY}}}"#).replacen(from, to, 1)).unwrap_err();
            assert!(error.contains(reason), "{error}");
        }
    }
}
