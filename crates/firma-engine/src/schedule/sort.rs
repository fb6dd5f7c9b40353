//! Sorts a directed graph, or finds the cycle that prevents it.

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    OnPath,
    Done,
}

/// Lists the vertices `0..count` so that each comes after all that it leads to.
///
/// The error is a cycle: each of its vertices leads to the next, and the last to the first.
/// Chains can be as long as the graph, so the search keeps its own stack.
pub(crate) fn sort<I>(count: usize, leads_to: impl Fn(usize) -> I) -> Result<Vec<usize>, Vec<usize>>
where
    I: Iterator<Item = usize>,
{
    let mut visits = vec![Visit::New; count];
    let mut sorted = Vec::with_capacity(count);
    let mut path = Vec::new();
    for start in 0..count {
        if visits[start] == Visit::New {
            visits[start] = Visit::OnPath;
            path.push((start, leads_to(start)));
        }
        while let Some((vertex, rest)) = path.last_mut() {
            match rest.next().map(|next| (next, visits[next])) {
                Some((next, Visit::New)) => {
                    visits[next] = Visit::OnPath;
                    path.push((next, leads_to(next)));
                }
                Some((next, Visit::OnPath)) => {
                    let vertices = path.iter().map(|(vertex, _)| *vertex);
                    return Err(vertices.skip_while(|vertex| *vertex != next).collect());
                }
                Some((_, Visit::Done)) => {}
                None => {
                    visits[*vertex] = Visit::Done;
                    sorted.push(*vertex);
                    path.pop();
                }
            }
        }
    }
    Ok(sorted)
}

#[cfg(test)]
mod tests {
    use super::sort;

    #[test]
    fn a_cycle_is_reported_without_the_path_that_led_to_it() {
        let edges = [vec![1], vec![2], vec![3], vec![1]];
        assert_eq!(sort(4, |v| edges[v].iter().copied()), Err(vec![1, 2, 3]));
    }

    #[test]
    fn a_long_chain_needs_no_deep_stack() {
        let count = 200_000;
        let sorted = sort(count, |v| (v + 1..count).take(1)).unwrap();
        assert!(sorted.into_iter().eq((0..count).rev()));
    }
}
