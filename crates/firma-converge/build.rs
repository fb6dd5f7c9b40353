//! Lists `recipes/*.toml` and `recipes/facts/*.toml` for embedding, so that adding a file needs no code.
#![allow(
    clippy::disallowed_methods,
    reason = "a program has its own environment"
)]

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../../recipes");
    list("recipes", "recipes.rs")?;
    list("recipes/facts", "facts.rs")
}

fn list(place: &str, output: &str) -> io::Result<()> {
    // Relative paths keep the output valid when the tree moves.
    let folder = Path::new("../..").join(place);
    let mut names = Vec::new();
    for entry in fs::read_dir(&folder)? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| name.ends_with(".toml"));
    names.sort();

    let mut list = String::from("&[\n");
    for name in names {
        let text = fs::read_to_string(folder.join(&name))?;
        list += &format!("({:?}, {text:?}),\n", format!("{place}/{name}"));
    }
    list += "]\n";
    let out = env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("OUT_DIR is not set"))?;
    fs::write(PathBuf::from(out).join(output), list)
}
