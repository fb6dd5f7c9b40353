//! Reading a backend's arguments, and making the names of objects from them.

use std::io;

pub(crate) use firma_cloud::arguments::{Arguments, either, wrong};

/// Fails if one of these variables, which OpenTofu would heed, is set to anything but `usual`.
pub(crate) fn refuse(arguments: Arguments<'_>, variables: &[&str], usual: &str) -> io::Result<()> {
    let is_set = |name: &&&str| arguments.variable(name).is_some_and(|it| it != usual);
    match variables.iter().find(is_set) {
        Some(name) => Err(wrong(format!("firma does not support {name}"))),
        None => Ok(()),
    }
}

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
