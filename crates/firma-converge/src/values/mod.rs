//! Reading and comparing values and texts. Nothing here knows of a provider or a recipe.

pub(crate) mod id;
pub(crate) mod likeness;
pub(crate) mod parts;
pub(crate) mod spelling;
mod units;
pub(crate) mod words;
