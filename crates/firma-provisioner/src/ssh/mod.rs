//! An SSH client that waits for its server to come up, and runs commands there.

mod login;
mod route;
mod scp;
mod trust;

use std::time::Duration;

use russh::client::{Handle, Msg};
use russh::{Channel, ChannelMsg, Disconnect, Pty};
use tokio::time::{Instant, sleep, timeout};

use self::login::Identity;
use self::trust::Server;
use crate::Watcher;
use crate::connection::Connection;
use crate::output::Output;
pub(crate) use scp::Upload;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);

pub(crate) struct Client<'a> {
    dialer: Dialer<'a>,
    link: Link,
}

/// A session that is logged in.
struct Link {
    target: Handle<Server>,
    /// The session that carries it.
    bastion: Option<Handle<Server>>,
}

struct Dialer<'a> {
    connection: &'a Connection,
    target: Identity<'a>,
    bastion: Option<Identity<'a>>,
    watcher: &'a dyn Watcher,
}

impl<'a> Client<'a> {
    /// Tries until the connection's timeout, whatever the failure: a machine that is booting may
    /// not have its users or its final host key yet. `announce` hears of each attempt.
    pub(crate) async fn connect(
        connection: &'a Connection,
        watcher: &'a dyn Watcher,
        announce: &dyn Fn(&str),
    ) -> Result<Self, String> {
        let agent = connection.agent.as_ref();
        let bastion = connection.bastion.as_ref();
        let dialer = Dialer {
            connection,
            target: Identity::new(&connection.target, agent)?,
            bastion: bastion.map(|it| Identity::new(it, agent)).transpose()?,
            watcher,
        };
        let link = dialer.persist(announce).await?;
        Ok(Self { dialer, link })
    }

    pub(crate) fn is_connected(&self) -> bool {
        !self.link.target.is_closed()
    }

    /// Runs the file at `path` once. The error completes a sentence about it.
    pub(crate) async fn run_script(
        &mut self,
        path: &str,
        output: &Output<'_>,
    ) -> Result<(), String> {
        let started = self.start_script(path).await;
        let mut channel = started.map_err(|cause| format!("was not started: {cause}"))?;
        let (mut out, mut err) = (output.lines(), output.lines());
        let mut ended = Err("lost its connection, and may still be running".to_owned());
        while let Some(message) = channel.wait().await {
            match message {
                ChannelMsg::Data { data } => out.feed(&data),
                ChannelMsg::ExtendedData { data, .. } => err.feed(&data),
                ChannelMsg::Failure => return Err("was refused by the server".to_owned()),
                ChannelMsg::ExitStatus { exit_status: 0 } => ended = Ok(()),
                ChannelMsg::ExitStatus { exit_status } => {
                    ended = Err(format!("exited with status {exit_status}"));
                }
                ChannelMsg::ExitSignal { signal_name, .. } => {
                    ended = Err(format!("was ended by the signal {signal_name:?}"));
                }
                _ => {}
            }
        }
        ended
    }

    async fn start_script(&mut self, path: &str) -> Result<Channel<Msg>, String> {
        let connection = self.dialer.connection;
        let channel = self.open().await?;
        let word = self.word(path)?;
        let start = async {
            if connection.agent.is_some() {
                channel.agent_forward(false).await?;
            }
            if connection.is_windows {
                return channel.exec(true, word).await;
            }
            // Scripts that were written for Terraform count on a terminal, as sudo can.
            let modes = [(Pty::ECHO, 0)];
            channel
                .request_pty(false, "xterm", 80, 40, 0, 0, &modes)
                .await?;
            // scp leaves the mode of a file that existed before.
            channel
                .exec(true, format!("chmod u+x {word} && exec {word}"))
                .await
        };
        start.await.map_err(|error| error.to_string())?;
        Ok(channel)
    }

    /// A channel on which nothing runs yet. An earlier script may have restarted the server.
    async fn open(&mut self) -> Result<Channel<Msg>, String> {
        if let Ok(channel) = self.link.target.channel_open_session().await {
            return Ok(channel);
        }
        let link = self.dialer.persist(&|_| {}).await;
        self.link = link.map_err(|error| error.trim_end_matches('.').to_owned())?;
        let opened = self.link.target.channel_open_session().await;
        opened.map_err(|error| error.to_string())
    }

    /// A remote path as one word of a command, which no shell expands or takes for an option.
    fn word(&self, path: &str) -> Result<String, String> {
        // Commands start in the home folder.
        let path = match path.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => format!(".{rest}"),
            _ => path.to_owned(),
        };
        if !self.dialer.connection.is_windows {
            let start = if path.starts_with('/') { "" } else { "./" };
            return Ok(format!("'{start}{}'", path.replace('\'', r"'\''")));
        }
        // The shell may be cmd or PowerShell, and nothing quotes these for both.
        if path.starts_with('-') || path.contains(['"', '%', '$', '`', '\n', '\r']) {
            return Err("a Windows path cannot start with - or hold any of \" % $ `".to_owned());
        }
        let is_plain = |c: char| c.is_alphanumeric() || "/\\:._-~".contains(c);
        Ok(match path.chars().all(is_plain) {
            true => path,
            false => format!("\"{}\"", path.trim_end_matches('\\')),
        })
    }

    pub(crate) async fn close(self) {
        for session in [self.link.target].into_iter().chain(self.link.bastion) {
            let _ = session.disconnect(Disconnect::ByApplication, "", "").await;
        }
    }
}

impl Dialer<'_> {
    async fn persist(&self, announce: &dyn Fn(&str)) -> Result<Link, String> {
        let (started, mut last) = (Instant::now(), "there was no answer".to_owned());
        let attempts = async {
            let mut pause = FIRST_PAUSE;
            loop {
                (self.connection.announcement().iter()).for_each(|part| announce(part));
                match self.attempt().await {
                    Ok(link) => return link,
                    Err(cause) => last = cause,
                }
                sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
        };
        let outcome = tokio::select! {
            biased;
            () = self.watcher.interrupted() => "Interrupted",
            link = timeout(self.connection.timeout, attempts) => match link {
                Ok(link) => {
                    announce("Connected!");
                    return Ok(link);
                }
                Err(_) => "Timed out",
            },
        };
        let waited = humantime::format_duration(Duration::from_secs(started.elapsed().as_secs()));
        let target = &self.connection.target.endpoint;
        Err(format!(
            "{outcome} after {waited} of trying to reach {target}: {last}."
        ))
    }

    async fn attempt(&self) -> Result<Link, String> {
        let (proxy, target) = (self.connection.proxy.as_ref(), &self.connection.target);
        let Some(bastion) = &self.bastion else {
            let stream = route::dial(proxy, &target.endpoint).await?;
            let (target, bastion) = (self.target.log_in(stream, true).await?, None);
            return Ok(Link { target, bastion });
        };
        let endpoint = &bastion.account.endpoint;
        let entered = async {
            bastion
                .log_in(route::dial(proxy, endpoint).await?, false)
                .await
        };
        let entered = entered.await;
        let bastion = entered.map_err(|cause| format!("at the bastion {endpoint}, {cause}"))?;
        let stream = route::tunnel(&bastion, &target.endpoint).await?;
        Ok(Link {
            target: self.target.log_in(stream, true).await?,
            bastion: Some(bastion),
        })
    }
}
