//! The calls of gRPC, on HTTP/2: one request, and an answer of one message or several.
//!
//! A general gRPC client adds tasks and buffers to each call, which cost more than all that the
//! engine does with the answer.

use h2::RecvStream;
use h2::client::SendRequest;
use http::header::{CONTENT_TYPE, TE};
use http::uri::{Authority, PathAndQuery, Scheme};
use http::{HeaderMap, HeaderValue, Method, Request, Uri};
use percent_encoding::percent_decode;
use prost::Message;
use prost::bytes::{Buf, Bytes, BytesMut};
use tokio::io::{AsyncRead, AsyncWrite};

/// Large enough that no message waits for flow control.
const WINDOW_BYTES: u32 = 1 << 28;
/// Before each message: whether it is compressed, and its length.
const PREFIX_BYTES: usize = 5;

/// Why a call has no answer.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// The server does not have the method.
    Unimplemented,
    /// The server ended the call with this message.
    Status(String),
    /// The connection or the answer broke off, as when the server is dying.
    Broken(String),
}

impl From<h2::Error> for Failure {
    fn from(error: h2::Error) -> Self {
        Self::Broken(error.to_string())
    }
}

fn broken(reason: impl ToString) -> Failure {
    Failure::Broken(reason.to_string())
}

#[derive(Clone)]
pub(crate) struct Client(SendRequest<Bytes>);

impl Client {
    /// The future carries the calls, and ends with the connection. Each call then fails.
    pub(crate) async fn connect(
        stream: impl AsyncRead + AsyncWrite + Unpin,
    ) -> Result<(Self, impl Future<Output = ()>), h2::Error> {
        let (sender, driver) = h2::client::Builder::new()
            .initial_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .enable_push(false)
            .handshake(stream)
            .await?;
        Ok((Self(sender), async { drop(driver.await) }))
    }

    pub(crate) async fn unary<A: Message + Default>(
        &self,
        path: &'static str,
        request: &impl Message,
    ) -> Result<A, Failure> {
        let mut answer = None;
        self.stream(path, request, |it| answer = Some(it)).await?;
        answer.ok_or_else(|| broken("the answer holds no message"))
    }

    /// Hands on each message of the answer. They may have any size: the schema of the AWS provider
    /// is past gRPC's usual limit.
    pub(crate) async fn stream<A: Message + Default>(
        &self,
        path: &'static str,
        request: &impl Message,
        mut receive: impl FnMut(A),
    ) -> Result<(), Failure> {
        let (head, mut body) = self.send(path, framed(request)?).await?;
        let mut messages = Messages::default();
        while let Some(chunk) = body.data().await {
            let chunk = chunk?;
            body.flow_control().release_capacity(chunk.len())?;
            messages.0.extend_from_slice(&chunk);
            while let Some(message) = messages.take()? {
                receive(A::decode(message).map_err(broken)?);
            }
        }
        // A call that fails at once has its status in the head.
        status(body.trailers().await?.as_ref().unwrap_or(&head))?;
        match messages.0.is_empty() {
            true => Ok(()),
            false => Err(broken("the answer is cut short")),
        }
    }

    async fn send(
        &self,
        path: &'static str,
        message: Bytes,
    ) -> Result<(HeaderMap, RecvStream), Failure> {
        let uri = Uri::builder()
            .scheme(Scheme::HTTP)
            .authority(Authority::from_static("plugin"))
            .path_and_query(PathAndQuery::from_static(path));
        let request = Request::builder()
            .method(Method::POST)
            .uri(uri.build().map_err(broken)?)
            .header(CONTENT_TYPE, HeaderValue::from_static("application/grpc"))
            .header(TE, HeaderValue::from_static("trailers"));
        let request = request.body(()).map_err(broken)?;
        let mut sender = self.0.clone().ready().await?;
        let (response, mut body) = sender.send_request(request, false)?;
        body.send_data(message, true)?;
        let (head, body) = response.await?.into_parts();
        Ok((head.headers, body))
    }
}

fn framed(message: &impl Message) -> Result<Bytes, Failure> {
    let length = message.encoded_len();
    let stated = u32::try_from(length);
    let stated = stated.map_err(|_| Failure::Status("the request is past 4 GiB".into()))?;
    let mut bytes = Vec::with_capacity(PREFIX_BYTES + length);
    bytes.push(0);
    bytes.extend(stated.to_be_bytes());
    message.encode(&mut bytes).map_err(broken)?;
    Ok(bytes.into())
}

/// What has come of an answer, and has not been taken yet.
#[derive(Default)]
struct Messages(BytesMut);

impl Messages {
    /// The next message, once all of it has come.
    fn take(&mut self) -> Result<Option<Bytes>, Failure> {
        let length = match self.0.first_chunk::<PREFIX_BYTES>() {
            None => return Ok(None),
            Some([0, length @ ..]) => u32::from_be_bytes(*length) as usize,
            Some(_) => return Err(broken("the answer is compressed, which was not offered")),
        };
        if self.0.len() - PREFIX_BYTES < length {
            return Ok(None);
        }
        self.0.advance(PREFIX_BYTES);
        Ok(Some(self.0.split_to(length).freeze()))
    }
}

fn status(headers: &HeaderMap) -> Result<(), Failure> {
    let field = |name| headers.get(name).map(HeaderValue::as_bytes);
    match field("grpc-status") {
        Some(b"0") => Ok(()),
        Some(b"12") => Err(Failure::Unimplemented),
        Some(code) => Err(Failure::Status(match field("grpc-message") {
            Some(text) => percent_decode(text).decode_utf8_lossy().into_owned(),
            None => format!("status {}", String::from_utf8_lossy(code)),
        })),
        None => Err(broken("the answer has no status")),
    }
}

#[cfg(test)]
mod tests {
    use http::Response;

    use super::*;

    /// Calls a server that answers in these chunks, and ends with these trailers.
    async fn call(chunks: &[&[u8]], trailers: &[(&'static str, &str)]) -> Result<String, Failure> {
        let (near, far) = tokio::io::duplex(1024);
        let serve = async {
            let mut connection = h2::server::handshake(far).await.unwrap();
            let (_request, mut reply) = connection.accept().await.unwrap().unwrap();
            let mut body = reply.send_response(Response::new(()), false).unwrap();
            for chunk in chunks {
                body.send_data(Bytes::copy_from_slice(chunk), false)
                    .unwrap();
            }
            let mut fields = HeaderMap::new();
            for (name, value) in trailers {
                fields.insert(*name, value.parse().unwrap());
            }
            body.send_trailers(fields).unwrap();
            connection.accept().await;
        };
        let (client, driver) = Client::connect(near).await.unwrap();
        tokio::select! {
            answer = client.unary("/test/Call", &()) => answer,
            _ = async { tokio::join!(serve, driver) } => panic!("the connection has ended"),
        }
    }

    const OK: &[(&str, &str)] = &[("grpc-status", "0")];
    const HELLO: &[u8] = b"\0\0\0\0\x07\x0a\x05hello";

    #[tokio::test]
    async fn a_message_may_be_split_anywhere() {
        for at in 0..=HELLO.len() {
            let answer = call(&[&HELLO[..at], &HELLO[at..]], OK).await;
            assert_eq!(answer, Ok("hello".into()), "{at}");
        }
    }

    #[tokio::test]
    async fn only_a_whole_message_with_the_status_of_success_is_an_answer() {
        let cut = call(&[&HELLO[..8]], OK).await;
        assert_eq!(cut, Err(broken("the answer is cut short")));
        let empty = call(&[], OK).await;
        assert_eq!(empty, Err(broken("the answer holds no message")));
        let open = call(&[HELLO], &[("other", "0")]).await;
        assert_eq!(open, Err(broken("the answer has no status")));
        let unknown = call(&[], &[("grpc-status", "12")]).await;
        assert_eq!(unknown, Err(Failure::Unimplemented));
        let refusal = [("grpc-status", "2"), ("grpc-message", "100%25 %C3%A9")];
        let refused = call(&[HELLO], &refusal).await;
        assert_eq!(refused, Err(Failure::Status("100% é".into())));
    }
}
