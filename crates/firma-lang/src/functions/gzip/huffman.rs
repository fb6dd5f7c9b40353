//! Prefix codes of limited length.

/// The bits of each symbol of an alphabet.
pub(super) struct Code {
    pub(super) lengths: Vec<u8>,
    /// Reversed, because deflate packs codes from their highest bit and all else from the lowest.
    bits: Vec<u16>,
}

impl Code {
    /// The canonical code with these lengths, where zero means that a symbol is not used.
    pub(super) fn with_lengths(lengths: Vec<u8>) -> Self {
        let mut bits = vec![0; lengths.len()];
        let mut next: u32 = 0;
        for length in 1..16 {
            next <<= 1;
            for symbol in (0..lengths.len()).filter(|symbol| lengths[*symbol] == length) {
                bits[symbol] = (next as u16).reverse_bits() >> (16 - length);
                next += 1;
            }
        }
        Self { lengths, bits }
    }

    /// The shortest code for symbols with these counts, by the package-merge algorithm.
    ///
    /// Several codes are equally short. Go's gives the longer code to the lower of two equally
    /// frequent symbols, and takes a package before a symbol of the same weight.
    pub(super) fn for_counts(counts: &[usize], longest: usize) -> Self {
        let mut used: Vec<usize> = (0..counts.len()).filter(|s| counts[*s] > 0).collect();
        used.sort_by_key(|symbol| counts[*symbol]);

        // An item is a weight, and whether it is a symbol and not a package.
        let mut levels: Vec<Vec<(usize, bool)>> = Vec::new();
        for _ in 0..longest {
            let below = levels.last().map_or(&[][..], Vec::as_slice);
            let packages = below
                .chunks_exact(2)
                .map(|pair| (pair[0].0 + pair[1].0, false));
            let symbols = used.iter().map(|symbol| (counts[*symbol], true));
            let mut level: Vec<_> = packages.chain(symbols).collect();
            level.sort();
            levels.push(level);
        }

        let mut lengths = vec![0; counts.len()];
        let mut taken = (2 * used.len()).saturating_sub(2).max(used.len());
        for level in levels.iter().rev() {
            let symbols = level[..taken].iter().filter(|item| item.1).count();
            for symbol in &used[..symbols] {
                lengths[*symbol] += 1;
            }
            taken = 2 * (taken - symbols);
        }
        Self::with_lengths(lengths)
    }

    /// A symbol's bits, and how many they are.
    pub(super) fn of(&self, symbol: usize) -> (usize, u32) {
        (self.bits[symbol].into(), self.lengths[symbol].into())
    }

    /// The lengths up to the last symbol in use.
    pub(super) fn used_lengths(&self) -> &[u8] {
        let last = self.lengths.iter().rposition(|length| *length > 0);
        &self.lengths[..last.map_or(0, |last| last + 1)]
    }

    /// How many bits symbols with these counts take.
    pub(super) fn cost(&self, counts: &[usize]) -> usize {
        let pairs = counts.iter().zip(&self.lengths);
        pairs
            .map(|(count, length)| count * usize::from(*length))
            .sum()
    }
}
