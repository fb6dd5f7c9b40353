//! Where spans go, and how.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroUsize;
use std::time::Duration;

use firma_http::{Identity, Tls, Url};

use crate::variables::Variables;

/// Standard variables that would change what is sent, and that firma does not heed.
const UNSUPPORTED: [&str; 7] = [
    "OTEL_CONFIG_FILE",
    "OTEL_EXPERIMENTAL_CONFIG_FILE",
    "OTEL_BSP_MAX_QUEUE_SIZE",
    "OTEL_ATTRIBUTE_COUNT_LIMIT",
    "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT",
    "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT",
    "OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    Protobuf,
    Json,
}

pub(crate) struct Settings {
    pub(crate) url: Url,
    pub(crate) encoding: Encoding,
    pub(crate) gzip: bool,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) tls: Tls,
    /// How long one batch may take, with its retries.
    pub(crate) timeout: Duration,
    /// How long a span may wait for its batch to fill.
    pub(crate) delay: Duration,
    pub(crate) batch_size: usize,
    pub(crate) resource: BTreeMap<String, String>,
}

/// Unlike a library, a command sends nothing unless a variable asks for it.
pub(crate) fn is_wanted(variables: &mut Variables<'_>) -> bool {
    let exporters = variables.get("OTEL_TRACES_EXPORTER");
    if exporters.is_none() && variables.get(&variables.option("ENDPOINT")).is_none() {
        return false;
    }
    let booleans = [("true", true), ("false", false)];
    if variables.choice("OTEL_SDK_DISABLED", &booleans) == Some(true) {
        return false;
    }
    let exporters = exporters.as_deref().unwrap_or("otlp").to_lowercase();
    let mut names = exporters.split(',').map(str::trim);
    for name in names.clone().filter(|it| !matches!(*it, "otlp" | "none")) {
        let warning = format!("OTEL_TRACES_EXPORTER names {name:?}; firma has only otlp.");
        variables.warnings.push(warning);
    }
    names.any(|it| it == "otlp")
}

impl Settings {
    /// The error says why nothing can be sent.
    pub(crate) fn read(variables: &mut Variables<'_>) -> Result<Self, String> {
        for name in UNSUPPORTED {
            if variables.get(name).is_some() {
                let warning = format!("{name} is not supported, and has no effect.");
                variables.warnings.push(warning);
            }
        }
        let compressions = [("gzip", true), ("none", false)];
        let gzip = variables.choice(&variables.option("COMPRESSION"), &compressions);
        let timeout = variables.timeout(&variables.option("TIMEOUT"));
        let batch_timeout = variables.timeout("OTEL_BSP_EXPORT_TIMEOUT");
        let delay = variables.duration("OTEL_BSP_SCHEDULE_DELAY");
        let batch_size = variables.number("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "a positive number");
        Ok(Self {
            url: url(variables)?,
            encoding: encoding(variables)?,
            gzip: gzip.unwrap_or(false),
            headers: variables.pairs(&variables.option("HEADERS"), is_header),
            tls: tls(variables)?,
            timeout: (timeout.unwrap_or(Duration::from_secs(10)))
                .min(batch_timeout.unwrap_or(Duration::from_secs(30))),
            delay: delay.unwrap_or(Duration::from_secs(5)),
            batch_size: batch_size.map_or(512, NonZeroUsize::get),
            resource: resource(variables),
        })
    }
}

/// One that is not valid does not fall back on the default: the headers are for another server.
fn url(variables: &Variables<'_>) -> Result<Url, String> {
    let name = variables.option("ENDPOINT");
    let given = variables.get(&name);
    let mut url = Url::parse(given.as_deref().unwrap_or("http://localhost:4318"))
        .ok()
        .filter(|it| matches!(it.scheme(), "http" | "https"))
        .ok_or_else(|| format!("{name} must be a URL that starts with http:// or https://."))?;
    if name == "OTEL_EXPORTER_OTLP_ENDPOINT" {
        let base = url.path().strip_suffix('/').unwrap_or(url.path());
        url.set_path(&format!("{base}/v1/traces"));
    }
    Ok(url)
}

fn encoding(variables: &mut Variables<'_>) -> Result<Encoding, String> {
    let name = variables.option("PROTOCOL");
    if (variables.get(&name)).is_some_and(|it| it.eq_ignore_ascii_case("grpc")) {
        return Err(format!(
            "{name} is grpc, which firma does not support. Set it to http/protobuf, and name \
             the collector's HTTP port, which is usually 4318."
        ));
    }
    let choices = [
        ("http/protobuf", Encoding::Protobuf),
        ("http/json", Encoding::Json),
    ];
    let encoding = variables.choice(&name, &choices);
    Ok(encoding.unwrap_or(Encoding::Protobuf))
}

fn is_header(name: &str, value: &str) -> bool {
    let is_token = |it: char| it.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(it);
    name.chars().all(is_token) && !value.contains(char::is_control)
}

fn tls(variables: &Variables<'_>) -> Result<Tls, String> {
    let file = |option| {
        let name = variables.option(option);
        let read = |path| {
            fs::read(variables.environment.path(path))
                .map_err(|error| format!("Cannot read the file in {name}: {error}."))
        };
        variables.get(&name).map(read).transpose()
    };
    let identity = match (file("CLIENT_CERTIFICATE")?, file("CLIENT_KEY")?) {
        (Some(certificates), Some(key)) => Some(Identity { certificates, key }),
        (None, None) => None,
        _ => {
            let names = ["CLIENT_CERTIFICATE", "CLIENT_KEY"].map(|it| variables.option(it));
            return Err(format!("{} go together.", names.join(" and ")));
        }
    };
    Ok(Tls {
        authorities: file("CERTIFICATE")?,
        identity,
        skip_verification: false,
    })
}

fn resource(variables: &mut Variables<'_>) -> BTreeMap<String, String> {
    let own = [
        ("service.name", "firma"),
        ("service.version", env!("CARGO_PKG_VERSION")),
    ];
    let mut resource = BTreeMap::from(own.map(|(key, value)| (key.into(), value.into())));
    resource.extend(variables.pairs("OTEL_RESOURCE_ATTRIBUTES", |_, _| true));
    let name = variables.get("OTEL_SERVICE_NAME");
    resource.extend(name.map(|it| ("service.name".into(), it)));
    resource
}

#[cfg(test)]
mod tests {
    use firma_environment::Environment;

    use super::*;

    /// Where the variables would send spans, if anywhere.
    fn destination(pairs: &[(&str, &str)]) -> Option<String> {
        let variables = &mut Variables {
            environment: &Environment::new("/", pairs.iter().copied()),
            warnings: Vec::new(),
        };
        let settings = is_wanted(variables).then(|| Settings::read(variables))?;
        Some(settings.ok()?.url.into())
    }

    #[test]
    fn only_the_general_endpoint_gets_a_path() {
        let general = "OTEL_EXPORTER_OTLP_ENDPOINT";
        let specific = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT";
        for (pairs, wanted) in [
            (&[][..], None),
            (&[(general, "")], None),
            (&[("OTEL_SERVICE_NAME", "a")], None),
            (&[(general, "host:4318")], None),
            (
                &[("OTEL_TRACES_EXPORTER", "OTLP")],
                Some("http://localhost:4318/v1/traces"),
            ),
            (&[(general, "http://a:1")], Some("http://a:1/v1/traces")),
            (&[(general, "https://a/b/")], Some("https://a/b/v1/traces")),
            (&[(general, "https://a/b")], Some("https://a/b/v1/traces")),
            (
                &[(general, "http://a"), (specific, "http://b:2")],
                Some("http://b:2/"),
            ),
        ] {
            assert_eq!(destination(pairs).as_deref(), wanted, "{pairs:?}");
        }
    }
}
