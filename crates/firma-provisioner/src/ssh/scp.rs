//! Uploads, by talking to `scp -t` on the server. Each message of ours gets a byte in answer: zero,
//! or else the start of a line that says what is wrong.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;

use russh::client::Msg;
use russh::{Channel, ChannelMsg};
use tokio::fs::{self, File};
use tokio::io::{AsyncRead, AsyncReadExt};

use super::Client;
use crate::arguments::Text;
use crate::source::Source;

/// How much of a complaint is kept.
const LONGEST_COMPLAINT: usize = 4096;

/// The contents of one file.
pub(crate) enum Upload<'a> {
    Bytes(&'a [u8]),
    File(&'a Source),
}

impl Client<'_> {
    /// Writes the file `to`. `mode` is in octal, and counts only for a new file.
    pub(crate) async fn put(
        &mut self,
        to: &Text,
        mode: &str,
        upload: Upload<'_>,
    ) -> Result<(), String> {
        let (folder, name) = split(&to.text, self.dialer.connection.is_windows);
        let mut sink = self.sink("-d", folder, to.is_secret).await?;
        match upload {
            Upload::Bytes(bytes) => {
                sink.send(name.as_ref(), mode, bytes.len() as u64, bytes)
                    .await?;
            }
            Upload::File(source) => sink.send_file(name.as_ref(), mode, source).await?,
        }
        sink.finish().await
    }

    /// Copies a folder into `to` or, if its path ends in a slash, only what is in it.
    pub(crate) async fn put_folder(&mut self, to: &Text, source: &Source) -> Result<(), String> {
        let mut sink = self
            .sink("-r", &to.text, to.is_secret || source.written.is_secret)
            .await?;
        match source.folder_name() {
            Some(name) => sink.send_folder(name, source).await?,
            None => sink.send_entries(source).await?,
        }
        sink.finish().await
    }

    async fn sink(&mut self, option: &str, folder: &str, is_secret: bool) -> Result<Sink, String> {
        let command = format!("scp {option} -t {}", self.word(folder)?);
        let channel = self.open().await?;
        channel.exec(true, command).await.map_err(lost)?;
        let mut sink = Sink {
            channel,
            answers: VecDeque::new(),
            said: Vec::new(),
            status: None,
            is_secret,
        };
        sink.acknowledged().await?;
        Ok(sink)
    }
}

/// A path's folder and name. As in Terraform, `/a/b/` is the file `b` in the folder `/a/b`.
fn split(path: &str, is_windows: bool) -> (&str, &str) {
    let is_separator = |c: char| c == '/' || (is_windows && c == '\\');
    let folder = path.rfind(is_separator).map_or(".", |at| &path[..=at]);
    let mut names = path.rsplit(is_separator).filter(|it| !it.is_empty());
    (folder, names.next().unwrap_or_default())
}

struct Sink {
    channel: Channel<Msg>,
    answers: VecDeque<u8>,
    /// Its standard error.
    said: Vec<u8>,
    status: Option<u32>,
    /// Whether the paths that it may repeat are.
    is_secret: bool,
}

impl Sink {
    async fn send(
        &mut self,
        name: &OsStr,
        mode: &str,
        size: u64,
        contents: impl AsyncRead + Unpin,
    ) -> Result<(), String> {
        self.announce(&format!("C{mode} {size}"), name).await?;
        let mut contents = contents.take(size);
        self.channel.data(&mut contents).await.map_err(lost)?;
        if contents.limit() > 0 {
            return Err("a file became shorter while it was read".to_owned());
        }
        self.tell(b"\0").await
    }

    async fn send_file(&mut self, name: &OsStr, mode: &str, source: &Source) -> Result<(), String> {
        let unreadable = |error| source.unreadable(&error);
        let metadata = fs::metadata(&source.path).await.map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(unreadable(io::Error::other(
                "it is neither a file nor a folder",
            )));
        }
        let file = File::open(&source.path).await.map_err(unreadable)?;
        self.send(name, mode, metadata.len(), file).await
    }

    async fn send_folder(&mut self, name: &OsStr, source: &Source) -> Result<(), String> {
        self.announce("D0755 0", name).await?;
        Box::pin(self.send_entries(source)).await?;
        self.tell(b"E\n").await
    }

    /// Follows symbolic links. The system's limit on those ends a loop of them.
    async fn send_entries(&mut self, source: &Source) -> Result<(), String> {
        let unreadable = |error| source.unreadable(&error);
        let mut entries = fs::read_dir(&source.path).await.map_err(unreadable)?;
        while let Some(entry) = entries.next_entry().await.map_err(unreadable)? {
            let name = entry.file_name();
            let entry = source.entry(&name);
            match entry.path.is_dir() {
                true => self.send_folder(&name, &entry).await?,
                false => self.send_file(&name, "0644", &entry).await?,
            }
        }
        Ok(())
    }

    async fn announce(&mut self, head: &str, name: &OsStr) -> Result<(), String> {
        let name = name.as_bytes();
        if name.contains(&b'\n') || name.contains(&0) {
            return Err("scp cannot carry a name with a line break or a null in it".to_owned());
        }
        self.tell(&[head.as_bytes(), b" ", name, b"\n"].concat())
            .await
    }

    async fn tell(&mut self, message: &[u8]) -> Result<(), String> {
        self.channel.data(message).await.map_err(lost)?;
        self.acknowledged().await
    }

    async fn acknowledged(&mut self) -> Result<(), String> {
        let mut complaint = match self.next_byte().await {
            Some(0) => return Ok(()),
            Some(1 | 2) => Vec::new(),
            // What a login script prints, as when the account is not meant to be used.
            Some(other) => vec![other],
            None => return Err(self.why_ended()),
        };
        while complaint.len() < LONGEST_COMPLAINT
            && let Some(byte) = self.next_byte().await.filter(|it| !matches!(it, b'\n' | 0))
        {
            complaint.push(byte);
        }
        Err(self.reported(&complaint))
    }

    async fn finish(mut self) -> Result<(), String> {
        self.channel.eof().await.map_err(lost)?;
        while self.next_byte().await.is_some() {}
        match self.status {
            Some(0) => Ok(()),
            _ => Err(self.why_ended()),
        }
    }

    async fn next_byte(&mut self) -> Option<u8> {
        while self.answers.is_empty() {
            match self.channel.wait().await? {
                ChannelMsg::Data { data } => self.answers.extend(data.iter()),
                ChannelMsg::ExtendedData { data, .. } if self.said.len() < LONGEST_COMPLAINT => {
                    self.said.extend_from_slice(&data);
                }
                ChannelMsg::ExitStatus { exit_status } => self.status = Some(exit_status),
                ChannelMsg::Failure => return None,
                _ => {}
            }
        }
        self.answers.pop_front()
    }

    fn why_ended(&self) -> String {
        match self.status {
            Some(127) => "the server has no scp program".to_owned(),
            _ if !self.said.is_empty() => self.reported(&self.said),
            Some(status) => format!("scp exited with status {status}"),
            None => "the server refused to run scp, or the connection was lost".to_owned(),
        }
    }

    fn reported(&self, complaint: &[u8]) -> String {
        match self.is_secret {
            true => "the server's complaint is not shown, since the path is sensitive".to_owned(),
            false => format!(
                "the server says {:?}",
                String::from_utf8_lossy(complaint).trim()
            ),
        }
    }
}

fn lost(error: russh::Error) -> String {
    format!("the transfer broke off: {error}")
}
