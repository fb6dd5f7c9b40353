//! What an error says is missing or invalid: the subject of that sentence.
//!
//! An error names many things that are not to blame, as in "image 'a' not found in registry 'b'".

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex::{Match, Regex};

use crate::recipe::innermost;
use crate::values::words::occurrences;

/// Words that tell nothing about the kind of thing that is meant.
const FILLER: &str = "a an are arn be been can can't cannot could couldn't did do does doesn't \
    don't empty entity error exist exists failed find found given has id identifier ids invalid is \
    item locate longer more name named no nonexistent not object one or parameter provided \
    requested resource resources result retries s specified such that the this to unable valid \
    value was we were with you your";
/// Words after which a sentence speaks of something other than its subject.
const PREPOSITIONS: &str = "at by for from in of on under when while within";
/// The first of the characters for private use, each of which stands for one known string.
const FIRST_STAND_IN: u32 = 0xF0000;

static GRAMMAR: LazyLock<Option<Grammar>> = LazyLock::new(|| Grammar::new().ok());

/// Each is matched against text in lower case.
struct Grammar {
    /// An error that is about something else, whatever it goes on to say.
    other_matter: Regex,
    /// The group `verb` comes before its subject, and `status` only spells out a number.
    missing: Regex,
    invalid: Regex,
    code: Regex,
    /// The parts of a code that are no nouns.
    code_filler: Regex,
    clause_start: Regex,
    clause_end: Regex,
    /// A provider's account of a read.
    reading: Regex,
    /// The group `quote` is the mark before it.
    token: Regex,
}

impl Grammar {
    fn new() -> Result<Self, regex::Error> {
        Ok(Self {
            other_matter: Regex::new(
                r"(?x) denied | forbidden | unauthori[sz]ed | not\ authori[sz]ed | already\ ?exist
                | validation\ errors?\ detected | no\ such\ (host|file)
                | (status|code|error)\W{1,3}(40[13]|429|5\d\d)\b",
            )?,
            missing: Regex::new(
                r"(?x) (?<status>\b404\ not\ found) | not\ (be\ )?found | (not|n't|no\ longer)\ exist
                | \bno\ such\ | \bnonexistent\ | \bno\ [a-z0-9\ ]{1,40}\ found | empty\ result
                | (?<verb>(not|n't|unable\ to|failed\ to)\ (find|locate)\b)",
            )?,
            invalid: Regex::new(r"\binvalid [a-z]|\b(is|are) (invalid|not valid)|not a valid")?,
            code: Regex::new(
                r"(?x) [a-z0-9.]*(notfound|nosuch|nonexistent|doesnotexist)[a-z0-9.]*
                | (status|code|error)\W{1,3}404\b",
            )?,
            code_filler: Regex::new(
                r"(?x) notfound | nosuch | nonexistent | doesnotexist | exception | fault | invalid
                | status | code | error | [^a-z]",
            )?,
            clause_start: Regex::new(r#"[:.;] |, [a-z]+ |\n|="| (because|since|but) "#)?,
            clause_end: Regex::new(r#"[.;] |, [a-z]|\n|" \w+=| (because|since|but) "#)?,
            reading: Regex::new(
                r"\b(reading|retrieving|describing|getting|fetching|finding|listing) [^:]*",
            )?,
            token: Regex::new(r#"(?<quote>["'`\[<]*)(?<word>([^\s"'`\[\]<>(),;\\]|'t\b)+)"#)?,
        })
    }
}

/// All its texts are in lower case.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Lack {
    /// Whether the subject is said to be missing. Otherwise it is only invalid.
    pub(crate) is_missing: bool,
    /// The names of the subject, if it has any.
    pub(crate) names: Vec<String>,
    /// The words for its kind, as `bucket` in "the specified bucket does not exist".
    pub(crate) nouns: Vec<String>,
    /// The names of other things that the cloud's message has.
    pub(crate) bystanders: Vec<String>,
}

/// An error in which the known strings are single characters, so that their words say nothing.
struct Reader<'a> {
    grammar: &'a Grammar,
    text: String,
    /// The strings that have a stand-in.
    masked: Vec<String>,
    /// The known strings that are one plain word, and so may be the error's own word too.
    plain: Vec<String>,
}

/// The words of a sentence between two prepositions.
#[derive(Default)]
struct Phrase {
    /// Those in quotes, the known ones, and any that follow them.
    sure_names: Vec<String>,
    /// These may be nouns too, as in "the api-destination 'a'".
    likely_names: Vec<String>,
    nouns: Vec<String>,
}

impl Phrase {
    fn names(&self) -> &[String] {
        match self.sure_names.is_empty() {
            true => &self.likely_names,
            false => &self.sure_names,
        }
    }
}

impl Lack {
    /// `known` are the strings that may be in `error` as names.
    pub(crate) fn in_error<'k>(error: &str, known: impl Iterator<Item = &'k str>) -> Option<Self> {
        Reader::new(GRAMMAR.as_ref()?, error, known).lack()
    }
}

impl<'a> Reader<'a> {
    fn new<'k>(grammar: &'a Grammar, error: &str, known: impl Iterator<Item = &'k str>) -> Self {
        let mut text = error.to_lowercase();
        let known = known.map(str::to_lowercase);
        let mut known = Vec::from_iter(known.filter(|it| !it.is_empty() && text.contains(it)));
        known.sort_by_key(|it| Reverse(it.len()));
        known.retain(|it| it.contains(char::is_alphanumeric));
        let (plain, masked): (Vec<_>, Vec<_>) =
            (known.into_iter()).partition(|it| it.chars().all(char::is_alphanumeric));
        for (string, stand_in) in masked.iter().zip(stand_ins()) {
            let starts = Vec::from_iter(occurrences(&text, string));
            for start in starts.into_iter().rev() {
                text.replace_range(start..start + string.len(), &stand_in.to_string());
            }
        }
        Self {
            grammar,
            text,
            masked,
            plain,
        }
    }

    fn lack(&self) -> Option<Lack> {
        let (grammar, text) = (self.grammar, &self.text);
        if grammar.other_matter.is_match(text) {
            return None;
        }
        let missing = grammar.missing.captures_iter(text);
        let missing = missing.filter(|it| it.name("status").is_none());
        let mut clauses = Vec::from_iter(missing.filter_map(|groups| {
            Some(self.clause_around(groups.get(0)?, groups.name("verb").is_some()))
        }));
        let code = grammar.code.find_iter(text).last();
        let is_missing = !clauses.is_empty() || code.is_some();
        if clauses.is_empty() {
            let invalid = grammar.invalid.find_iter(text);
            clauses.extend(invalid.map(|it| self.clause_around(it, false)));
        }
        if clauses.is_empty() && code.is_some() {
            let cause = text.rfind(innermost(text))?;
            clauses.push((cause, text.len()));
        }
        let &(start, end) = clauses.last()?;

        let mut lack = Lack {
            is_missing,
            ..Lack::default()
        };
        for &(start, end) in &clauses {
            self.read_clause(&text[start..end], &mut lack);
        }
        let rest = text[end..].lines().next().unwrap_or_default();
        lack.bystanders.extend(self.names_in(rest));
        if lack.nouns.is_empty() {
            lack.nouns = code.map_or_else(Vec::new, |it| self.nouns_of_code(it.as_str()));
        }
        if lack.names.is_empty() && lack.nouns.is_empty() {
            // A bare "not found" is about what the provider says that it was reading.
            let account = grammar.reading.find_iter(&text[..start]).last();
            lack.names = account.map_or_else(Vec::new, |it| self.names_in(it.as_str()));
        }
        Some(lack)
    }

    /// It reaches past one colon, as in "function not found: NAME".
    fn clause_around(&self, words: Match, starts_there: bool) -> (usize, usize) {
        let (before, after) = (&self.text[..words.start()], &self.text[words.end()..]);
        let start = match self.grammar.clause_start.find_iter(before).last() {
            _ if starts_there => before.rfind(' ').map_or(0, |at| at + 1),
            Some(mark) if mark.as_str().starts_with(',') => mark.start(),
            Some(mark) => mark.end(),
            None => 0,
        };
        let marked = self.grammar.clause_end.find(after).map(|it| it.start());
        let second_colon = after.match_indices(": ").nth(1).map(|(at, _)| at);
        let length = marked.into_iter().chain(second_colon).min();
        (start, words.end() + length.unwrap_or(after.len()))
    }

    /// The subject is the first phrase that says anything.
    fn read_clause(&self, clause: &str, lack: &mut Lack) {
        let phrases = self.phrases(clause).into_iter();
        let mut phrases = phrases.skip_while(|it| it.names().is_empty() && it.nouns.is_empty());
        if let Some(subject) = phrases.next() {
            lack.names.extend_from_slice(subject.names());
            lack.nouns.extend(subject.nouns);
        }
        (lack.bystanders).extend(phrases.flat_map(|it| it.names().to_vec()));
    }

    fn names_in(&self, text: &str) -> Vec<String> {
        let phrases = self.phrases(text).into_iter();
        phrases.flat_map(|it| it.names().to_vec()).collect()
    }

    fn phrases(&self, text: &str) -> Vec<Phrase> {
        let (mut phrases, mut phrase) = (Vec::new(), Phrase::default());
        let mut follows_a_word = false;
        for groups in self.grammar.token.captures_iter(text) {
            let word = groups["word"].trim_end_matches(['.', ':']);
            let is_number = word.chars().all(char::is_numeric);
            let has_form_of_name = word.contains(['/', ':', '@', '-', '_'])
                || (word.contains(char::is_numeric) && !is_number && word.len() >= 8);
            if !word.contains(|c: char| c.is_alphanumeric() || is_stand_in(c)) {
                continue;
            } else if !groups["quote"].is_empty() || word.contains(is_stand_in) {
                phrase.sure_names.push(self.unmasked(word));
            } else if is_among(PREPOSITIONS, word) {
                phrases.push(std::mem::take(&mut phrase));
            } else if is_among(FILLER, word) {
                follows_a_word |= !matches!(word, "the" | "a" | "an" | "specified" | "invalid");
            } else if has_form_of_name && !phrase.sure_names.is_empty() {
                phrase.sure_names.push(word.into());
            } else if has_form_of_name || (follows_a_word && self.plain.iter().any(|it| it == word))
            {
                phrase.likely_names.push(word.into());
            } else if self.grammar.code.is_match(word) {
                phrase.nouns.extend(self.nouns_of_code(word));
            } else if !is_number {
                phrase.nouns.push(word.into());
                follows_a_word = true;
            }
        }
        phrases.push(phrase);
        phrases
    }

    fn nouns_of_code(&self, code: &str) -> Vec<String> {
        let parts = self.grammar.code_filler.split(code);
        let nouns = parts.filter(|it| !it.is_empty() && !is_among(FILLER, it));
        nouns.map(String::from).collect()
    }

    fn unmasked(&self, word: &str) -> String {
        let pairs = self.masked.iter().zip(stand_ins());
        pairs.fold(word.into(), |word, (string, stand_in)| {
            word.replace(stand_in, string)
        })
    }
}

fn stand_ins() -> impl Iterator<Item = char> {
    (FIRST_STAND_IN..=char::MAX.into()).filter_map(char::from_u32)
}

fn is_stand_in(character: char) -> bool {
    u32::from(character) >= FIRST_STAND_IN
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}
