//! Checks `[[overlap]]` entries against schemas. `schemas.rs` runs it on the built-in ones.

use std::collections::{BTreeMap, BTreeSet};

use firma_config::address::Mode;
use firma_converge::ownership::{Field, OverlapRecipe, Side, Source};
use firma_converge::recipe::RecipeFile;
use firma_value::Type;
use firma_value::schema::Block;

use crate::schemas::Build;

/// Attributes come and go, so each type and path must be in some release in the entry's range.
pub(crate) fn mistakes(file: &RecipeFile, builds: &[&Build]) -> Vec<(usize, String)> {
    let mut found = Vec::new();
    for recipe in &file.overlaps {
        let in_range = builds
            .iter()
            .filter(|it| recipe.applies_to(Some(&it.version)));
        let builds: Vec<_> = in_range.copied().collect();
        let owner = check_side(&recipe.owner, recipe.collection.as_deref(), &builds);
        let siblings = recipe
            .siblings
            .iter()
            .flat_map(|it| check_side(it, None, &builds));
        let families = builds
            .iter()
            .flat_map(|build| check_families(recipe, build));
        found.extend(
            owner
                .into_iter()
                .chain(siblings)
                .chain(families)
                .map(|it| (recipe.scope.line, it)),
        );
    }
    for (type_name, name) in &file.named_by {
        let mut blocks = builds
            .iter()
            .flat_map(|it| it.block(Mode::Managed, type_name));
        if !blocks.any(|block| block.attributes().contains_key(&**name)) {
            found.push((1, format!("no release has {type_name}.{name}")));
        }
    }
    found
}

fn blocks<'a>(side: &'a Side, build: &'a Build) -> impl Iterator<Item = (&'a str, &'a Block)> {
    let names = build
        .schema
        .type_names(Mode::Managed)
        .filter(|it| side.family(it).is_some());
    names.map(|name| (name, build.block(Mode::Managed, name).unwrap()))
}

fn paths(fields: &[Field]) -> impl Iterator<Item = Vec<String>> {
    fields
        .iter()
        .flat_map(Field::sources)
        .filter_map(|source| match source {
            Source::Path(path) => Some(path.clone()),
            _ => None,
        })
}

fn check_side(side: &Side, collection: Option<&str>, builds: &[&Build]) -> Vec<String> {
    let mut releases = BTreeMap::<_, Vec<_>>::new();
    for (name, block) in builds.iter().flat_map(|build| blocks(side, build)) {
        releases.entry(name).or_default().push(block.implied_type());
    }
    let missing = side
        .types
        .iter()
        .filter(|listed| match listed.contains('*') {
            true => releases.is_empty(),
            false => !releases.contains_key(listed.as_str()),
        });
    let mut found: Vec<_> = missing.map(|it| format!("no release has {it}")).collect();

    let start: Vec<_> = collection
        .iter()
        .flat_map(|it| it.split('.'))
        .map(String::from)
        .collect();
    let members = paths(&side.member).map(|path| [&start[..], &path].concat());
    let conditions = side.when.keys().map(|name| vec![name.clone()]);
    let single: Vec<_> = paths(&side.key).chain(members).chain(conditions).collect();
    for (name, types) in releases {
        let is_single = |ty: &Type| matches!(ty, Type::String | Type::Number | Type::Bool);
        let lacks = |path: &&Vec<String>| {
            !types
                .iter()
                .any(|ty| reach(ty, path).is_some_and(is_single))
        };
        found.extend(
            single
                .iter()
                .filter(lacks)
                .map(|path| format!("{name} has no text at {}", path.join("."))),
        );
        if !types.iter().any(|ty| reach(ty, &start).is_some()) {
            found.push(format!("{name} has no {}", start.join(".")));
        }
    }
    found
}

fn reach<'a>(ty: &'a Type, path: &[String]) -> Option<&'a Type> {
    match (ty, path.split_first()) {
        (Type::List(element) | Type::Set(element), _) => reach(element, path),
        (Type::Object(object), Some((name, rest))) => reach(object.get(name)?, rest),
        (_, step) => step.is_none().then_some(ty),
    }
}

/// Under a key with `*`, the types of one family must have the same other attributes.
fn check_families(recipe: &OverlapRecipe, build: &Build) -> Vec<String> {
    let mut shapes = BTreeMap::<_, BTreeSet<_>>::new();
    for side in [&recipe.owner].into_iter().chain(&recipe.siblings) {
        let has_rest = side
            .key
            .iter()
            .any(|it| it.sources().contains(&Source::Rest));
        for (name, block) in blocks(side, build).filter(|_| has_rest) {
            let strings = block
                .attributes()
                .iter()
                .filter(|(_, it)| it.ty == Type::String);
            let rest = strings
                .map(|(name, _)| name.to_string())
                .filter(|it| !recipe.except.contains(it));
            shapes
                .entry(side.family(name).unwrap())
                .or_default()
                .insert(rest.collect::<Vec<_>>());
        }
    }
    shapes.retain(|_, shapes| shapes.len() > 1 || shapes.contains(&Vec::new()));
    let describe = |(family, shapes)| format!("the family {family} has no one key: {shapes:?}");
    shapes.into_iter().map(describe).collect()
}

#[tokio::test]
async fn each_kind_of_mistake_is_found() {
    let text = r#"format = 1
        providers = ["hashicorp/random"]
        named_by = { random_pet = "name" }
        overlap = [
          { class = "singleton", types = ["random_pet"], key = ["prefix | 'a'"], rewrite = "" },
          { class = "singleton", types = ["random_pets"], key = ["keepers"], rewrite = "" },
          { class = "singleton", types = ["random_pet"], key = ["keepers"], rewrite = "" },
          { class = "additive", types = ["random_pet"], key = ["id"], collection = "a", rewrite = "" },
          { class = "singleton", types = ["random_pet", "random_uuid"], key = ["*"], rewrite = "" },
        ]"#;
    let file = RecipeFile::parse("random.toml", text).unwrap();
    let found = mistakes(&file, &[&Build::start("random", "3.9.0").await]);
    let lines: Vec<_> = found
        .iter()
        .map(|(line, it)| format!("{line}: {it}"))
        .collect();
    insta::assert_snapshot!(lines.join("\n"), @r#"
    6: no release has random_pets
    7: random_pet has no text at keepers
    8: random_pet has no a
    9: the family  has no one key: {["id", "prefix", "separator"], ["id", "result"]}
    1: no release has random_pet.name
    "#);
}
