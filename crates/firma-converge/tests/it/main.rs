//! Tests of recipes, and of settling against a scripted provider on a paused clock.

mod cloud_errors;
mod recipes;
mod schemas;
