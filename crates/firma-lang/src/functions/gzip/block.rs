//! The three kinds of deflate block: stored, with the fixed codes, and with codes of its own.

use super::huffman::Code;
use super::matches::Token;

const END_OF_BLOCK: usize = 256;
/// The order in which a block's header lists the code for code lengths.
const LENGTH_ORDER: [usize; 19] = [
    16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15,
];

/// A value, and how many bits it is written in.
type Bits = (usize, u32);

/// A symbol of some alphabet, with the plain bits that follow its code.
#[derive(Clone, Copy)]
struct Symbol {
    index: usize,
    extra: Bits,
}

impl Symbol {
    fn plain(index: usize) -> Self {
        Self {
            index,
            extra: (0, 0),
        }
    }

    /// Lengths and distances fall in ranges that double in size after every `2^step` symbols.
    fn ranged(first: usize, value: usize, step: u32) -> Self {
        let extra = (value | 1).ilog2().saturating_sub(step);
        Self {
            index: first + ((extra as usize) << step) + (value >> extra),
            extra: (value % (1 << extra), extra),
        }
    }

    /// A token's symbol for the literal or length, and for the distance if it has one.
    fn of(token: Token) -> (Self, Option<Self>) {
        match token {
            Token::Literal(byte) => (Self::plain(byte.into()), None),
            Token::Repeat { length, distance } => {
                let length = match length {
                    258 => Self::plain(285),
                    _ => Self::ranged(257, length - 3, 2),
                };
                (length, Some(Self::ranged(0, distance - 1, 1)))
            }
        }
    }
}

pub(super) struct BitWriter {
    bytes: Vec<u8>,
    pending: Bits,
}

impl BitWriter {
    pub(super) fn after(header: &[u8]) -> Self {
        Self {
            bytes: header.to_vec(),
            pending: (0, 0),
        }
    }

    /// The last block must have been a stored one, which ends on a whole byte.
    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Writes tokens as whichever kind of block Go estimates to be smallest.
    pub(super) fn smallest_block(&mut self, tokens: &[Token], plain: Option<&[u8]>) {
        let mut symbols: Vec<_> = tokens.iter().map(|token| Symbol::of(*token)).collect();
        symbols.push((Symbol::plain(END_OF_BLOCK), None));
        let (literals, literal_extra) = tally(symbols.iter().map(|pair| pair.0), 286);
        let (mut distances, distance_extra) = tally(symbols.iter().filter_map(|pair| pair.1), 30);
        if distances.iter().all(|count| *count == 0) {
            // A header cannot describe an empty code.
            distances[0] = 1;
        }

        let own = (
            Code::for_counts(&literals, 15),
            Code::for_counts(&distances, 15),
        );
        let choices = [
            (vec![(0b010, 3)], fixed_codes()),
            (describe(&own.0, &own.1), own),
        ];
        let sizes = choices.each_ref().map(|(header, codes)| {
            let header: usize = header.iter().map(|bits| bits.1 as usize).sum();
            let coded = codes.0.cost(&literals) + codes.1.cost(&distances);
            header + coded + literal_extra + distance_extra
        });
        let best = usize::from(sizes[1] < sizes[0]);
        let storable = plain.filter(|plain| plain.len() <= u16::MAX.into());
        if let Some(plain) = storable.filter(|plain| (plain.len() + 5) * 8 < sizes[best]) {
            return self.stored_block(plain, false);
        }

        let (header, codes) = &choices[best];
        header.iter().for_each(|bits| self.write(*bits));
        for (first, distance) in symbols {
            self.write(codes.0.of(first.index));
            self.write(first.extra);
            if let Some(distance) = distance {
                self.write(codes.1.of(distance.index));
                self.write(distance.extra);
            }
        }
    }

    pub(super) fn stored_block(&mut self, bytes: &[u8], last: bool) {
        self.write((last.into(), 3));
        self.write((0, (8 - self.pending.1) % 8));
        self.write((bytes.len(), 16));
        self.write((bytes.len() ^ 0xffff, 16));
        self.bytes.extend(bytes);
    }

    fn write(&mut self, (value, count): Bits) {
        let (mut bits, mut held) = self.pending;
        bits |= value << held;
        held += count;
        while held >= 8 {
            self.bytes.push(bits as u8);
            bits >>= 8;
            held -= 8;
        }
        self.pending = (bits, held);
    }
}

/// How often each symbol occurs, and how many extra bits they have together.
fn tally(symbols: impl Iterator<Item = Symbol>, alphabet: usize) -> (Vec<usize>, usize) {
    let (mut counts, mut extra) = (vec![0; alphabet], 0);
    for symbol in symbols {
        counts[symbol.index] += 1;
        extra += symbol.extra.1 as usize;
    }
    (counts, extra)
}

fn fixed_codes() -> (Code, Code) {
    let literals = (0..288).map(|symbol| match symbol {
        144..256 => 9,
        256..280 => 7,
        _ => 8,
    });
    (
        Code::with_lengths(literals.collect()),
        Code::with_lengths(vec![5; 30]),
    )
}

/// The header of a block with codes of its own.
fn describe(literals: &Code, distances: &Code) -> Vec<Bits> {
    let (literals, distances) = (literals.used_lengths(), distances.used_lengths());
    let runs = run_lengths(&[literals, distances].concat());
    let code = Code::for_counts(&tally(runs.iter().copied(), 19).0, 7);
    let ordered = LENGTH_ORDER.map(|symbol| usize::from(code.lengths[symbol]));
    let listed = ordered
        .iter()
        .rposition(|length| *length > 0)
        .unwrap_or(0)
        .max(3)
        + 1;
    let mut header = vec![
        (0b100, 3),
        (literals.len() - 257, 5),
        (distances.len() - 1, 5),
        (listed - 4, 4),
    ];
    header.extend(ordered[..listed].iter().map(|length| (*length, 3)));
    header.extend(runs.iter().flat_map(|run| [code.of(run.index), run.extra]));
    header
}

/// Spells code lengths with the symbols for "the same again" (16) and for zeros (17 and 18).
fn run_lengths(lengths: &[u8]) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    for run in lengths.chunk_by(|a, b| a == b) {
        let mut left = run.len();
        while left > 0 {
            let (index, least, most, bits) = match (run[0], left) {
                (0, 11..) => (18, 11, 138, 7),
                (0, 3..) => (17, 3, 10, 3),
                (_, 3..) if left < run.len() => (16, 3, 6, 2),
                (length, _) => (length.into(), 1, 1, 0),
            };
            let count = left.min(most);
            symbols.push(Symbol {
                index,
                extra: (count - least, bits),
            });
            left -= count;
        }
    }
    symbols
}
