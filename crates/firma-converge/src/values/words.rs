//! Whole words in a text.

/// Whether `word` is in `text`, and not as part of a longer name.
pub(crate) fn mentions(text: &str, word: &str) -> bool {
    occurrences(text, word).next().is_some()
}

/// Where each such mention starts.
pub(crate) fn occurrences(text: &str, word: &str) -> impl Iterator<Item = usize> {
    let in_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    let starts = text.match_indices(word).map(|(start, _)| start);
    starts.filter(move |&start| {
        !text[..start].ends_with(in_name) && !text[start + word.len()..].starts_with(in_name)
    })
}

/// A text's letters and digits, in lower case.
pub(crate) fn plain(text: &str) -> String {
    (text.to_lowercase()).replace(|it: char| !it.is_alphanumeric(), "")
}
