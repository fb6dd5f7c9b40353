//! gRPC with a running plugin, over one HTTP/2 connection that is never made again.

use std::cell::Cell;
use std::error::Error;
use std::path::Path;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use firma_config::address::ProviderSource;
use hyper::client::conn::http2::{self, SendRequest};
use hyper::http::uri::{PathAndQuery, Uri};
use hyper_util::rt::{TokioExecutor, TokioIo};
use prost::Message;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tonic::body::Body;
use tonic::client::Grpc;
use tonic::{Code, Request, Status, Streaming};
use tonic_prost::ProstCodec;

use super::error::{CallError, Death, LaunchError};
use super::process::{EXIT_GRACE, Process};
use super::stderr::Watch;
use super::wire::{Call, Protocol};
use crate::{Complaint, LogFilter};

/// Large enough that no message waits for flow control.
const WINDOW_BYTES: u32 = 1 << 28;

pub(crate) struct Connection {
    pub(crate) protocol: Protocol,
    /// The name of the executable, for the log.
    program: String,
    client: Client,
    process: Process,
    exited: Cell<bool>,
    /// Whether a complaint has told of the exit.
    exit_told: Cell<bool>,
    _tasks: JoinSet<()>,
}

impl Connection {
    pub(crate) async fn open(path: &Path, limit: Duration) -> Result<Self, LaunchError> {
        let (process, protocol, stream) = Process::launch(path, limit).await?;
        let (sender, driver) = http2::Builder::new(TokioExecutor::new())
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .handshake(TokioIo::new(stream))
            .await
            .map_err(|error| LaunchError::Unreachable(error.to_string()))?;
        ::log::info!("started {} with protocol {protocol:?}", path.display());
        let client = Client(sender);
        let mut tasks = JoinSet::new();
        // When the connection fails, so does each call, with the reason.
        tasks.spawn(async move { drop(driver.await) });
        tasks.spawn(client.clone().discard_stdio());
        Ok(Self {
            protocol,
            program: path.file_name().unwrap_or_default().display().to_string(),
            client,
            process,
            exited: Cell::new(false),
            exit_told: Cell::new(false),
            _tasks: tasks,
        })
    }

    pub(crate) async fn call<Q, A>(&self, call: Call, request: Q) -> Result<A, CallError>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let (name, start) = (call.name(self.protocol), Instant::now());
        ::log::trace!("{}: sending {name}", self.program);
        let answer = self.client.unary(call.path(self.protocol), request).await;
        let code = answer.as_ref().err().map_or(Code::Ok, Status::code);
        ::log::debug!(
            "{}: {name} ended in {code:?} after {:.1?}",
            self.program,
            start.elapsed()
        );
        match answer {
            Ok(response) => Ok(response),
            Err(status) => Err(self.explain(status).await),
        }
    }

    /// Makes a call whose answer is a stream, and hands on each of its messages.
    pub(crate) async fn stream<Q, A>(
        &self,
        call: Call,
        request: Q,
        mut receive: impl FnMut(A),
    ) -> Result<(), CallError>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let path = PathAndQuery::from_static(call.path(self.protocol));
        let all = async {
            let mut grpc = self.client.grpc();
            let response =
                grpc.server_streaming(Request::new(request), path, ProstCodec::default());
            let mut stream: Streaming<A> = response.await?.into_inner();
            while let Some(message) = stream.message().await? {
                receive(message);
            }
            Ok(())
        };
        match all.await {
            Ok(()) => Ok(()),
            Err(status) => Err(self.explain(status).await),
        }
    }

    async fn explain(&self, status: Status) -> CallError {
        if status.code() == Code::Unimplemented {
            return CallError::Unimplemented;
        }
        // A status that the plugin sent has no source. One made here may mean a dying process.
        let broken = status.source().is_some() || status.code() == Code::Internal;
        if broken && let Some(status) = self.process.exit_status().await {
            self.exited.set(true);
            return CallError::Exited(self.death(Some(status)));
        }
        CallError::Transport(status.message().to_owned())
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
        self.exited.get() || self.client.0.is_closed()
    }

    /// Makes sure that a process that has hung up is gone, and tells how it ended.
    pub(crate) async fn bury(&self) -> Death {
        let status = self.process.exit_status().await;
        self.process.kill().await;
        self.death(status)
    }

    fn death(&self, status: Option<ExitStatus>) -> Death {
        let panic = self.process.stderr.with_output(|output| output.panic());
        Death { status, panic }
    }

    pub(crate) fn watch_log(&self, filter: LogFilter) -> Watch<'_> {
        self.process.stderr.watch(filter)
    }

    /// Lets the plugin exit by itself, so that it can clean up, and kills it if it does not.
    pub(crate) async fn close(&self) {
        let shutdown = async {
            // The plugin hangs up in place of an answer.
            let _: Result<(), Status> = self
                .client
                .unary("/plugin.GRPCController/Shutdown", ())
                .await;
            self.process.exit_status().await
        };
        let _ = timeout(EXIT_GRACE, shutdown).await;
        self.process.kill().await;
    }
}

#[derive(Clone)]
struct Client(SendRequest<Body>);

impl Client {
    /// gRPC's usual limit of 4 MB is less than the schema of the AWS provider.
    fn grpc(&self) -> Grpc<Self> {
        Grpc::with_origin(self.clone(), Uri::from_static("http://plugin"))
            .max_decoding_message_size(usize::MAX)
    }

    async fn unary<Q, A>(&self, path: &'static str, request: Q) -> Result<A, Status>
    where
        Q: Message + 'static,
        A: Message + Default + 'static,
    {
        let path = PathAndQuery::from_static(path);
        let response = self
            .grpc()
            .unary(Request::new(request), path, ProstCodec::default())
            .await?;
        Ok(response.into_inner())
    }

    /// After its handshake, a plugin sends what it prints (not what it logs) to a stream, and
    /// blocks when that is full. Old plugins have no such stream.
    async fn discard_stdio(self) {
        let path = PathAndQuery::from_static("/plugin.GRPCStdio/StreamStdio");
        if let Ok(response) = self
            .grpc()
            .server_streaming(Request::new(()), path, ProstCodec::default())
            .await
        {
            let mut stream: Streaming<()> = response.into_inner();
            while let Ok(Some(())) = stream.message().await {}
        }
    }
}

impl tower_service::Service<hyper::Request<Body>> for Client {
    type Response = hyper::Response<hyper::body::Incoming>;
    type Error = hyper::Error;
    type Future = futures_util::future::BoxFuture<'static, hyper::Result<Self::Response>>;

    fn poll_ready(
        &mut self,
        context: &mut std::task::Context<'_>,
    ) -> std::task::Poll<hyper::Result<()>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: hyper::Request<Body>) -> Self::Future {
        Box::pin(self.0.send_request(request))
    }
}
