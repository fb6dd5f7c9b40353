//! Paths as text. Nothing here looks at the disk, so `a/..` is `.` even if `a` is a link.

/// The shortest spelling of a path: no `.`, no doubled slash, and `..` only at the start.
pub(super) fn clean(path: &str) -> String {
    path_clean::clean(path).display().to_string()
}

/// The last part of a path.
pub(super) fn base(path: &str) -> &str {
    match path.rsplit('/').find(|part| !part.is_empty()) {
        Some(part) => part,
        None if path.is_empty() => ".",
        None => "/",
    }
}

/// What comes before the last slash.
pub(super) fn directory(path: &str) -> String {
    clean(path.rfind('/').map_or("", |slash| &path[..=slash]))
}

/// The way from the folder `from` to `to`. Both are clean and start at the same place.
pub(super) fn relative(from: &str, to: &str) -> String {
    let parts = |path| str::split(path, '/').filter(|part| !matches!(*part, "" | "."));
    let shared = parts(from)
        .zip(parts(to))
        .take_while(|(a, b)| a == b)
        .count();
    let up = parts(from).skip(shared).map(|_| "..");
    let way: Vec<&str> = up.chain(parts(to).skip(shared)).collect();
    clean(&way.join("/"))
}
