//! Connecting to PostgreSQL, with the defaults of the driver that Terraform has.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::time::Duration;

use firma_cloud::{read_text, variable};
use firma_http::{Identity, Tls};
use postgres::config::SslMode;
use postgres::{Client, Config};
use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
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
    pub(super) fn new(text: &str) -> io::Result<Self> {
        let mut given = parameters::parse(text)?;
        for (name, fallback) in VARIABLES {
            if let Some(value) = variable(fallback) {
                given.entry(name.into()).or_insert(value);
            }
        }
        let mut take = |name: &str, default: &str| given.remove(name).unwrap_or(default.into());
        let (host, port) = (take("host", "localhost"), take("port", "5432"));
        let user = take(
            "user",
            &variable("USER").or(variable("LOGNAME")).unwrap_or_default(),
        );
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
        if let Some(password) = password.or_else(|| stored_password(&file, wanted)) {
            config.password(password);
        }
        let (mode, tls) = tls(&mut given, is_socket)?;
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
fn stored_password(path: &str, wanted: [&str; 4]) -> Option<String> {
    let path = match path {
        "" => std::env::home_dir()?.join(".pgpass"),
        _ => path.into(),
    };
    (path.metadata().ok()?.permissions().mode() & 0o77 == 0).then_some(())?;
    parameters::password(&read_text(path.to_str()?).ok()?, wanted)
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

fn tls(given: &mut Parameters, is_socket: bool) -> io::Result<(SslMode, ClientConfig)> {
    let is_inline = given.remove("sslinline").as_deref() == Some("true");
    let mut pem = |name: &str, default: Option<&str>| match given.remove(name) {
        Some(value) if value == "system" => Ok(None),
        Some(value) if is_inline => Ok(Some(value.into_bytes())),
        Some(path) => read_text(&path).map(|it| Some(it.into_bytes())),
        None => Ok(default
            .and_then(|it| read_text(it).ok())
            .map(String::into_bytes)),
    };
    let certificates = pem("sslcert", Some("~/.postgresql/postgresql.crt"))?;
    let key = pem("sslkey", Some("~/.postgresql/postgresql.key"))?;
    let authorities = pem("sslrootcert", None)?;
    let mode = given.remove("sslmode").unwrap_or("require".into());
    let (mode, checks_name, checks_issuer) = match mode.as_str() {
        _ if is_socket => (SslMode::Disable, false, false),
        "disable" => (SslMode::Disable, false, false),
        "allow" | "prefer" => (SslMode::Prefer, false, false),
        "require" => (SslMode::Require, false, authorities.is_some()),
        "verify-ca" => (SslMode::Require, false, true),
        "verify-full" => (SslMode::Require, true, true),
        _ => return Err(wrong(format!("{mode:?} is not an sslmode"))),
    };
    let settings = Tls {
        authorities,
        identity: (certificates.zip(key)).map(|(certificates, key)| Identity { certificates, key }),
        skip_verification: !checks_issuer,
    };
    let mut config = settings.client_config().map_err(io::Error::other)?;
    // An authority of the system's vouches for anyone, so with those the name is always checked.
    if let Some(pem) = settings
        .authorities
        .filter(|_| checks_issuer && !checks_name)
    {
        let verifier = AnyName::new(&pem, &config)?;
        config
            .dangerous()
            .set_certificate_verifier(Arc::new(verifier));
    }
    Ok((mode, config))
}

/// Accepts a certificate that is trusted or that a trusted one has signed, whatever its name.
#[derive(Debug)]
struct AnyName {
    trusted: Vec<CertificateDer<'static>>,
    usual: Arc<WebPkiServerVerifier>,
}

impl AnyName {
    fn new(pem: &[u8], config: &ClientConfig) -> io::Result<Self> {
        let trusted: Vec<_> = CertificateDer::pem_slice_iter(pem).flatten().collect();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        let provider = config.crypto_provider().clone();
        let usual = WebPkiServerVerifier::builder_with_provider(Arc::new(roots), provider).build();
        let usual = usual.map_err(io::Error::other)?;
        Ok(Self { trusted, usual })
    }
}

type Verdict<T> = Result<T, rustls::Error>;

impl ServerCertVerifier for AnyName {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        use CertificateError::{NotValidForName, NotValidForNameContext, Other};
        let verdict = (self.usual).verify_server_cert(shown, intermediates, name, ocsp, now);
        // The name is checked last. A certificate that signs itself fails after its dates pass.
        let is_excused = match &verdict {
            Err(rustls::Error::InvalidCertificate(error)) => match error {
                NotValidForName | NotValidForNameContext { .. } => true,
                Other(_) => self.trusted.iter().any(|it| it == shown),
                _ => false,
            },
            _ => false,
        };
        match is_excused {
            true => Ok(ServerCertVerified::assertion()),
            false => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        (self.usual).verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        (self.usual).verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
