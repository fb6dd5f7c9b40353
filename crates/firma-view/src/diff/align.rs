//! Deciding which elements of two sequences to compare. Nothing here takes more than n log n time.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use firma_value::Value;

/// Positions before and after. One with no partner was removed or added.
pub(super) type Alignment = Vec<(Option<usize>, Option<usize>)>;

pub(super) type Align = fn(&[Value], &[Value]) -> Alignment;

/// Up to this product of lengths, the common subsequence is the longest one.
const EXACT_CELLS: usize = 1 << 20;

pub(super) fn by_position(before: &[Value], after: &[Value]) -> Alignment {
    let within = |index, side: &[Value]| (index < side.len()).then_some(index);
    (0..before.len().max(after.len()))
        .map(|index| (within(index, before), within(index, after)))
        .collect()
}

/// For sets: the old elements, kept or removed, and then the new ones.
pub(super) fn by_equality(before: &[Value], after: &[Value]) -> Alignment {
    let positions: HashMap<_, _> = after.iter().zip(0..).collect();
    let old = before.iter().enumerate();
    let mut alignment: Alignment = old
        .map(|(at, value)| (Some(at), positions.get(value).copied()))
        .collect();
    let kept: HashSet<_> = alignment.iter().filter_map(|(_, new)| *new).collect();
    alignment.extend(
        (0..after.len())
            .filter(|at| !kept.contains(at))
            .map(|at| (None, Some(at))),
    );
    alignment
}

/// For lists: by position if elements were only edited, otherwise around those that stayed.
pub(super) fn as_list(before: &[Value], after: &[Value]) -> Alignment {
    if before.is_empty() || after.is_empty() || before == after {
        return by_position(before, after);
    }
    let [old, new] = number([before, after].map(|side| side.iter().map(Value::unmarked)));
    let present: HashSet<_> = new.iter().collect();
    if old.len() == new.len() && !old.iter().all(|id| present.contains(id)) {
        return by_position(before, after);
    }
    around_common(&old, &new, |old, new| {
        before[old].entries().is_some() && after[new].entries().is_some()
    })
}

pub(super) fn lines(before: &[&str], after: &[&str]) -> Alignment {
    let [old, new] = number([before.iter(), after.iter()]);
    around_common(&old, &new, |_, _| false)
}

/// Gives equal items the same number, so that each is hashed once and never compared again.
fn number<T: Hash + Eq>(sides: [impl Iterator<Item = T>; 2]) -> [Vec<usize>; 2] {
    let mut ids = HashMap::new();
    sides.map(|side| {
        let id_of = |item| {
            let next = ids.len();
            *ids.entry(item).or_insert(next)
        };
        side.map(id_of).collect()
    })
}

/// Pairs up a common subsequence. In the gaps, pairs up what is `comparable`.
fn around_common(
    old: &[usize],
    new: &[usize],
    comparable: impl Fn(usize, usize) -> bool,
) -> Alignment {
    let mut alignment = Alignment::new();
    let (mut x, mut y) = (0, 0);
    for anchor in common(old, new).into_iter().map(Some).chain([None]) {
        let in_gap = |side: &[usize], at: usize| side.get(at).is_some_and(|id| Some(*id) != anchor);
        while in_gap(old, x) {
            let is_edit = in_gap(new, y) && comparable(x, y);
            alignment.push((Some(x), is_edit.then_some(y)));
            (x, y) = (x + 1, y + usize::from(is_edit));
        }
        while in_gap(new, y) {
            alignment.push((None, Some(y)));
            y += 1;
        }
        alignment.extend(anchor.map(|_| (Some(x), Some(y))));
        (x, y) = (x + 1, y + 1);
    }
    alignment
}

fn common(old: &[usize], new: &[usize]) -> Vec<usize> {
    let same = |(a, b): &(&usize, &usize)| a == b;
    let head = old.iter().zip(new).take_while(same).count();
    let (old_rest, new_rest) = (&old[head..], &new[head..]);
    let tail = old_rest
        .iter()
        .rev()
        .zip(new_rest.iter().rev())
        .take_while(same)
        .count();
    let (old_middle, new_middle) = (
        &old_rest[..old_rest.len() - tail],
        &new_rest[..new_rest.len() - tail],
    );
    let middle = if old_middle.len().saturating_mul(new_middle.len()) <= EXACT_CELLS {
        longest_common(old_middle, new_middle)
    } else {
        long_common(old_middle, new_middle)
    };
    [&old[..head], &middle, &old[old.len() - tail..]].concat()
}

fn longest_common(old: &[usize], new: &[usize]) -> Vec<usize> {
    let mut lengths = vec![vec![0_u32; new.len() + 1]; old.len() + 1];
    for (x, a) in old.iter().enumerate() {
        for (y, b) in new.iter().enumerate() {
            lengths[x + 1][y + 1] = if a == b {
                lengths[x][y] + 1
            } else {
                lengths[x][y + 1].max(lengths[x + 1][y])
            };
        }
    }
    let (mut x, mut y, mut common) = (old.len(), new.len(), Vec::new());
    while x > 0 && y > 0 {
        if old[x - 1] == new[y - 1] {
            common.push(old[x - 1]);
            (x, y) = (x - 1, y - 1);
        } else if lengths[x - 1][y] > lengths[x][y - 1] {
            x -= 1;
        } else {
            y -= 1;
        }
    }
    common.reverse();
    common
}

/// Matches the nth occurrence of an item with its nth occurrence on the other side, and keeps the
/// longest run of matches that do not cross. That is the longest of all if no item repeats.
fn long_common(old: &[usize], new: &[usize]) -> Vec<usize> {
    let mut places: HashMap<usize, VecDeque<usize>> = HashMap::new();
    for (at, id) in new.iter().enumerate() {
        places.entry(*id).or_default().push_back(at);
    }
    // The lowest place at which a run of each length ends, and the place before each in its run.
    let (mut ends, mut previous) = (Vec::new(), vec![None; new.len()]);
    for place in old.iter().filter_map(|id| places.get_mut(id)?.pop_front()) {
        let length = ends.partition_point(|end| *end < place);
        previous[place] = ends[..length].last().copied();
        match ends.get_mut(length) {
            Some(end) => *end = place,
            None => ends.push(place),
        }
    }
    let run = std::iter::successors(ends.last().copied(), |place| previous[*place]);
    let mut common: Vec<_> = run.map(|place| new[place]).collect();
    common.reverse();
    common
}
