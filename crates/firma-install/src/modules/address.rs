//! The parts of a package's URL: `[KIND::]PLACE[?QUERY]`.

use firma_http::Url;
use firma_http::url::form_urlencoded;

/// The parameters whose values are shown. Any other may be a key or a signature.
const PUBLIC_PARAMETERS: [&str; 6] = ["ref", "depth", "archive", "version", "region", "checksum"];

pub(super) struct Address<'a> {
    /// What comes before `::`, or else the scheme.
    pub(super) kind: &'a str,
    pub(super) place: &'a str,
    /// Each `name=value` as it was written, since a signed URL must not change.
    query: Vec<&'a str>,
}

impl<'a> Address<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let (place, query) = text.split_once('?').unwrap_or((text, ""));
        let (kind, rest) = place.split_once(':').unwrap_or_default();
        Self {
            kind,
            place: rest.strip_prefix(':').unwrap_or(place),
            query: query.split('&').filter(|pair| !pair.is_empty()).collect(),
        }
    }

    /// Takes a parameter that is meant for firma out of the query.
    pub(super) fn take(&mut self, name: &str) -> Option<String> {
        let is_it = |pair: &mut &str| pair.split('=').next() == Some(name);
        let taken: Vec<&str> = self.query.extract_if(.., is_it).collect();
        let (_, value) = form_urlencoded::parse(taken.first()?.as_bytes()).next()?;
        Some(value.into_owned()).filter(|value| !value.is_empty())
    }

    /// The place, and what is left of the query.
    pub(super) fn text(&self) -> String {
        match self.query[..] {
            [] => self.place.to_owned(),
            _ => format!("{}?{}", self.place, self.query.join("&")),
        }
    }

    pub(super) fn url(&self) -> Result<Url, String> {
        Url::parse(&self.text()).map_err(|error| format!("its URL is not valid: {error}"))
    }
}

/// A module's source without its password, or any parameter that may be secret.
pub fn redact_source(source: &str) -> String {
    let source = without_login(source);
    let (place, query) = source.split_once('?').unwrap_or((&source, ""));
    let mut shown = place.to_owned();
    for (index, pair) in query.split('&').filter(|it| !it.is_empty()).enumerate() {
        shown.push(if index == 0 { '?' } else { '&' });
        shown += &match pair.split_once('=') {
            Some((name, _)) if PUBLIC_PARAMETERS.contains(&name) => pair.to_owned(),
            Some((name, _)) => format!("{name}=redacted"),
            None => "redacted".to_owned(),
        };
    }
    shown
}

fn without_login(source: &str) -> String {
    let Some((scheme, rest)) = source.split_once("://").filter(|it| !it.0.contains('?')) else {
        return source.to_owned();
    };
    let end_from = |at: usize| rest[at..].find(['/', '?']).map_or(rest.len(), |it| at + it);
    let mut authority = &rest[..end_from(0)];
    // A password with a `/` or a `?` that was not escaped stands where a port would.
    let is_no_port = |text: &str| text.parse::<u16>().is_err() && !text.ends_with(']');
    if authority
        .rsplit_once(':')
        .is_some_and(|it| is_no_port(it.1))
    {
        authority = &rest[..end_from(rest.find('@').unwrap_or(0))];
    }
    match authority.rsplit_once('@') {
        // Over HTTP a user's name alone is often a token.
        Some((user, _)) if user.contains(':') || !scheme.ends_with("ssh") => {
            format!("{scheme}://redacted{}", &rest[user.len()..])
        }
        _ => source.to_owned(),
    }
}
