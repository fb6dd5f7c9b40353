//! The ways to an SSH server: straight, through a proxy, or through a bastion.

use std::io;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use russh::ChannelStream;
use russh::client::{Handle, Msg};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_socks::tcp::Socks5Stream;

use super::trust::Server;
use crate::connection::{Endpoint, Proxy};

/// A firewall that drops packets now may let the next attempt through.
const DIAL_TIMEOUT: Duration = Duration::from_secs(15);
const LONGEST_PROXY_ANSWER: usize = 64 * 1024;

pub(super) async fn dial(proxy: Option<&Proxy>, to: &Endpoint) -> Result<TcpStream, String> {
    let dialing = async {
        let Some(proxy) = proxy else {
            return open(to).await.map_err(|error| error.to_string());
        };
        let through = async {
            let stream = open(&proxy.endpoint).await?;
            match proxy.is_socks {
                true => socks(stream, proxy, to).await.map_err(io::Error::other),
                false => http(stream, proxy, to).await,
            }
        };
        let through = through.await;
        through.map_err(|error| format!("at the proxy {}, {error}", proxy.endpoint))
    };
    let dialed = timeout(DIAL_TIMEOUT, dialing).await;
    dialed.unwrap_or_else(|_| Err("there was no answer".to_owned()))
}

pub(super) async fn tunnel(
    bastion: &Handle<Server>,
    to: &Endpoint,
) -> Result<ChannelStream<Msg>, String> {
    let opened = bastion.channel_open_direct_tcpip(&to.host.text, to.port.into(), "0.0.0.0", 0);
    match timeout(DIAL_TIMEOUT, opened).await {
        Ok(Ok(channel)) => Ok(channel.into_stream()),
        Ok(Err(error)) => Err(format!(
            "the bastion did not pass the connection on: {error}"
        )),
        Err(_) => Err("the bastion got no answer".to_owned()),
    }
}

async fn open(to: &Endpoint) -> io::Result<TcpStream> {
    let stream = TcpStream::connect((to.host.text.as_str(), to.port)).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

async fn socks(stream: TcpStream, proxy: &Proxy, to: &Endpoint) -> tokio_socks::Result<TcpStream> {
    let to = (to.host.text.as_str(), to.port);
    let stream = match &proxy.login {
        Some((user, password)) => {
            Socks5Stream::connect_with_password_and_socket(stream, to, user, password).await?
        }
        None => Socks5Stream::connect_with_socket(stream, to).await?,
    };
    Ok(stream.into_inner())
}

async fn http(mut stream: TcpStream, proxy: &Proxy, to: &Endpoint) -> io::Result<TcpStream> {
    let authority = to.authority();
    if !authority.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(io::Error::other(
            "the host's name cannot stand in a request",
        ));
    }
    let mut request = format!("CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n");
    if let Some((user, password)) = &proxy.login {
        let credentials = BASE64_STANDARD.encode(format!("{user}:{password}"));
        request += &format!("Proxy-Authorization: Basic {credentials}\r\n");
    }
    stream.write_all((request + "\r\n").as_bytes()).await?;

    // Byte by byte, since what follows the head is the SSH server's.
    let mut head = Vec::new();
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        if head.len() == LONGEST_PROXY_ANSWER {
            return Err(io::Error::other("the answer has no end"));
        }
        head.push(stream.read_u8().await?);
    }
    let head = String::from_utf8_lossy(&head);
    match head.split_whitespace().nth(1).map(str::parse::<u16>) {
        Some(Ok(200..300)) => Ok(stream),
        Some(Ok(status)) => Err(io::Error::other(format!(
            "the answer has the status {status}"
        ))),
        _ => Err(io::Error::other("the answer is not HTTP")),
    }
}
