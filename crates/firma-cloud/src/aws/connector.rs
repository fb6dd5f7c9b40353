//! How AWS's libraries reach the network, and what their errors say.

use std::error::Error;
use std::{io, iter};

use aws_smithy_runtime_api::client::http::{
    HttpClient, HttpConnector, HttpConnectorFuture, HttpConnectorSettings, SharedHttpConnector,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::body::SdkBody;
use bytes::Bytes;

use crate::encode;
use crate::lent::LentClient;

#[derive(Clone, Debug)]
pub(super) struct Connector {
    pub(super) client: LentClient,
    /// Whether to go on with no token if EC2's metadata service gives none, as its version 1
    /// allows. That serves where the answer with the token has too many hops to go.
    pub(super) needs_no_token: bool,
}

impl Connector {
    pub(super) fn new(client: LentClient) -> Self {
        Self {
            client,
            needs_no_token: false,
        }
    }

    fn send(&self, request: HttpRequest) -> Result<HttpResponse, Box<dyn Error + Send + Sync>> {
        let whole = |body: SdkBody| Bytes::copy_from_slice(body.bytes().unwrap_or_default());
        let request = request.try_into_http1x()?.map(whole);
        let mut response = match self.client.send(&request) {
            // The library knows only version 2. It gets an empty token, which is never sent.
            Err(_) if self.needs_no_token && request.method() == "PUT" => http::Response::builder()
                .header("x-aws-ec2-metadata-token-ttl-seconds", "21600")
                .body(Bytes::new())?,
            outcome => outcome?,
        };
        // The library panics unless the list of an instance's roles fits in a path as it is.
        if request.uri().path().ends_with("/iam/security-credentials/") {
            let roles = String::from_utf8_lossy(response.body());
            let role = encode(roles.lines().next().unwrap_or_default());
            response = http::Response::new(role.into());
        }
        Ok(response.map(SdkBody::from).try_into()?)
    }
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let failed = |error| ConnectorError::other(error, None);
        HttpConnectorFuture::ready(self.send(request).map_err(failed))
    }
}

impl HttpClient for Connector {
    fn http_connector(
        &self,
        _: &HttpConnectorSettings,
        _: &RuntimeComponents,
    ) -> SharedHttpConnector {
        SharedHttpConnector::new(self.clone())
    }
}

/// The innermost cause, on one line. The errors around it say only that something has failed.
pub(super) fn cause(error: impl Error) -> io::Error {
    let causes = iter::successors(Some(&error as &dyn Error), |&it| it.source());
    let text = causes.last().unwrap_or(&error).to_string();
    io::Error::other(Vec::from_iter(text.split_whitespace()).join(" "))
}
