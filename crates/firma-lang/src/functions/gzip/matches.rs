//! Finds repeats by hash chains, taking a match only if the next position has no longer one.

const WINDOW: usize = 1 << 15;
const HASH_BITS: u32 = 17;
const SHORTEST: usize = 4;
const LONGEST: usize = 258;
/// A match of the shortest length does not pay for a distance beyond this.
const FARTHEST_FOR_SHORTEST: usize = 4096;
/// A match this long is taken without a look at the next position.
const LONG_ENOUGH_TO_TAKE: usize = 16;
/// A match this long ends the search at its position.
const LONG_ENOUGH_TO_STOP: usize = 128;
const MOST_CANDIDATES: usize = 128;

#[derive(Clone, Copy)]
pub(super) enum Token {
    Literal(u8),
    Repeat { length: usize, distance: usize },
}

impl Token {
    /// How many bytes of input the token stands for.
    pub(super) fn length(self) -> usize {
        match self {
            Self::Literal(_) => 1,
            Self::Repeat { length, .. } => length,
        }
    }
}

/// The tokens of an input, in order.
pub(super) struct Tokens<'a> {
    input: &'a [u8],
    /// Where the next token starts.
    position: usize,
    /// The best token at `position`, if the previous token looked ahead to it.
    upcoming: Option<Token>,
    window_start: usize,
    latest_with_hash: Vec<Option<usize>>,
    /// For each position in the window, the one before it with the same hash.
    earlier: Vec<Option<usize>>,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(input: &'a [u8]) -> Self {
        Self {
            input,
            position: 0,
            upcoming: None,
            window_start: 0,
            latest_with_hash: vec![None; 1 << HASH_BITS],
            earlier: vec![None; WINDOW],
        }
    }

    /// Go holds two windows of input at a time, and cannot use what it has dropped before this.
    pub(super) fn window_start(&self) -> usize {
        self.window_start
    }

    /// Puts a position at the head of its chain, and returns the previous head.
    fn remember(&mut self, position: usize) -> Option<usize> {
        let bytes = self.input.get(position..)?.first_chunk()?;
        let hash = u32::from_be_bytes(*bytes).wrapping_mul(0x1e35_a7bd) >> (32 - HASH_BITS);
        let previous = self.latest_with_hash[hash as usize].replace(position);
        self.earlier[position % WINDOW] = previous;
        previous
    }

    /// Moves to a position and returns the head of its chain.
    fn visit(&mut self, position: usize) -> Option<usize> {
        let held_end = self.window_start + 2 * WINDOW;
        if held_end < self.input.len() && position + SHORTEST + LONGEST > held_end {
            self.window_start += WINDOW;
        }
        self.remember(position)
    }

    /// The longest repeat at a position among the chain from `candidate`, or else its byte.
    fn best_token(&self, position: usize, mut candidate: Option<usize>) -> Option<Token> {
        let wanted = &self.input[position..self.input.len().min(position + LONGEST)];
        let mut best = Token::Literal(*wanted.first()?);
        let oldest = position.saturating_sub(WINDOW).max(self.window_start);
        for _ in 0..MOST_CANDIDATES {
            let Some(start) = candidate.filter(|start| *start >= oldest) else {
                break;
            };
            let pairs = wanted.iter().zip(&self.input[start..]);
            let (length, distance) = (pairs.take_while(|(a, b)| a == b).count(), position - start);
            let pays = length > SHORTEST || length == SHORTEST && distance <= FARTHEST_FOR_SHORTEST;
            if pays && length > best.length() {
                best = Token::Repeat { length, distance };
            }
            if best.length() >= wanted.len().min(LONG_ENOUGH_TO_STOP) || start == oldest {
                break;
            }
            candidate = self.earlier[start % WINDOW];
        }
        Some(best)
    }
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        let start = self.position;
        let mut token = self.upcoming.take().or_else(|| {
            let chain = self.visit(start);
            self.best_token(start, chain)
        })?;
        let chain = self.visit(start + 1);
        if token.length() < LONG_ENOUGH_TO_TAKE {
            let following = self.best_token(start + 1, chain);
            if token.length() == 1 || following.is_some_and(|next| next.length() > token.length()) {
                token = Token::Literal(self.input[start]);
                self.upcoming = following;
            }
        }
        self.position += token.length();
        for covered in start + 2..self.position {
            self.remember(covered);
        }
        Some(token)
    }
}
