//! gRPC with a running plugin, over one HTTP/2 connection that is never made again.

use std::cell::Cell;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Instant;

use firma_config::address::ProviderSource;
use prost::Message;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, UnixStream};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::timeout;

use super::error::{CallError, Death, LaunchError};
use super::grpc::{Client, Failure};
use super::output::LineBuffer;
use super::process::{EXIT_GRACE, Process};
use super::wire::{Call, Protocol};
use crate::debug::Inlet;
use crate::running::Address;
use crate::{Complaint, LogTap, PluginSettings, Running};

pub(crate) struct Connection {
    pub(crate) protocol: Protocol,
    /// The name of the executable, for the log.
    program: String,
    client: Client,
    /// None if the process is not firma's.
    process: Option<Process>,
    exited: Cell<bool>,
    /// Whether a complaint has told of the exit.
    exit_told: Cell<bool>,
    /// Carries the calls, and ends with the connection.
    driver: AbortHandle,
    _tasks: JoinSet<()>,
}

impl Connection {
    pub(crate) async fn open(
        path: &Path,
        settings: &PluginSettings,
        tap: &LogTap,
    ) -> Result<Self, LaunchError> {
        let (process, protocol, stream) = Process::launch(path, settings, tap).await?;
        ::log::info!("started {} with protocol {protocol:?}", path.display());
        let program = path.file_name().unwrap_or_default().display().to_string();
        Self::over(stream, protocol, program, Some(process)).await
    }

    /// Connects to a process that is not firma's. Its socket stays, for the next run.
    pub(crate) async fn attach(
        running: &Running,
        settings: &PluginSettings,
    ) -> Result<Self, LaunchError> {
        let Running { protocol, address } = running;
        let protocol = Protocol::from_number(*protocol).ok_or(LaunchError::Protocol(*protocol))?;
        ::log::info!("attaching to {address} with protocol {protocol:?}");
        let (program, limit) = (address.to_string(), settings.handshake_limit);
        match address {
            Address::Unix(path) => {
                let stream = UnixStream::connect(settings.environment.path(path)).await;
                Self::over(stream.map_err(unreachable)?, protocol, program, None).await
            }
            Address::Tcp(address) => {
                let stream = timeout(limit, TcpStream::connect(address)).await;
                let stream = stream.map_err(unreachable)?.map_err(unreachable)?;
                stream.set_nodelay(true)?;
                Self::over(stream, protocol, program, None).await
            }
        }
    }

    async fn over(
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        protocol: Protocol,
        program: String,
        process: Option<Process>,
    ) -> Result<Self, LaunchError> {
        let (client, driver) = Client::connect(stream).await.map_err(unreachable)?;
        let mut tasks = JoinSet::new();
        let driver = tasks.spawn(driver);
        let debug = process.as_ref().and_then(|it| it.stderr.debug.clone());
        tasks.spawn(drain_stdio(client.clone(), debug));
        Ok(Self {
            protocol,
            program,
            client,
            process,
            exited: Cell::new(false),
            exit_told: Cell::new(false),
            driver,
            _tasks: tasks,
        })
    }

    pub(crate) async fn call<A: Message + Default>(
        &self,
        call: Call,
        request: &impl Message,
    ) -> Result<A, CallError> {
        let (name, start) = (|| call.name(self.protocol), Instant::now());
        ::log::trace!("{}: sending {}", self.program, name());
        let answer = self.client.unary(call.path(self.protocol), request).await;
        if let Some(process) = &self.process {
            process.stderr.catch_up();
        }
        let ending = if answer.is_ok() { "Ok" } else { "an error" };
        ::log::debug!(
            "{}: {} ended in {ending} after {:.1?}",
            self.program,
            name(),
            start.elapsed()
        );
        match answer {
            Ok(response) => Ok(response),
            Err(failure) => Err(Box::pin(self.explain(failure)).await),
        }
    }

    /// Makes a call whose answer is a stream, and hands on each of its messages.
    pub(crate) async fn stream<A: Message + Default>(
        &self,
        call: Call,
        request: &impl Message,
        receive: impl FnMut(A),
    ) -> Result<(), CallError> {
        let path = call.path(self.protocol);
        match self.client.stream(path, request, receive).await {
            Ok(()) => Ok(()),
            Err(failure) => Err(self.explain(failure).await),
        }
    }

    async fn explain(&self, failure: Failure) -> CallError {
        match failure {
            Failure::Unimplemented => CallError::Unimplemented,
            Failure::Status(message) => CallError::Transport(message),
            Failure::Broken(reason) => match self.exit_status().await {
                Some(status) => {
                    self.exited.set(true);
                    CallError::Exited(self.death(Some(status)))
                }
                None => CallError::Transport(reason),
            },
        }
    }

    /// Words the failure of a call. Of the calls that one panic cut off, the first shows its trace.
    pub(crate) fn complaint(
        &self,
        source: &ProviderSource,
        call: Call,
        error: CallError,
    ) -> Complaint {
        let told = matches!(error, CallError::Exited(_)) && self.exit_told.replace(true);
        error.complaint(source, call.name(self.protocol), told)
    }

    /// Whether a request could not even be sent.
    pub(crate) fn is_closed(&self) -> bool {
        self.exited.get() || self.driver.is_finished()
    }

    /// Makes sure that a process that has hung up is gone, and tells how it ended.
    pub(crate) async fn bury(&self) -> Death {
        let status = self.exit_status().await;
        if let Some(process) = &self.process {
            process.kill().await;
        }
        self.death(status)
    }

    async fn exit_status(&self) -> Option<ExitStatus> {
        self.process.as_ref()?.exit_status().await
    }

    fn death(&self, status: Option<ExitStatus>) -> Death {
        let process = self.process.as_ref();
        let panic = process.and_then(|it| it.stderr.with_output(|output| output.panic()));
        Death { status, panic }
    }

    /// Lets the plugin exit by itself, so that it can clean up, and kills it if it does not.
    pub(crate) async fn close(&self) {
        let Some(process) = &self.process else {
            return self.driver.abort();
        };
        let shutdown = async {
            // The plugin hangs up in place of an answer.
            let _: Result<(), Failure> = self
                .client
                .unary("/plugin.GRPCController/Shutdown", &())
                .await;
            process.exit_status().await
        };
        let _ = timeout(EXIT_GRACE, shutdown).await;
        process.kill().await;
    }
}

fn unreachable(error: impl ToString) -> LaunchError {
    LaunchError::Unreachable(error.to_string())
}

/// After its handshake, a plugin sends what it prints (not what it logs) to a stream, and blocks
/// when that is full. Old plugins have no such stream.
async fn drain_stdio(client: Client, debug: Option<Inlet>) {
    let path = "/plugin.GRPCStdio/StreamStdio";
    let mut buffers = [LineBuffer::default(), LineBuffer::default()];
    let receive = |printed: Printed| {
        if let Some(inlet) = &debug {
            let buffer = &mut buffers[usize::from(printed.channel == STDOUT)];
            buffer.feed(&printed.data, |line| inlet.take_printed(line));
        }
    };
    let _ = client.stream(path, &(), receive).await;
}

const STDOUT: i32 = 1;

#[derive(Message)]
struct Printed {
    #[prost(int32, tag = "1")]
    channel: i32,
    #[prost(bytes = "bytes", tag = "2")]
    data: prost::bytes::Bytes,
}
