//! The simulation, on as many seeds as a test can afford.

mod sabotage;
mod seeds;
