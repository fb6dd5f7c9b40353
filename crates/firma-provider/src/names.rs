//! Telling by its name what a variable or an argument holds.

/// The names of credentials, which are often new in each run.
pub(crate) const CREDENTIALS: &str =
    "*TOKEN *SECRET *PASSWORD *PASSWD *PASSPHRASE *_PASS *_KEY *APIKEY *_KEY_ID *_CREDENTIALS";

/// A name may sound like a credential's and still switch a feature.
pub(crate) fn is_switch(value: &[u8]) -> bool {
    is_among(
        "true false t f 1 0 yes no on off",
        &value.to_ascii_lowercase(),
    )
}

/// Whether `text` is one of `patterns`, in which `*` stands for any start or end.
pub(crate) fn is_among(patterns: &str, text: &[u8]) -> bool {
    let mut patterns = patterns.split_whitespace().map(str::as_bytes);
    patterns.any(|pattern| match pattern {
        [b'*', end @ ..] => text.ends_with(end),
        [start @ .., b'*'] => text.starts_with(start),
        whole => text == whole,
    })
}
