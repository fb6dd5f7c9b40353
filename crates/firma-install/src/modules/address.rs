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
    let (place, query) = source.split_once('?').unwrap_or((source, ""));
    let mut shown = place.to_owned();
    if let Some((scheme, rest)) = place.split_once("://") {
        let authority = rest.split('/').next().unwrap_or_default();
        // Over HTTP a user's name alone is often a token.
        if let Some((user, _)) = authority.rsplit_once('@')
            && (user.contains(':') || !scheme.ends_with("ssh"))
        {
            shown = format!("{scheme}://redacted{}", &rest[user.len()..]);
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_left_out() {
        for (source, shown) in [
            (
                "git::https://me:pw@h/r.git?ref=v1",
                "git::https://redacted@h/r.git?ref=v1",
            ),
            (
                "git::https://token@h/r@x.git",
                "git::https://redacted@h/r@x.git",
            ),
            (
                "git::ssh://git@h/r?sshkey=AAA",
                "git::ssh://git@h/r?sshkey=redacted",
            ),
            (
                "https://h/a.zip?s3cret&sig=x",
                "https://h/a.zip?redacted&sig=redacted",
            ),
        ] {
            assert_eq!(redact_source(source), shown);
        }
    }
}
