//! The public cloud, and the others.

use std::io;

use firma_http::{Client, Request};

use crate::answer::{call, field};
use crate::parse_url;

/// Where the services of one cloud are. No URL ends in a slash.
#[derive(Clone)]
pub struct Cloud {
    /// Gives out tokens.
    pub login: String,
    /// The resource manager, which is also the name of what its tokens are for.
    pub manager: String,
    /// The domain of storage accounts.
    pub storage_domain: String,
}

impl Cloud {
    /// The cloud with this name.
    pub fn named(name: &str) -> io::Result<Self> {
        let (login, manager, storage) = match name.trim().to_lowercase().as_str() {
            "public" | "global" | "canary" => ("microsoftonline.com", "azure.com", "windows.net"),
            "usgovernment" | "usgovernmentl4" | "usgovernmentl5" | "dod" => (
                "microsoftonline.us",
                "usgovcloudapi.net",
                "usgovcloudapi.net",
            ),
            "china" => ("chinacloudapi.cn", "chinacloudapi.cn", "chinacloudapi.cn"),
            _ => {
                let reason =
                    format!("the environment {name:?} is not public, usgovernment or china");
                return Err(io::Error::other(reason));
            }
        };
        Ok(Self {
            login: format!("https://login.{login}"),
            manager: format!("https://management.{manager}"),
            storage_domain: format!("core.{storage}"),
        })
    }

    /// The cloud that the resource manager at `host` describes.
    pub fn described_by(client: &Client, host: &str) -> io::Result<Self> {
        let url = format!("https://{host}/metadata/endpoints?api-version=2022-09-01");
        let request = Request::get(parse_url(&url, "metadata_host")?);
        let answer = call(client, &request)?;
        let text = |object, name| {
            field(object, name, "the cloud's description").map(|it| it.trim_end_matches('/').into())
        };
        Ok(Self {
            login: text(&answer["authentication"], "loginEndpoint")?,
            manager: text(&answer, "resourceManager").unwrap_or(format!("https://{host}")),
            storage_domain: text(&answer["suffixes"], "storage")?,
        })
    }
}
