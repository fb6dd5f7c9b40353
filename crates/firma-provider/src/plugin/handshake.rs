//! The line with which a plugin says how to reach it: `1|5|unix|/path/to/socket|grpc|`.

use std::path::PathBuf;

use super::error::LaunchError;
use super::wire::Protocol;

/// Without these, a plugin takes itself to be run by hand, or falls back to an older protocol.
pub(crate) const ENVIRONMENT: [(&str, &str); 2] = [
    (
        "TF_PLUGIN_MAGIC_COOKIE",
        "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    ),
    ("PLUGIN_PROTOCOL_VERSIONS", "5,6"),
];

pub(crate) struct Handshake {
    pub(crate) protocol: Protocol,
    pub(crate) socket: PathBuf,
}

impl Handshake {
    pub(crate) fn parse(line: &str) -> Result<Self, LaunchError> {
        let line = line.trim();
        let garbled = || LaunchError::NotAPlugin(line.chars().take(100).collect());
        let fields: Vec<&str> = line.split('|').collect();
        let ["1", version, network, address, rest @ ..] = fields.as_slice() else {
            return Err(garbled());
        };
        let version = version.parse().map_err(|_| garbled())?;
        let protocol = Protocol::from_number(version).ok_or(LaunchError::Protocol(version))?;
        let unsupported = match rest {
            _ if *network != "unix" => format!("a {network:?} connection"),
            ["grpc"] | ["grpc", "", ..] => {
                return Ok(Self {
                    protocol,
                    socket: address.into(),
                });
            }
            ["grpc", ..] => "TLS".to_owned(),
            _ => "a transport other than gRPC".to_owned(),
        };
        Err(LaunchError::Transport(unsupported))
    }
}
