//! Guessing what a misspelt name meant.

/// Longer names are not compared, since a comparison takes quadratic time.
const LONGEST_NAME: usize = 128;

/// The candidate closest to `name`, if it is close enough to be a slip of the keyboard.
pub fn suggest<S: AsRef<str>>(
    name: &str,
    candidates: impl IntoIterator<Item = S>,
) -> Option<String> {
    if name.len() > LONGEST_NAME {
        return None;
    }
    let allowed = if name.chars().count() <= 3 { 1 } else { 2 };
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(name.len()) <= 4 * allowed)
        .map(|candidate| (strsim::osa_distance(name, candidate.as_ref()), candidate))
        .filter(|(distance, _)| (1..=allowed).contains(distance))
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| candidate.as_ref().to_owned())
}
