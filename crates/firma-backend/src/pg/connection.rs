//! Connecting to PostgreSQL, with the defaults of the driver that Terraform has.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use firma_cloud::read_text;
use firma_environment::Environment;
use firma_http::{Identity, Tls};
use postgres::config::SslMode;
use postgres::{Client, Config};
use rustls::ClientConfig;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::parameters::{self, Parameters};
use crate::arguments::wrong;

/// Parameters, and the variables that stand in for them.
const VARIABLES: [(&str, &str); 13] = [
    ("host", "PGHOST"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("sslmode", "PGSSLMODE"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("sslrootcert", "PGSSLROOTCERT"),
];

pub(super) struct Server {
    /// Its URL, with no secret.
    pub(super) name: String,
    config: Config,
    tls: ClientConfig,
}

impl Server {
    pub(super) fn new(text: &str, environment: &Environment) -> io::Result<Self> {
        let mut given = parameters::parse(text)?;
        for (name, fallback) in VARIABLES {
            if let Some(value) = environment.variable(fallback) {
                given.entry(name.into()).or_insert(value.into());
            }
        }
        let mut take = |name: &str, default: &str| given.remove(name).unwrap_or(default.into());
        let (host, port) = (take("host", "localhost"), take("port", "5432"));
        let user = take("user", environment.user().unwrap_or_default());
        let database = take("dbname", &user);
        let (password, file) = (take("password", ""), take("passfile", ""));
        let timeout = take("connect_timeout", "30").parse();
        let mut config = Config::new();
        config
            .host(&host)
            .port(
                port.parse()
                    .map_err(|_| wrong("the port in conn_str is not a number"))?,
            )
            .dbname(&database)
            .application_name(&take("application_name", "firma"))
            // A connection that the network drops takes the lock with it.
            .keepalives_idle(Duration::from_secs(30));
        if !user.is_empty() {
            config.user(&user);
        }
        match timeout.map_err(|_| wrong("connect_timeout is not a number"))? {
            0 => {}
            seconds => drop(config.connect_timeout(Duration::from_secs(seconds))),
        }
        let is_socket = host.starts_with('/');
        let wanted = [
            if is_socket { "localhost" } else { &host },
            &port,
            &database,
            &user,
        ];
        let password = Some(password).filter(|it| !it.is_empty());
        if let Some(password) = password.or_else(|| stored_password(environment, &file, wanted)) {
            config.password(password);
        }
        let (mode, tls) = tls(environment, &mut given, is_socket)?;
        config.ssl_mode(mode);
        if !given.is_empty() {
            config.options(&options(given));
        }
        let name = format!("postgres://{host}:{port}/{database}");
        Ok(Self { name, config, tls })
    }

    pub(super) fn connect(&self) -> io::Result<Client> {
        let client = self
            .config
            .connect(MakeRustlsConnect::new(self.tls.clone()));
        client.map_err(|error| wrong(format!("{}: {}", self.name, super::failed(error))))
    }
}

/// As in libpq, a file that others can read does not count.
fn stored_password(environment: &Environment, path: &str, wanted: [&str; 4]) -> Option<String> {
    let path = environment.path(match path {
        "" => environment.home()?.join(".pgpass"),
        _ => path.into(),
    });
    (path.metadata().ok()?.permissions().mode() & 0o77 == 0).then_some(())?;
    parameters::password(&read_text(environment, path.to_str()?).ok()?, wanted)
}

/// Whatever is not for the driver is a setting of the server's, such as `search_path`.
fn options(mut rest: Parameters) -> String {
    let own = [
        "binary_parameters",
        "disable_prepared_binary_result",
        "fallback_application_name",
    ];
    rest.retain(|name, _| !own.contains(&&**name) && name != "sslsni");
    let mut options = rest.remove("options").unwrap_or_default();
    for (name, value) in rest {
        let setting = format!("{name}={value}").replace('\\', "\\\\");
        options += &format!(" -c {}", setting.replace(char::is_whitespace, "\\ "));
    }
    options
}

/// Takes the parameters of TLS out of `given`.
fn tls(
    environment: &Environment,
    given: &mut Parameters,
    is_socket: bool,
) -> io::Result<(SslMode, ClientConfig)> {
    let is_inline = given.remove("sslinline").as_deref() == Some("true");
    let mode = given.remove("sslmode").unwrap_or("require".into());
    let is_off = is_socket || mode == "disable";
    let mut pem = |name: &str, default: Option<&str>| match given.remove(name) {
        _ if is_off => Ok(None),
        Some(value) if value == "system" => Ok(None),
        Some(value) if is_inline => Ok(Some(value)),
        Some(path) => read_text(environment, &path).map(Some),
        None => Ok(default.and_then(|it| read_text(environment, it).ok())),
    };
    let certificates = pem("sslcert", Some("~/.postgresql/postgresql.crt"))?;
    let key = pem("sslkey", Some("~/.postgresql/postgresql.key"))?;
    let authorities = pem("sslrootcert", None)?;
    let (mode, checks_name, checks_issuer) = match mode.as_str() {
        _ if is_off => (SslMode::Disable, false, false),
        "allow" | "prefer" => (SslMode::Prefer, false, false),
        "require" => (SslMode::Require, false, authorities.is_some()),
        "verify-ca" => (SslMode::Require, false, true),
        "verify-full" => (SslMode::Require, true, true),
        _ => return Err(wrong(format!("{mode:?} is not an sslmode"))),
    };
    let settings = Tls {
        authorities: authorities.map(String::into_bytes),
        identity: certificates.zip(key).map(|(certificates, key)| Identity {
            certificates: certificates.into(),
            key: key.into(),
        }),
        skip_verification: !checks_issuer,
    };
    let config = match checks_name {
        true => settings.client_config(environment),
        false => settings.client_config_for_any_name(environment),
    };
    Ok((mode, config.map_err(io::Error::other)?))
}
