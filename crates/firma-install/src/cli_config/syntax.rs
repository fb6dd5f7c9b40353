//! The syntax of the CLI configuration, which is the first HCL and not that of `.tf` files: keys
//! may be quoted, line breaks mean nothing, and JSON is a special case.
//!
//! Errors give a line and quote nothing, because the same file holds credentials.

const MAX_DEPTH: usize = 32;

/// A problem at a line.
pub(super) struct Mistake {
    pub(super) line: usize,
    pub(super) what: String,
}

/// `key = value` or `key { .. }`. A block with labels is read as blocks within blocks.
pub(super) struct Item {
    pub(super) key: String,
    pub(super) line: usize,
    pub(super) value: Value,
}

pub(super) enum Value {
    Text(String),
    /// A number or a bool.
    Word(String),
    List(Vec<Value>),
    Object(Vec<Item>),
}

impl Item {
    pub(super) fn mistake(&self, what: impl Into<String>) -> Mistake {
        Mistake {
            line: self.line,
            what: what.into(),
        }
    }

    pub(super) fn text(&self) -> Result<&str, Mistake> {
        match &self.value {
            Value::Text(text) => Ok(text),
            _ => Err(self.mistake(format!("{} must be a string", self.key))),
        }
    }

    pub(super) fn number(&self) -> Result<u32, Mistake> {
        self.word_as("a whole number")
    }

    pub(super) fn switch(&self) -> Result<bool, Mistake> {
        self.word_as("true or false")
    }

    fn word_as<T: std::str::FromStr>(&self, expected: &str) -> Result<T, Mistake> {
        let word = match &self.value {
            Value::Text(word) | Value::Word(word) => word.parse().ok(),
            Value::List(_) | Value::Object(_) => None,
        };
        word.ok_or_else(|| self.mistake(format!("{} must be {expected}", self.key)))
    }

    pub(super) fn texts(&self) -> Result<Vec<&str>, Mistake> {
        let not_a_list = || self.mistake(format!("{} must be a list of strings", self.key));
        let Value::List(values) = &self.value else {
            return Err(not_a_list());
        };
        let texts = values.iter().map(|value| match value {
            Value::Text(text) => Ok(text.as_str()),
            _ => Err(not_a_list()),
        });
        texts.collect()
    }

    /// The body of a block, or the several that JSON writes as a list.
    pub(super) fn bodies(&self) -> Result<Vec<&[Item]>, Mistake> {
        let values = match &self.value {
            Value::List(values) => values,
            one => std::slice::from_ref(one),
        };
        let bodies = values.iter().map(|value| match value {
            Value::Object(items) => Ok(items.as_slice()),
            _ => Err(self.mistake(format!("{} must be a block", self.key))),
        });
        bodies.collect()
    }

    /// The items of all its bodies.
    pub(super) fn children(&self) -> Result<Vec<&Item>, Mistake> {
        Ok(self.bodies()?.into_iter().flatten().collect())
    }

    pub(super) fn child(&self, key: &str) -> Result<Option<&Item>, Mistake> {
        Ok(self.children()?.into_iter().rfind(|item| item.key == key))
    }
}

pub(super) fn parse(text: &str) -> Result<Vec<Item>, Mistake> {
    let mut reader = Reader {
        rest: text,
        line: 1,
    };
    let items = if reader.eat('{') {
        reader.object(0)?
    } else {
        reader.items(0)?
    };
    match reader.peek() {
        None => Ok(items),
        Some(_) => Err(reader.expected("the end of the file")),
    }
}

struct Reader<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> Reader<'a> {
    fn items(&mut self, depth: usize) -> Result<Vec<Item>, Mistake> {
        let mut items = Vec::new();
        while !matches!(self.peek(), None | Some('}')) {
            items.push(self.item(depth)?);
            self.eat(',');
        }
        Ok(items)
    }

    fn item(&mut self, depth: usize) -> Result<Item, Mistake> {
        self.check(depth)?;
        let key = match self.peek() {
            Some('"') => self.string()?,
            _ => self.word("a name")?.to_owned(),
        };
        let line = self.line;
        let value = if self.eat('=') || self.eat(':') || self.peek() == Some('{') {
            self.value(depth + 1)?
        } else if self.line == line {
            Value::Object(vec![self.item(depth + 1)?])
        } else {
            self.line = line;
            return Err(self.expected("\"=\" or \"{\""));
        };
        Ok(Item { key, line, value })
    }

    fn value(&mut self, depth: usize) -> Result<Value, Mistake> {
        self.check(depth)?;
        if self.eat('{') {
            self.object(depth).map(Value::Object)
        } else if self.eat('[') {
            self.list(depth).map(Value::List)
        } else if self.peek() == Some('"') {
            self.string().map(Value::Text)
        } else {
            self.word("a value").map(|word| Value::Word(word.into()))
        }
    }

    fn object(&mut self, depth: usize) -> Result<Vec<Item>, Mistake> {
        let items = self.items(depth)?;
        if self.eat('}') {
            Ok(items)
        } else {
            Err(self.expected("\"}\""))
        }
    }

    fn list(&mut self, depth: usize) -> Result<Vec<Value>, Mistake> {
        let mut values = Vec::new();
        while !self.eat(']') {
            values.push(self.value(depth + 1)?);
            if !self.eat(',') && self.peek() != Some(']') {
                return Err(self.expected("\",\" or \"]\""));
            }
        }
        Ok(values)
    }

    fn string(&mut self) -> Result<String, Mistake> {
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter();
        let Some(Ok(text)) = strings.next() else {
            return Err(self.expected("a string that ends on its line and has valid escapes"));
        };
        self.advance(strings.byte_offset());
        Ok(text)
    }

    fn word(&mut self, expected: &str) -> Result<&'a str, Mistake> {
        let is_part = |c: char| c.is_alphanumeric() || "_-.".contains(c);
        match self.rest.len() - self.rest.trim_start_matches(is_part).len() {
            0 => Err(self.expected(expected)),
            length => Ok(self.advance(length)),
        }
    }

    fn eat(&mut self, symbol: char) -> bool {
        let found = self.peek() == Some(symbol);
        if found {
            self.advance(symbol.len_utf8());
        }
        found
    }

    /// The next character that is neither white space nor part of a comment.
    fn peek(&mut self) -> Option<char> {
        loop {
            self.advance(self.rest.len() - self.rest.trim_start().len());
            if self.rest.starts_with('#') || self.rest.starts_with("//") {
                self.advance(self.rest.find('\n').unwrap_or(self.rest.len()));
            } else if let Some(end) = self.rest.strip_prefix("/*").and_then(|s| s.find("*/")) {
                self.advance("/*".len() + end + "*/".len());
            } else {
                return self.rest.chars().next();
            }
        }
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.line += taken.matches('\n').count();
        self.rest = rest;
        taken
    }

    fn check(&self, depth: usize) -> Result<(), Mistake> {
        if depth > MAX_DEPTH {
            return Err(self.expected(&format!("at most {MAX_DEPTH} levels of nesting")));
        }
        Ok(())
    }

    fn expected(&self, what: &str) -> Mistake {
        Mistake {
            line: self.line,
            what: format!("expected {what}"),
        }
    }
}
