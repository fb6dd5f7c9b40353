//! Reading a backend's arguments, and making the names of objects from them.

use std::io;

pub(crate) use firma_cloud::arguments::{Arguments, either, wrong};

/// An object's name as the path of a URL, in which `.` and `..` would name another object.
pub(crate) fn url_path(name: &str) -> io::Result<String> {
    if name.split('/').any(|segment| matches!(segment, "." | "..")) {
        return Err(wrong(format!(
            "the key {name:?} must have no \".\" or \"..\" between slashes"
        )));
    }
    let segments: Vec<_> = name.split('/').map(firma_cloud::encode).collect();
    Ok(segments.join("/"))
}

/// Joins the parts of a name with slashes, and resolves `.` and `..`, as Terraform does.
pub(crate) fn clean_path(parts: &[&str]) -> String {
    let name = path_clean::clean(format!("./{}", parts.join("/")));
    match name.display().to_string() {
        nothing if nothing == "." => String::new(),
        name => name,
    }
}
