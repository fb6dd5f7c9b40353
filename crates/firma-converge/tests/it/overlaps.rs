//! Reads `[[overlap]]` entries, and keeps the tables of `docs/ownership.md` true. `FIRMA_UPDATE_DOCS=1`
//! rewrites them.

use std::{env, fs};

use firma_converge::ownership::OverlapRecipe;
use firma_converge::recipe::{Basis, RecipeFile, Recipes};

use crate::coverage::project;

const PAGE: &str = "docs/ownership.md";
const TABLES: &str =
    "<!-- Generated from recipes/ by a test: FIRMA_UPDATE_DOCS=1 ./test rust -->\n";

fn code<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let mut names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    names.dedup();
    names.join(", ")
}

fn row(recipe: &OverlapRecipe) -> String {
    let (owners, collection) = (
        code(recipe.owner.types.iter()),
        code(recipe.collection.iter()),
    );
    let siblings = code(recipe.siblings.iter().flat_map(|it| &it.types));
    let class = format!("{:?}", recipe.class).to_lowercase();
    let outcome = if recipe.merges() { "merges" } else { "warns" };
    let source = recipe
        .scope
        .source
        .as_deref()
        .expect("each built-in entry has a source");
    let basis = if recipe.scope.basis == Basis::Mock {
        ", **mock**"
    } else {
        ""
    };
    format!(
        "| {owners} | {collection} | {siblings} | {class} | {outcome} | [source]({source}){basis} |\n"
    )
}

#[test]
fn the_page_lists_every_entry() {
    let recipes = Recipes::built_in().unwrap();
    let all: Vec<_> = recipes
        .files()
        .iter()
        .flat_map(|file| &file.overlaps)
        .collect();
    let merged = all.iter().filter(|it| it.merges()).count();
    let mut tables = format!("\nOf {} entries, {merged} merge.\n\n", all.len());
    tables += "| Owner | Collection | Siblings | Class | firma | Basis |\n";
    tables += "| --- | --- | --- | --- | --- | --- |\n";
    tables.extend(all.iter().map(|it| row(it)));

    let page = fs::read_to_string(project(PAGE)).unwrap();
    let (prose, listed) = page.split_once(TABLES).unwrap();
    if env::var_os("FIRMA_UPDATE_DOCS").is_some() {
        return fs::write(project(PAGE), format!("{prose}{TABLES}{tables}")).unwrap();
    }
    assert!(
        listed == tables,
        "{PAGE} is out of date: FIRMA_UPDATE_DOCS=1 ./test rust"
    );
}

#[test]
fn no_built_in_entry_hides_another() {
    let recipes = Recipes::built_in().unwrap();
    let all = recipes.files().iter().flat_map(|file| &file.overlaps);
    let mut names: Vec<_> = all.map(|it| &it.name).collect();
    names.sort();
    assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
}

#[test]
fn a_bad_entry_is_refused_with_its_line() {
    let cases = [
        "class = 'inline'\nkey = ['id']",
        "class = 'inline'\nkey = ['id']\ncollection = 'c'",
        "class = 'singleton'\nkey = ['id']\ncollection = 'c'",
        "class = 'singleton'\nkey = []",
        "class = 'singleton'\nkey = ['a b']",
        "class = 'additive'\nkey = ['id']\ncollection = 'a.b'\nmember = ['.']",
        "class = 'singleton'\nkey = ['id']\nsiblings = [{ types = ['b'], key = ['a', 'b'] }]",
        "class = 'singleton'\nkey = ['id']\nignore_case = 'names'",
        "class = 'singleton'\nkey = ['id']\nignore_case = 'keys'\nkeep_case = '^a'",
        "class = 'singleton'\nkey = ['id']\nmakes_members = true",
    ];
    let errors = cases.map(|case| {
        let text = format!(
            "format = 1\nproviders = ['*']\n[[overlap]]\ntypes = ['a']\nrewrite = ''\n{case}"
        );
        RecipeFile::parse("r.toml", &text).unwrap_err().to_string()
    });
    insta::assert_snapshot!(errors.join("\n"), @r#"
    r.toml:3: name the owner's `collection`
    r.toml:3: name the `siblings` that add to the collection
    r.toml:3: a singleton has no `collection` and no `member`
    r.toml:3: `key` needs at least one part
    r.toml:7: `a b` is not an attribute such as `name` or `spec.0.name`, nor `'text'`, `.` or `*`
    r.toml:3: a nested `collection` cannot be merged: leave out `member`
    r.toml:3: a sibling's `key` and `member` must have as many parts as the owner's
    r.toml:8: `ignore_case` is true, false, "keys" or "members"
    r.toml:3: `keep_case` needs an `ignore_case` that covers members
    r.toml:3: `makes_members` is for a roster
    "#);
}
