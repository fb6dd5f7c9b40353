//! A random configuration, and the edits that its user makes.

mod gates;
mod shares;
mod text;

use self::gates::Gates;
use self::shares::Shares;
use crate::cloud::Kind;
use crate::dice::Dice;

/// Words of errors, of which some blocks make their names and notes.
const HOSTILE: [&str; 14] = [
    "getting-started/404.html",
    "not found",
    "does not exist",
    "empty result",
    "couldn't find resource",
    "NoSuchEntity",
    "InvalidSubnetID.NotFound",
    "reading",
    "waiting",
    "failed",
    "in use",
    "already exists",
    "502 Bad Gateway",
    "connection reset by peer",
];

/// Blocks refer only to blocks before them, so there is never a cycle.
pub(crate) struct Blueprint {
    /// In order of their places.
    blocks: Vec<Block>,
    /// Removed blocks, which may come back.
    removed: Vec<Block>,
    /// The `count` of the module call, if it has one.
    module_count: Option<usize>,
    shares: Shares,
    gates: Gates,
}

#[derive(Clone)]
struct Block {
    /// Stays the same when the block is moved.
    number: usize,
    /// How often the block has been moved to a new label.
    moves: usize,
    kind: Kind,
    place: Location,
    repetition: Repetition,
    create_before_destroy: bool,
    /// A part of its name, so that raising it replaces the objects.
    generation: usize,
    /// Whether its instances all have the same name.
    has_twins: bool,
    /// Zero for none.
    note: usize,
    /// Where its words begin in [`HOSTILE`], if it uses them.
    hostile: Option<usize>,
    /// The version of its content, which only goes up.
    content: usize,
    /// The numbers of other blocks. One that is gone, or is not before this one, counts as none.
    parent: Option<usize>,
    link: Option<usize>,
}

/// In the module, or in the root on either side of the call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Location {
    Before,
    Module,
    After,
}

#[derive(Clone, Copy)]
enum Repetition {
    Once,
    Count(usize),
    ForEach(usize),
}

impl Repetition {
    fn random(dice: &Dice) -> Self {
        match dice.within(0..10) {
            0..7 => Self::Once,
            7..9 => Self::Count(dice.within(0..4)),
            _ => Self::ForEach(dice.within(1..3)),
        }
    }
}

impl Blueprint {
    pub(crate) fn random(dice: &Dice, round_dice: &Dice) -> Self {
        let mut blueprint = Self {
            blocks: Vec::new(),
            removed: Vec::new(),
            module_count: dice.one_of([None, Some(1), Some(2)]),
            shares: Shares::random(dice),
            gates: Gates::random(round_dice),
        };
        for _ in 0..dice.within(1..7) {
            blueprint.add(dice);
        }
        blueprint
    }

    pub(crate) fn edit(&mut self, dice: &Dice) {
        if dice.chance(70) {
            self.shares.edit(dice);
        }
        if self.blocks.is_empty() {
            return self.add(dice);
        }
        let at = dice.within(0..self.blocks.len());
        let earlier = dice.pick(&self.blocks[..at]).map(|it| it.number);
        let block = &mut self.blocks[at];
        block.content += usize::from(dice.chance(50));
        match dice.within(0..16) {
            0..3 => block.note = dice.within(0..3),
            3..5 => block.generation = dice.within(0..3),
            5 => block.parent = earlier.filter(|_| dice.chance(70)),
            6..8 => block.link = earlier.filter(|_| dice.chance(70)),
            8 => block.repetition = Repetition::random(dice),
            9 => block.create_before_destroy ^= true,
            10 => block.moves += 1,
            11 => self.removed.push(self.blocks.remove(at)),
            12 => match self.removed.pop() {
                Some(block) => self.insert(block),
                None => self.add(dice),
            },
            13 => self.add(dice),
            14 => self.put_last(at, dice),
            _ => self.module_count = self.module_count.map(|_| dice.within(0..3)),
        }
    }

    /// Writes every key out, and says whether any was unknown.
    pub(crate) fn write_keys_out(&mut self) -> bool {
        self.gates.remove_all()
    }

    /// Gives new names to the objects of the block with this label.
    pub(crate) fn rename(&mut self, label: &str, dice: &Dice) {
        for block in self.blocks.iter_mut().filter(|it| it.label() == label) {
            block.generation += dice.within(3..1000);
        }
    }

    fn add(&mut self, dice: &Dice) {
        // Blocks of one kind can be taken for each other.
        let like = dice.pick(&self.blocks).filter(|_| dice.chance(25));
        let kind = like.map_or(dice.one_of(Kind::ALL), |it| it.kind);
        let other = |percent| dice.pick(&self.blocks).filter(|_| dice.chance(percent));
        let (parent, link) = (other(50), other(35));
        let place = dice.one_of([Location::Before, Location::Before, Location::Module]);
        let places = parent.iter().chain(&link).map(|it| it.place);
        let place = match places.fold(place, Location::max) {
            Location::Module if dice.chance(35) => Location::After,
            place => place,
        };
        self.insert(Block {
            number: self.blocks.len() + self.removed.len(),
            moves: 0,
            kind,
            place,
            repetition: Repetition::random(dice),
            create_before_destroy: dice.chance(20),
            generation: 0,
            has_twins: kind.allows_twins() && dice.chance(30),
            note: dice.within(0..3),
            hostile: dice.chance(40).then(|| dice.within(0..HOSTILE.len())),
            content: 0,
            parent: parent.map(|it| it.number),
            link: link.map(|it| it.number),
        });
    }

    fn insert(&mut self, block: Block) {
        let at = self.blocks.partition_point(|it| it.place <= block.place);
        self.blocks.insert(at, block);
    }

    /// Lets a block use one that may have used it until now.
    fn put_last(&mut self, at: usize, dice: &Dice) {
        let mut block = self.blocks.remove(at);
        block.link = dice.pick(&self.blocks).map(|it| it.number);
        self.insert(block);
    }
}

impl Block {
    fn label(&self) -> String {
        self.label_after(self.moves)
    }

    fn label_after(&self, moves: usize) -> String {
        match moves {
            0 => format!("b{}", self.number),
            _ => format!("b{}_{moves}", self.number),
        }
    }
}
