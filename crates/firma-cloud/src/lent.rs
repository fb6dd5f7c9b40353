//! firma's HTTP client, lent to a library, so that proxies, certificates and errors stay firma's.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io, thread};

use bytes::Bytes;
use firma_http::{Request, Response};

use crate::{parse_url, refusal};

#[derive(Clone)]
pub(crate) struct LentClient {
    send: Arc<dyn Fn(Request) -> io::Result<Response> + Send + Sync>,
    /// Why the last request has failed. Libraries drop that, or quote the whole answer.
    failure: Arc<Mutex<Option<io::Error>>>,
}

impl LentClient {
    pub(crate) fn new(
        send: impl Fn(Request) -> io::Result<Response> + Send + Sync + 'static,
    ) -> Self {
        Self {
            send: Arc::new(send),
            failure: Arc::default(),
        }
    }

    /// Waits for a library's `work`. If a request has made it fail, the error is that request's.
    pub(crate) fn run<T: Send>(
        &self,
        work: impl Future<Output = io::Result<T>> + Send,
    ) -> io::Result<T> {
        let run = || {
            let mut builder = tokio::runtime::Builder::new_current_thread();
            builder.enable_all().build()?.block_on(work)
        };
        // The caller's thread may be running a runtime already.
        let outcome = thread::scope(|scope| scope.spawn(run).join());
        let outcome = outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        outcome.map_err(|error| self.failure().take().unwrap_or(error))
    }

    /// The library sees no answer but a success.
    pub(crate) fn send(&self, request: &http::Request<Bytes>) -> io::Result<http::Response<Bytes>> {
        *self.failure() = None;
        self.exchange(request).map_err(|error| {
            *self.failure() = Some(error);
            io::Error::other("a request has failed")
        })
    }

    fn exchange(&self, given: &http::Request<Bytes>) -> io::Result<http::Response<Bytes>> {
        let url = parse_url(&given.uri().to_string(), "an address in the credentials")?;
        let mut request = Request::new(given.method().as_str(), url).body(given.body().clone());
        for (name, value) in given.headers().iter().filter(|it| !it.1.is_empty()) {
            request = request.header(name.as_str(), String::from_utf8_lossy(value.as_bytes()));
        }
        let response = (self.send)(request.repeatable(true))?;
        if !response.is_success() {
            return Err(refusal(&response));
        }
        let mut answer = http::Response::builder();
        for (name, value) in response.headers() {
            answer = answer.header(name, value);
        }
        answer.body(response.body.into()).map_err(io::Error::other)
    }

    fn failure(&self) -> MutexGuard<'_, Option<io::Error>> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for LentClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("LentClient")
    }
}
