//! Makes the keys of blocks unknown until another object has its id.

use crate::dice::Dice;

/// A configuration has fewer blocks than this.
const MOST_BLOCKS: usize = 24;

/// For each block by its number, and for the module's call, a choice among the earlier blocks.
pub(super) struct Gates {
    of_blocks: Vec<Option<usize>>,
    of_call: Option<usize>,
}

impl Gates {
    /// Two configurations in five have none.
    pub(super) fn random(dice: &Dice) -> Self {
        let percent = dice.one_of([0, 0, 40, 70, 100]);
        let gate = || dice.chance(percent).then(|| dice.within(0..MOST_BLOCKS));
        Self {
            of_blocks: (0..MOST_BLOCKS).map(|_| gate()).collect(),
            of_call: gate(),
        }
    }

    pub(super) fn of_block<'a, T>(&self, number: usize, earlier: &'a [T]) -> Option<&'a T> {
        chosen(*self.of_blocks.get(number)?, earlier)
    }

    pub(super) fn of_call<'a, T>(&self, earlier: &'a [T]) -> Option<&'a T> {
        chosen(self.of_call, earlier)
    }

    /// Says whether there were any.
    pub(super) fn remove_all(&mut self) -> bool {
        let mut all = self.of_blocks.drain(..).chain([self.of_call.take()]);
        all.any(|it| it.is_some())
    }
}

fn chosen<T>(choice: Option<usize>, among: &[T]) -> Option<&T> {
    among.get(choice?.checked_rem(among.len())?)
}

/// An expression with the value `open`, which is unknown for as long as `id` is.
pub(super) fn behind(id: Option<&str>, open: &str, closed: &str) -> String {
    match id {
        Some(id) => format!("{id} == \"none\" ? {closed} : {open}"),
        None => open.to_owned(),
    }
}
