//! `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`, read as Go's programs read them, so that firma and
//! its providers take the same way.

use std::net::IpAddr;

use firma_environment::Environment;
use ipnet::IpNet;
use url::{Host, Url};

use crate::{Error, Options};

#[derive(Default)]
pub(crate) struct Proxies {
    http: Option<String>,
    https: Option<String>,
    exceptions: String,
    only: Option<String>,
}

impl Proxies {
    pub(crate) fn new(options: &Options, environment: &Environment) -> Self {
        let setting = |given: &Option<String>, name: &str| {
            let variable = || {
                environment
                    .variable(name)
                    .or(environment.variable(&name.to_lowercase()))
            };
            let setting = given.as_deref().or_else(variable);
            setting.filter(|it| !it.is_empty()).map(String::from)
        };
        let exceptions = setting(&options.no_proxy, "NO_PROXY");
        Self {
            http: setting(&options.http_proxy, "HTTP_PROXY"),
            https: setting(&options.https_proxy, "HTTPS_PROXY"),
            exceptions: exceptions.unwrap_or_default().to_lowercase(),
            only: options.only_proxy.clone(),
        }
    }

    pub(crate) fn choose(&self, url: &Url) -> Result<Option<ureq::Proxy>, Error> {
        let (name, proxy) = match url.scheme() {
            _ if self.only.is_some() => ("the proxy's address", &self.only),
            "https" => ("HTTPS_PROXY", &self.https),
            _ => ("HTTP_PROXY", &self.http),
        };
        let proxy = proxy
            .as_deref()
            .filter(|_| self.only.is_some() || !self.bypasses(url));
        let invalid = |_| Error::permanent(format!("{name} is not the URL of a proxy"));
        // In Go a SOCKS proxy always looks the host up, which ureq spells with an `h`.
        let parse = |text: &str| ureq::Proxy::new(&text.replacen("socks5://", "socks5h://", 1));
        proxy.map(parse).transpose().map_err(invalid)
    }

    fn bypasses(&self, url: &Url) -> bool {
        let address = match url.host() {
            Some(Host::Ipv4(address)) => Some(IpAddr::from(address)),
            Some(Host::Ipv6(address)) => Some(IpAddr::from(address)),
            _ => None,
        };
        let mut entries = self.exceptions.split(',').map(str::trim);
        url.host_str() == Some("localhost")
            || address.is_some_and(|address| address.is_loopback())
            || entries.any(|entry| covers(entry, url, address))
    }
}

/// An entry is `*`, a network, or an address or a domain with an optional port.
fn covers(entry: &str, url: &Url, address: Option<IpAddr>) -> bool {
    if let Ok(network) = entry
        .parse()
        .or_else(|_| entry.parse::<IpAddr>().map(IpNet::from))
    {
        return address.is_some_and(|address| network.contains(&address));
    }
    let name = match entry.rsplit_once(':') {
        Some((name, port)) if port.parse().ok() == url.port_or_known_default() => name,
        Some(_) => return false,
        None => entry,
    };
    let host = url.host_str().unwrap_or_default();
    match name.strip_prefix("*.").or_else(|| name.strip_prefix('.')) {
        Some(parent) => host.ends_with(&format!(".{parent}")),
        None => entry == "*" || host == name || host.ends_with(&format!(".{name}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_names_domains_ports_and_networks() {
        let proxies = Proxies {
            http: None,
            https: Some("proxy.test:3128".into()),
            exceptions: "a.test, .b.test,c.test:8443,10.0.0.0/8,fd00::1,".into(),
            only: None,
        };
        let is_proxied = |url: &str| proxies.choose(&url.parse().unwrap()).unwrap().is_some();
        let direct = "a.test x.a.test x.b.test c.test:8443 10.1.2.3 [fd00::1] localhost 127.0.0.2";
        for host in direct.split(' ') {
            assert!(!is_proxied(&format!("https://{host}")), "{host}");
        }
        for host in ["xa.test", "b.test", "c.test", "11.0.0.1"] {
            assert!(is_proxied(&format!("https://{host}")), "{host}");
        }
        assert!(!is_proxied("http://d.test"));
    }
}
