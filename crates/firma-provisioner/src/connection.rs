//! The settings of a `connection` block, with their defaults.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use firma_environment::Environment;
use firma_syntax::Diagnostic;
use firma_value::schema::{Attribute, Block};
use firma_value::{Type, Value};

use crate::arguments::{Arguments, Text};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5 * 60);

const STRINGS: &[&str] = &[
    "agent_identity",
    "bastion_certificate",
    "bastion_host",
    "bastion_host_key",
    "bastion_password",
    "bastion_private_key",
    "bastion_user",
    "cacert",
    "certificate",
    "host_key",
    "password",
    "private_key",
    "proxy_host",
    "proxy_scheme",
    "proxy_user_name",
    "proxy_user_password",
    "script_path",
    "target_platform",
    "timeout",
    "type",
    "user",
];
const NUMBERS: &[&str] = &["bastion_port", "port", "proxy_port"];
const BOOLS: &[&str] = &["agent", "https", "insecure", "use_ntlm"];

/// The arguments of a `connection` block. Those of WinRM mean nothing to SSH, as in Terraform.
pub fn connection_schema() -> Block {
    let optional = |names: &'static [&str], ty: Type| {
        let names = names.iter();
        names.map(move |name| (*name, Attribute::optional(ty.clone())))
    };
    Block::of_attributes(
        optional(STRINGS, Type::String)
            .chain(optional(NUMBERS, Type::Number))
            .chain(optional(BOOLS, Type::Bool))
            .chain([("host", Attribute::required(Type::String))]),
    )
}

/// Fails if `connection` is known to be of a kind that firma cannot make.
pub fn refuse_unsupported(connection: &Value) -> Result<(), Diagnostic> {
    let is = |name, wanted| connection.get(name).and_then(Value::as_str) == Some(wanted);
    let (what, hint) = if is("type", "winrm") {
        (
            "WinRM connections",
            "Use SSH with target_platform = \"windows\", or Terraform or OpenTofu for this.",
        )
    } else if is("proxy_scheme", "https") {
        (
            "Connections to a proxy over TLS",
            "Write proxy_scheme = \"http\", which is what Terraform speaks for either.",
        )
    } else {
        return Ok(());
    };
    let detail = format!("{what} are not supported by this version of firma.");
    Err(Diagnostic::error("Not supported yet", detail).hint(hint))
}

pub(crate) struct Connection {
    pub(crate) target: Account,
    pub(crate) bastion: Option<Account>,
    pub(crate) proxy: Option<Proxy>,
    pub(crate) agent: Option<Agent>,
    /// How long to keep trying to connect.
    pub(crate) timeout: Duration,
    pub(crate) is_windows: bool,
    /// Where scripts are put. `%RAND%` stands for a random number.
    pub(crate) script_path: Text,
}

/// A host and a port.
pub(crate) struct Endpoint {
    pub(crate) host: Text,
    pub(crate) port: u16,
    is_port_secret: bool,
}

/// A user of an SSH server, and how each of the two proves who it is.
pub(crate) struct Account {
    pub(crate) endpoint: Endpoint,
    pub(crate) user: Text,
    pub(crate) password: Option<String>,
    pub(crate) private_key: Option<String>,
    pub(crate) certificate: Option<String>,
    pub(crate) host_key: Option<String>,
    /// What the names of its arguments start with.
    pub(crate) prefix: &'static str,
}

pub(crate) struct Proxy {
    pub(crate) is_socks: bool,
    pub(crate) endpoint: Endpoint,
    /// A name and a password.
    pub(crate) login: Option<(String, String)>,
}

pub(crate) struct Agent {
    pub(crate) socket: PathBuf,
    /// The comment of the key to try first, or the path of its file.
    pub(crate) identity: Option<String>,
    /// Where that path starts.
    pub(crate) folder: PathBuf,
}

impl Connection {
    pub(crate) fn read(value: Option<&Value>, environment: &Environment) -> Result<Self, String> {
        let missing = "Neither the provisioner nor its resource has a connection block.";
        let arguments = Arguments(value.ok_or(missing)?);
        choice(arguments, "type", &["ssh"])?;
        let is_windows = choice(arguments, "target_platform", &["unix", "windows"])? == "windows";
        let target = account(arguments, "", None)?;
        let target = target.ok_or("The connection's host is null or empty.")?;
        let script_path = match is_windows {
            true => "C:/windows/temp/terraform_%RAND%.cmd",
            false => "/tmp/terraform_%RAND%.sh",
        };
        // Terraform takes the default for what is no duration, such as a bare number.
        let timeout = arguments.text("timeout");
        let timeout = timeout.and_then(|it| humantime::parse_duration(&it.text).ok());
        Ok(Self {
            bastion: account(arguments, "bastion_", Some(&target))?,
            target,
            proxy: proxy(arguments)?,
            agent: agent(arguments, environment)?,
            timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
            is_windows,
            script_path: (arguments.filled("script_path")).unwrap_or(Text::plain(script_path)),
        })
    }

    /// What `remote-exec` prints at each attempt to connect, in parts.
    pub(crate) fn announcement(&self) -> Vec<String> {
        let facts = |account: &Account| {
            format!(
                "  Host: {}\n  User: {}\n  Password: {}\n  Private key: {}\n  Certificate: {}\n  \
                 SSH Agent: {}\n  Checking Host Key: {}",
                account.endpoint.host,
                account.user,
                account.password.is_some(),
                account.private_key.is_some(),
                account.certificate.is_some(),
                self.agent.is_some(),
                account.host_key.is_some(),
            )
        };
        let platform = if self.is_windows { "windows" } else { "unix" };
        let target = format!(
            "Connecting to remote host via SSH...\n{}\n  Target Platform: {platform}",
            facts(&self.target)
        );
        let bastion = self.bastion.iter();
        let bastion = bastion.map(|it| format!("Using configured bastion host...\n{}", facts(it)));
        let proxy = self.proxy.iter();
        let proxy = proxy.map(|it| format!("Using the proxy {}...", it.endpoint));
        [target].into_iter().chain(bastion).chain(proxy).collect()
    }
}

/// The argument `name`, which is one of `allowed`, and by default the first.
fn choice(
    arguments: Arguments<'_>,
    name: &str,
    allowed: &[&'static str],
) -> Result<&'static str, String> {
    let Some(given) = arguments.filled(name) else {
        return Ok(allowed[0]);
    };
    let found = allowed.iter().find(|it| **it == given.text).copied();
    let allowed = allowed.join(" or ");
    found.ok_or_else(|| format!("The connection's {name} is {given}, and must be {allowed}."))
}

/// The arguments `host` and `port` with this prefix, if there is a host.
fn endpoint(
    arguments: Arguments<'_>,
    prefix: &str,
    default_port: (u16, bool),
) -> Result<Option<Endpoint>, String> {
    let Some(host) = arguments.filled(&format!("{prefix}host")) else {
        return Ok(None);
    };
    let (port, is_port_secret) = match arguments.get(&format!("{prefix}port")) {
        None => default_port,
        Some(value) => match value.as_number().and_then(|it| it.to_usize()) {
            Some(0) => default_port,
            port => {
                let port = port.and_then(|it| it.try_into().ok());
                let invalid = || format!("The connection's {prefix}port is not from 0 to 65535.");
                (port.ok_or_else(invalid)?, value.is_marked())
            }
        },
    };
    Ok(Some(Endpoint {
        host: host.derived(host.text.trim_matches(['[', ']'])),
        port,
        is_port_secret,
    }))
}

/// What an account leaves out comes from `like`, but for the host's key.
fn account(
    arguments: Arguments<'_>,
    prefix: &'static str,
    like: Option<&Account>,
) -> Result<Option<Account>, String> {
    let port = like.map(|it| (it.endpoint.port, it.endpoint.is_port_secret));
    let endpoint = endpoint(arguments, prefix, port.unwrap_or((22, false)))?;
    let own = |name: &str| arguments.filled(&format!("{prefix}{name}"));
    let shared = |name: &str| own(name).or_else(|| arguments.filled(name));
    Ok(endpoint.map(|endpoint| Account {
        endpoint,
        user: shared("user").unwrap_or(Text::plain("root")),
        password: shared("password").map(|it| it.text),
        private_key: shared("private_key").map(|it| it.text),
        certificate: shared("certificate").map(|it| it.text),
        host_key: own("host_key").map(|it| it.text),
        prefix,
    }))
}

fn proxy(arguments: Arguments<'_>) -> Result<Option<Proxy>, String> {
    let is_socks = choice(arguments, "proxy_scheme", &["http", "socks5"])? == "socks5";
    let endpoint = endpoint(
        arguments,
        "proxy_",
        (if is_socks { 1080 } else { 80 }, false),
    )?;
    let password = arguments.text("proxy_user_password").map(|it| it.text);
    let user = arguments.filled("proxy_user_name");
    Ok(endpoint.map(|endpoint| Proxy {
        is_socks,
        endpoint,
        login: user.map(|user| (user.text, password.unwrap_or_default())),
    }))
}

fn agent(arguments: Arguments<'_>, environment: &Environment) -> Result<Option<Agent>, String> {
    let socket = environment.variable_os("SSH_AUTH_SOCK");
    match (arguments.flag("agent"), socket) {
        (Some(true), None) => {
            Err("The connection has agent = true, but SSH_AUTH_SOCK is not set.".into())
        }
        (Some(false), _) | (None, None) => Ok(None),
        (_, Some(socket)) => Ok(Some(Agent {
            socket: environment.path(socket),
            folder: environment.folder().to_owned(),
            identity: arguments.filled("agent_identity").map(|it| it.text),
        })),
    }
}

impl Endpoint {
    /// `HOST:PORT`, for use and not for show.
    pub(crate) fn authority(&self) -> String {
        match self.host.text.contains(':') {
            true => format!("[{}]:{}", self.host.text, self.port),
            false => format!("{}:{}", self.host.text, self.port),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.is_secret || self.is_port_secret {
            true => self.host.fmt(f),
            false => f.write_str(&self.authority()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_agent_is_that_of_the_environment() {
        let block = Value::object([("host", "127.0.0.1".into())]);
        let socket = |environment| {
            let connection = Connection::read(Some(&block), &environment).unwrap();
            connection.agent.map(|it| it.socket)
        };
        let with_agent = Environment::new("/site", [("SSH_AUTH_SOCK", "agent")]);
        assert_eq!(socket(with_agent), Some("/site/agent".into()));
        assert_eq!(socket(Environment::default()), None);
    }
}
