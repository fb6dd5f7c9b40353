//! The patterns of `fileset`, matched one folder at a time so that only what can match is read.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// One part of a pattern, between slashes.
enum Part {
    Name(String),
    Wildcard(Regex),
    /// `**`: any number of folders.
    Descend,
}

/// Lists the regular files that a clean `pattern` matches from `base`, spelled as it spells them.
pub(super) fn find(base: &Path, pattern: &str) -> Result<BTreeSet<String>, String> {
    let parts = pattern.split('/').filter(|part| !part.is_empty());
    let mut parts = parts.map(parse).collect::<Result<Vec<_>, _>>()?;
    if matches!(parts.last(), Some(Part::Descend)) {
        parts.push(parse("*")?);
    }
    let start = if pattern.starts_with('/') { "/" } else { "" };
    let mut found = BTreeSet::from([PathBuf::from(start)]);
    for part in &parts {
        let mut next = BTreeSet::new();
        for path in found {
            match part {
                Part::Name(name) => next.extend([path.join(name)]),
                Part::Wildcard(wildcard) => {
                    let names = names_in(&base.join(&path));
                    next.extend(names.filter(|n| wildcard.is_match(n)).map(|n| path.join(n)));
                }
                Part::Descend => descend(base, path, &mut Vec::new(), &mut next),
            }
        }
        found = next;
    }
    let files = found.iter().filter(|path| base.join(path).is_file());
    Ok(files
        .map(|path| path.to_string_lossy().into_owned())
        .collect())
}

/// Adds `folder` and every folder below it. Links are followed, except back to one in `above`.
fn descend(base: &Path, folder: PathBuf, above: &mut Vec<PathBuf>, found: &mut BTreeSet<PathBuf>) {
    let real = match base.join(&folder).canonicalize() {
        Ok(real) if real.is_dir() && !above.contains(&real) => real,
        _ => return,
    };
    let names: Vec<String> = names_in(&real)
        .filter(|name| real.join(name).is_dir())
        .collect();
    above.push(real);
    for name in names {
        descend(base, folder.join(name), above, found);
    }
    above.pop();
    found.insert(folder);
}

/// As in Terraform, a folder that is missing or cannot be listed has no matches.
fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
}

fn parse(part: &str) -> Result<Part, String> {
    if part == "**" {
        return Ok(Part::Descend);
    }
    if !part.contains(['*', '?', '[', '{', '\\']) {
        return Ok(Part::Name(part.into()));
    }
    let mut expression = String::new();
    let mut characters = part.chars();
    let (mut in_class, mut open_braces) = (false, 0);
    while let Some(character) = characters.next() {
        let literal = |c: char| regex::escape(c.encode_utf8(&mut [0; 4]));
        expression.push_str(&match character {
            '\\' => literal(
                characters
                    .next()
                    .ok_or("the pattern ends with a backslash")?,
            ),
            '[' | ']' if in_class == (character == ']') => {
                in_class = !in_class;
                character.to_string()
            }
            '^' | '-' if in_class => character.to_string(),
            _ if in_class => literal(character),
            '*' => ".*".into(),
            '?' => ".".into(),
            '{' => {
                open_braces += 1;
                "(?:".into()
            }
            ',' if open_braces > 0 => "|".into(),
            '}' if open_braces > 0 => {
                open_braces -= 1;
                ")".into()
            }
            _ => literal(character),
        });
    }
    let wildcard = Regex::new(&format!("(?s)^{expression}$"));
    wildcard.map(Part::Wildcard).map_err(|_| {
        "the pattern has a bad range, or a bracket or brace that is not closed before the next slash"
            .into()
    })
}
