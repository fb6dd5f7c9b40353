//! Logging in: with the given key, then with the password, then with the agent's keys.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use firma_environment::Saved;
use russh::client::{self, Config, Handle, KeyboardInteractiveAuthResponse as Dialogue};
use russh::keys::agent::AgentIdentity;
use russh::keys::agent::client::AgentClient;
use russh::keys::{Certificate, HashAlg, PrivateKey, PrivateKeyWithHashAlg, PublicKey};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::timeout;

use super::trust::Server;
use crate::connection::{Account, Agent};

/// How long a server may take to introduce itself.
const GREETING_TIMEOUT: Duration = Duration::from_secs(30);
/// A server that stays silent for this many keep-alives is given up.
const KEEPALIVE: (Duration, usize) = (Duration::from_secs(5), 24);
/// A server that asks more often than this does not want the password.
const MOST_QUESTIONS: usize = 8;

/// An account whose keys have been read.
pub(super) struct Identity<'a> {
    pub(super) account: &'a Account,
    agent: Option<&'a Agent>,
    key: Option<Arc<PrivateKey>>,
    certificate: Option<Certificate>,
    host_key: Option<PublicKey>,
}

impl<'a> Identity<'a> {
    pub(super) fn new(account: &'a Account, agent: Option<&'a Agent>) -> Result<Self, String> {
        // A parser's own words could repeat a part of the key.
        let invalid =
            |name: &str, flaw: &str| format!("The connection's {}{name} {flaw}.", account.prefix);
        let key = account.private_key.as_deref().map(|text| {
            let key = private_key(text).map_err(|flaw| invalid("private_key", flaw));
            key.map(Arc::new)
        });
        let certificate = account.certificate.as_deref().map(|text| {
            let read = Certificate::from_openssh(&tidied(text));
            read.map_err(|_| invalid("certificate", "is not an OpenSSH certificate"))
        });
        let host_key = account.host_key.as_deref().map(|text| {
            let read = PublicKey::from_openssh(tidied(text).lines().next().unwrap_or_default());
            read.map_err(|_| invalid("host_key", "is not of the form \"ssh-ed25519 AAAA...\""))
        });
        Ok(Self {
            account,
            agent,
            key: key.transpose()?,
            certificate: certificate.transpose()?,
            host_key: host_key.transpose()?,
        })
    }

    /// Nothing is sent before the server has passed the check of its key.
    pub(super) async fn log_in(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        forwards_agent: bool,
    ) -> Result<Handle<Server>, String> {
        let server = Server {
            host: self.account.endpoint.host.text.clone(),
            key: self.host_key.clone(),
            agent: (self.agent.filter(|_| forwards_agent)).map(|it| it.socket.clone()),
        };
        let mut config = Config::default();
        config.preferred = server.algorithms();
        (config.keepalive_interval, config.keepalive_max) = (Some(KEEPALIVE.0), KEEPALIVE.1);
        let greeting = client::connect_stream(Arc::new(config), stream, server);
        let mut session = match timeout(GREETING_TIMEOUT, greeting).await {
            Ok(Ok(session)) => session,
            Ok(Err(russh::Error::UnknownKey)) => {
                let prefix = self.account.prefix;
                return Err(format!("the server's key does not match {prefix}host_key"));
            }
            Ok(Err(error)) => return Err(format!("the SSH handshake failed: {error}")),
            Err(_) => return Err("the server did not answer as an SSH server".to_owned()),
        };
        let user = &self.account.user;
        match self.authenticate(&mut session).await {
            Ok(true) => Ok(session),
            Ok(false) => Err(format!("the server refused {user} with {}", self.means())),
            Err(error) => Err(format!("logging in as {user} failed: {error}")),
        }
    }

    fn means(&self) -> String {
        let means = [
            (self.key.is_some(), "the private key"),
            (self.account.password.is_some(), "the password"),
            (self.agent.is_some(), "the agent's keys"),
        ];
        let given: Vec<_> = means.iter().filter(|it| it.0).map(|it| it.1).collect();
        match given.is_empty() {
            true => "no private_key, password or agent".to_owned(),
            false => given.join(" and "),
        }
    }

    async fn authenticate(&self, session: &mut Handle<Server>) -> Result<bool, Box<dyn Error>> {
        let user = &self.account.user.text;
        if session.authenticate_none(user).await?.success() {
            return Ok(true);
        }
        // A server that does not say which it takes is from before SHA-2.
        let hash = session.best_supported_rsa_hash().await?.flatten();
        if let Some(key) = &self.key {
            let key = PrivateKeyWithHashAlg::new(key.clone(), hash);
            let answer = match self.certificate.clone() {
                Some(it) => session.authenticate_openssh_cert(user, key, it).await?,
                None => session.authenticate_publickey(user, key).await?,
            };
            if answer.success() {
                return Ok(true);
            }
        }
        if let Some(password) = &self.account.password
            && with_password(session, user, password).await?
        {
            return Ok(true);
        }
        match self.agent {
            Some(agent) => with_agent(session, user, agent, hash).await,
            None => Ok(false),
        }
    }
}

async fn with_password(
    session: &mut Handle<Server>,
    user: &str,
    password: &str,
) -> Result<bool, russh::Error> {
    if session
        .authenticate_password(user, password)
        .await?
        .success()
    {
        return Ok(true);
    }
    let mut turn = session
        .authenticate_keyboard_interactive_start(user, None)
        .await?;
    for _ in 0..MOST_QUESTIONS {
        let Dialogue::InfoRequest { prompts, .. } = turn else {
            break;
        };
        let answers = vec![password.to_owned(); prompts.len()];
        turn = session
            .authenticate_keyboard_interactive_respond(answers)
            .await?;
    }
    Ok(matches!(turn, Dialogue::Success))
}

async fn with_agent(
    session: &mut Handle<Server>,
    user: &str,
    agent: &Agent,
    hash: Option<HashAlg>,
) -> Result<bool, Box<dyn Error>> {
    let signer = AgentClient::connect_uds(&agent.socket).await;
    let mut signer = signer.map_err(|error| format!("SSH_AUTH_SOCK leads to no agent: {error}"))?;
    let mut identities = signer.request_identities().await?;
    if let Some(wanted) = &agent.identity {
        // Servers allow only a few tries.
        let key = key_in_file(&agent.folder, wanted);
        let has_key = |it: &AgentIdentity| {
            (key.as_ref()).is_some_and(|key| key.key_data() == it.public_key().key_data())
        };
        identities.sort_by_key(|it| {
            let comment = it.comment();
            (
                !has_key(it) && comment != wanted,
                !comment.ends_with(wanted),
            )
        });
    }
    for identity in identities {
        let hash = hash.filter(|_| identity.public_key().algorithm().is_rsa());
        let answer = match identity {
            AgentIdentity::PublicKey { key, .. } => {
                (session.authenticate_publickey_with(user, key, hash, &mut signer)).await?
            }
            AgentIdentity::Certificate { certificate, .. } => {
                (session.authenticate_certificate_with(user, certificate, hash, &mut signer))
                    .await?
            }
        };
        if answer.success() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The public key of the pair that `path` names by either half.
fn key_in_file(folder: &Path, path: &str) -> Option<PublicKey> {
    let files = [folder.join(path), folder.join(format!("{path}.pub"))];
    let mut texts = files.iter().flat_map(std::fs::read_to_string);
    texts.find_map(|text| match private_key(&text) {
        Ok(key) => Some(key.public_key().clone()),
        Err(_) => PublicKey::from_openssh(&tidied(&text)).ok(),
    })
}

/// The error completes a sentence about the key.
fn private_key(text: &str) -> Result<PrivateKey, &'static str> {
    const LOCKED: &str = "has a passphrase: give it without, or add it to an SSH agent";
    if !text.contains("PRIVATE KEY-----") {
        return Err("holds no private key: it takes the text of one, as file() gives it");
    }
    if text.contains("ENCRYPTED") {
        return Err(LOCKED);
    }
    russh::keys::decode_secret_key(&tidied(text), None).map_err(|error| match error {
        russh::keys::Error::KeyIsEncrypted => LOCKED,
        _ => "is damaged, or is not an RSA, ECDSA or Ed25519 key",
    })
}

/// Without a byte order mark, carriage returns, or the indentation of a heredoc.
fn tidied(text: &str) -> String {
    let lines = text.without_bom().trim().lines();
    lines.map(str::trim).collect::<Vec<_>>().join("\n")
}
