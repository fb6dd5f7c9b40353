//! Rewrites a pattern in Go's syntax, which configurations use, for the `regex` crate.
//!
//! The two differ in small ways that change what matches: in Go `\d`, `\w`, `\s` and `\b` are
//! ASCII, a brace that starts no count is literal, and classes neither nest nor have operators.

/// The largest count in `a{n,m}`.
const MAX_REPEAT: u32 = 1000;

/// A pattern that the `regex` crate reads as Go reads the original.
pub(super) struct Translation {
    pub(super) pattern: String,
    /// The name of each group, from the first. Go allows names that `regex` refuses.
    pub(super) names: Vec<Option<String>>,
}

/// What a backslash or a plain character stands for.
enum Atom {
    Character(char),
    /// A set of characters, spelled so that it is valid both inside and outside brackets.
    Class(String),
}

pub(super) fn translate(pattern: &str) -> Result<Translation, String> {
    let mut translator = Translator {
        rest: pattern,
        output: String::new(),
        names: Vec::new(),
    };
    translator.run()?;
    Ok(Translation {
        pattern: translator.output,
        names: translator.names,
    })
}

struct Translator<'a> {
    rest: &'a str,
    output: String,
    names: Vec<Option<String>>,
}

impl<'a> Translator<'a> {
    fn run(&mut self) -> Result<(), String> {
        let mut after_repetition = false;
        while !self.rest.is_empty() {
            let repeated = self.repetition()?;
            if repeated && after_repetition {
                return Err("one repetition directly follows another".into());
            }
            after_repetition = repeated;
            if !repeated {
                self.item()?;
            }
        }
        Ok(())
    }

    /// Copies a repetition operator, if one comes next.
    fn repetition(&mut self) -> Result<bool, String> {
        let length = if self.rest.starts_with(['*', '+', '?']) {
            1
        } else {
            match count_length(self.rest)? {
                Some(length) => length,
                None => return Ok(false),
            }
        };
        let (operator, rest) = self.rest.split_at(length);
        self.output.push_str(operator);
        self.rest = rest;
        if self.eat("?") {
            self.output.push('?');
        }
        Ok(true)
    }

    fn item(&mut self) -> Result<(), String> {
        let assertions = [
            (r"\b", r"(?-u:\b)"),
            (r"\B", r"(?-u:\B)"),
            (r"\A", r"\A"),
            (r"\z", r"\z"),
        ];
        if let Some((_, assertion)) = assertions.iter().find(|(go, _)| self.eat(go)) {
            self.output.push_str(assertion);
        } else if self.eat(r"\Q") {
            let (quoted, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
            self.output.push_str(&regex::escape(quoted));
            self.rest = rest;
        } else if self.eat("(") {
            self.open_group()?;
        } else if self.eat("[") {
            self.class()?;
        } else if self.rest.starts_with([')', '|', '.', '^', '$']) {
            let operator = self.next()?;
            self.output.push(operator);
        } else {
            let atom = self.atom()?;
            self.write(&atom);
        }
        Ok(())
    }

    fn open_group(&mut self) -> Result<(), String> {
        self.output.push('(');
        if ["?=", "?!", "?<=", "?<!"]
            .iter()
            .any(|start| self.eat(start))
        {
            return Err("looking ahead or behind is not supported".into());
        }
        if self.eat("?P<") || self.eat("?<") {
            let name = self.until(">")?;
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                return Err("a group's name is made of letters, digits and underscores".into());
            }
            self.names.push(Some(name.into()));
        } else if self.eat("?") {
            let rest = self.rest.trim_start_matches(['i', 'm', 's', 'U', '-']);
            if !rest.starts_with([':', ')']) {
                return Err("the only flags are i, m, s and U".into());
            }
            self.output.push('?');
            let (flags, rest) = self.rest.split_at(self.rest.len() - rest.len() + 1);
            self.output.push_str(flags);
            self.rest = rest;
        } else {
            self.names.push(None);
        }
        Ok(())
    }

    fn class(&mut self) -> Result<(), String> {
        self.output.push('[');
        if self.eat("^") {
            self.output.push('^');
        }
        // A bracket in first place is a member, not the end.
        self.class_member()?;
        while !self.eat("]") {
            self.class_member()?;
        }
        self.output.push(']');
        Ok(())
    }

    fn class_member(&mut self) -> Result<(), String> {
        let named = self.rest.strip_prefix("[:");
        if let Some((name, rest)) = named.and_then(|it| it.split_once(":]")) {
            self.rest = rest;
            let known = "alnum alpha ascii blank cntrl digit graph lower print punct space upper \
                         word xdigit";
            let plain = name.strip_prefix('^').unwrap_or(name);
            if !known.split(' ').any(|known| known == plain) {
                return Err(format!("there is no class named [:{name}:]"));
            }
            self.output.push_str(&format!("[:{name}:]"));
            return Ok(());
        }
        let first = self.atom()?;
        self.write(&first);
        if matches!(first, Atom::Character(_)) && !self.rest.starts_with("-]") && self.eat("-") {
            let last @ Atom::Character(_) = self.atom()? else {
                return Err("a range must end with a single character".into());
            };
            self.output.push('-');
            self.write(&last);
        }
        Ok(())
    }

    fn atom(&mut self) -> Result<Atom, String> {
        let first = self.next()?;
        if first != '\\' {
            return Ok(Atom::Character(first));
        }
        let escaped = self.next()?;
        let class = match escaped {
            'd' => "[0-9]",
            'D' => "[^0-9]",
            'w' => "[0-9A-Za-z_]",
            'W' => "[^0-9A-Za-z_]",
            's' => r"[\t\n\f\r ]",
            'S' => r"[^\t\n\f\r ]",
            'p' | 'P' => return self.unicode_class(escaped == 'P'),
            _ => return self.escaped_character(escaped).map(Atom::Character),
        };
        Ok(Atom::Class(class.into()))
    }

    fn unicode_class(&mut self, negated: bool) -> Result<Atom, String> {
        let name = match self.next()? {
            '{' => self.until("}")?.to_owned(),
            letter => letter.to_string(),
        };
        let letter = if negated == name.starts_with('^') {
            'p'
        } else {
            'P'
        };
        let name = name.strip_prefix('^').unwrap_or(&name);
        Ok(Atom::Class(format!(r"\{letter}{{{name}}}")))
    }

    fn escaped_character(&mut self, escaped: char) -> Result<char, String> {
        let code = match escaped {
            'a' => Some(0x07),
            'f' => Some(0x0c),
            'n' => Some(0x0a),
            'r' => Some(0x0d),
            't' => Some(0x09),
            'v' => Some(0x0b),
            'x' if self.eat("{") => u32::from_str_radix(self.until("}")?, 16).ok(),
            'x' => u32::from_str_radix(&String::from_iter([self.next()?, self.next()?]), 16).ok(),
            '1'..='9' if !self.rest.starts_with(|c: char| c.is_digit(8)) => {
                return Err("references back to a group are not supported".into());
            }
            '0'..='7' => {
                let mut digits = escaped.to_string();
                while digits.len() < 3 && self.rest.starts_with(|c: char| c.is_digit(8)) {
                    digits.push(self.next()?);
                }
                u32::from_str_radix(&digits, 8).ok()
            }
            _ if escaped.is_ascii() && !escaped.is_ascii_alphanumeric() => Some(escaped.into()),
            _ => None,
        };
        code.and_then(char::from_u32)
            .ok_or_else(|| format!(r"\{escaped} does not start a valid escape"))
    }

    fn write(&mut self, atom: &Atom) {
        match atom {
            Atom::Class(class) => self.output.push_str(class),
            Atom::Character(c) if c.is_ascii_punctuation() => {
                self.output.push_str(&format!(r"\x{:02X}", u32::from(*c)));
            }
            Atom::Character(c) => self.output.push(*c),
        }
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let rest = self.rest.strip_prefix(prefix);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn next(&mut self) -> Result<char, String> {
        let mut characters = self.rest.chars();
        let next = characters
            .next()
            .ok_or("it ends inside a class or an escape")?;
        self.rest = characters.as_str();
        Ok(next)
    }

    fn until(&mut self, end: &str) -> Result<&'a str, String> {
        let (text, rest) = self
            .rest
            .split_once(end)
            .ok_or(format!("a closing {end} is missing"))?;
        self.rest = rest;
        Ok(text)
    }
}

/// The length of the `{n}`, `{n,}` or `{n,m}` that starts `text`, if one does.
fn count_length(text: &str) -> Result<Option<usize>, String> {
    let Some(inside) = text.strip_prefix('{') else {
        return Ok(None);
    };
    let rest = inside.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
    let counts = &inside[..inside.len() - rest.len()];
    let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
    if !rest.starts_with('}') || least.is_empty() || most.contains(',') {
        return Ok(None);
    }
    let allowed =
        |count: &str| count.is_empty() || count.parse().is_ok_and(|n: u32| n <= MAX_REPEAT);
    if !allowed(least) || !allowed(most) {
        return Err(format!("a repetition count is at most {MAX_REPEAT}"));
    }
    Ok(Some(counts.len() + 2))
}
