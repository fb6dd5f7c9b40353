//! What a provider accepts in a block, and the type of the block's value.

mod coerce;
mod secrets;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{ObjectType, Path, Step, Type, Value};

/// The schema of a resource type, a data source or a provider's configuration.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    /// Raised by the provider when stored objects need an upgrade.
    pub version: u64,
    /// The top-level block.
    pub block: Block,
}

/// The attributes and nested blocks of one block. Cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Block(Arc<BlockContent>);

#[derive(Debug, PartialEq)]
struct BlockContent {
    attributes: BTreeMap<Arc<str>, Attribute>,
    blocks: BTreeMap<Arc<str>, NestedBlock>,
    ty: Type,
    object_type: Arc<ObjectType>,
    has_sensitive: bool,
    has_write_only: bool,
    has_computed_blocks: bool,
}

/// One attribute of a block.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    /// The type of its value. With `nested`, that one's implied type.
    pub ty: Type,
    /// The attributes inside it, if they have a schema of their own (protocol 6).
    pub nested: Option<NestedType>,
    /// The configuration must set it.
    pub required: bool,
    /// The configuration may set it.
    pub optional: bool,
    /// The provider may set it where the configuration does not.
    pub computed: bool,
    /// Its value must not be shown.
    pub sensitive: bool,
    /// Its value goes to the provider, and into no plan or state.
    pub write_only: bool,
    /// The provider advises against it.
    pub deprecated: bool,
}

/// How the objects of a nested block or attribute are gathered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    /// One object, or null.
    Single,
    /// One object, which is empty rather than null when the block is absent.
    Group,
    /// A list of objects.
    List,
    /// A set of objects.
    Set,
    /// A map of objects, by the block's label.
    Map,
}

/// The objects inside a nested attribute.
#[derive(Clone, Debug, PartialEq)]
pub struct NestedType {
    /// How they are gathered.
    pub nesting: Nesting,
    /// Their attributes. It has no nested blocks.
    pub block: Block,
}

/// A type of block inside another.
#[derive(Clone, Debug, PartialEq)]
pub struct NestedBlock {
    /// How the blocks are gathered.
    pub nesting: Nesting,
    /// The content of each.
    pub block: Block,
    /// The least number of blocks.
    pub min_items: usize,
    /// The greatest number of blocks; zero for no limit.
    pub max_items: usize,
    /// The provider may give it a value where the configuration has no such block (protocol 6).
    pub computed: bool,
    /// The provider advises against it.
    pub deprecated: bool,
}

/// An attribute or a nested block.
#[derive(Clone, Copy, Debug)]
pub enum Member<'a> {
    /// An attribute.
    Attribute(&'a Attribute),
    /// A nested block.
    Block(&'a NestedBlock),
}

impl<'a> Member<'a> {
    /// The schema of the objects inside a nested block or a nested attribute.
    pub fn nested(self) -> Option<(Nesting, &'a Block)> {
        match self {
            Self::Attribute(attribute) => attribute.nested.as_ref().map(|n| (n.nesting, &n.block)),
            Self::Block(nested) => Some((nested.nesting, &nested.block)),
        }
    }
}

impl Nesting {
    /// Whether the value is one object, not a collection of them.
    pub fn is_single(self) -> bool {
        matches!(self, Self::Single | Self::Group)
    }

    fn wrap(self, object: Type) -> Type {
        match self {
            Self::Single | Self::Group => object,
            Self::List => Type::list(object),
            Self::Set => Type::set(object),
            Self::Map => Type::map(object),
        }
    }
}

impl Attribute {
    /// An attribute with no flag set.
    pub fn new(ty: Type) -> Self {
        Self {
            ty,
            nested: None,
            required: false,
            optional: false,
            computed: false,
            sensitive: false,
            write_only: false,
            deprecated: false,
        }
    }

    /// A nested attribute with no flag set.
    pub fn nested(nested: NestedType) -> Self {
        let ty = nested.implied_type();
        Self {
            nested: Some(nested),
            ..Self::new(ty)
        }
    }

    /// An attribute that the configuration must set.
    pub fn required(ty: Type) -> Self {
        Self {
            required: true,
            ..Self::new(ty)
        }
    }

    /// An attribute that the configuration may set.
    pub fn optional(ty: Type) -> Self {
        Self {
            optional: true,
            ..Self::new(ty)
        }
    }

    /// An attribute that only the provider sets.
    pub fn computed(ty: Type) -> Self {
        Self {
            computed: true,
            ..Self::new(ty)
        }
    }

    /// An attribute that the provider sets unless the configuration does.
    pub fn optional_computed(ty: Type) -> Self {
        Self {
            optional: true,
            ..Self::computed(ty)
        }
    }

    /// The type to convert a configured value to: nested attributes that are not required may be
    /// left out.
    pub fn constraint(&self) -> Type {
        let Some(nested) = &self.nested else {
            return self.ty.clone();
        };
        let attributes = nested.block.attributes().iter();
        let triples = attributes.map(|(name, a)| (name.clone(), a.constraint(), !a.required));
        nested.nesting.wrap(Type::object_with_optional(triples))
    }
}

impl NestedType {
    /// The type of the attribute's value.
    pub fn implied_type(&self) -> Type {
        self.nesting.wrap(self.block.implied_type().clone())
    }
}

impl NestedBlock {
    /// A nested block with no limit on its number.
    pub fn new(nesting: Nesting, block: Block) -> Self {
        Self {
            nesting,
            block,
            min_items: 0,
            max_items: 0,
            computed: false,
            deprecated: false,
        }
    }

    /// Whether the blocks may differ in type, so that a tuple or an object holds them in place of a
    /// list or a map.
    fn is_dynamic(&self) -> bool {
        matches!(self.nesting, Nesting::List | Nesting::Map)
            && self.block.implied_type().has_dynamic()
    }

    /// The type of the value that holds all blocks of this type.
    pub fn implied_type(&self) -> Type {
        if self.is_dynamic() {
            return Type::Dynamic;
        }
        self.nesting.wrap(self.block.implied_type().clone())
    }

    /// Whether `configured` leaves these blocks to the provider.
    pub fn is_left_open(&self, configured: &Value) -> bool {
        let is_empty = configured.is_known() && configured.children().is_empty();
        self.computed && (configured.is_null() || (is_empty && !self.nesting.is_single()))
    }

    /// The value when no block of this type is written.
    pub fn empty_value(&self) -> Value {
        let object = self.block.implied_type().clone();
        match self.nesting {
            Nesting::Single => Value::null(object),
            Nesting::Group => self.block.empty_value(),
            Nesting::List if self.is_dynamic() => Value::tuple([]),
            Nesting::Map if self.is_dynamic() => Value::empty_object(),
            Nesting::List => Value::list(object, []),
            Nesting::Set => Value::set(object, []),
            Nesting::Map => Value::map::<&str>(object, []),
        }
    }
}

impl Default for Block {
    fn default() -> Self {
        Self::new(BTreeMap::new(), BTreeMap::new())
    }
}

impl Block {
    /// A block of the given members. A nested block hides an attribute of its name.
    pub fn new(
        mut attributes: BTreeMap<Arc<str>, Attribute>,
        blocks: BTreeMap<Arc<str>, NestedBlock>,
    ) -> Self {
        attributes.retain(|name, _| !blocks.contains_key(name));
        let mut members: Vec<_> = (attributes.iter())
            .map(|(name, attribute)| (name.clone(), attribute.ty.without_optional()))
            .chain(
                blocks
                    .iter()
                    .map(|(name, nested)| (name.clone(), nested.implied_type())),
            )
            .collect();
        members.sort_by(|a, b| a.0.cmp(&b.0));
        let (names, types) = members.into_iter().unzip();
        let object_type = Arc::new(ObjectType::of_schema(Arc::new(names), types));
        let inner: Vec<_> = (attributes.values())
            .filter_map(|attribute| attribute.nested.as_ref().map(|nested| &nested.block.0))
            .chain(blocks.values().map(|nested| &nested.block.0))
            .collect();
        Self(Arc::new(BlockContent {
            has_sensitive: attributes.values().any(|attribute| attribute.sensitive)
                || inner.iter().any(|block| block.has_sensitive),
            has_write_only: attributes.values().any(|attribute| attribute.write_only)
                || inner.iter().any(|block| block.has_write_only),
            has_computed_blocks: blocks.values().any(|nested| nested.computed)
                || inner.iter().any(|block| block.has_computed_blocks),
            ty: Type::Object(object_type.clone()),
            object_type,
            attributes,
            blocks,
        }))
    }

    /// A block with attributes only.
    pub fn of_attributes<K: Into<Arc<str>>>(
        attributes: impl IntoIterator<Item = (K, Attribute)>,
    ) -> Self {
        let attributes = attributes.into_iter().map(|(name, a)| (name.into(), a));
        Self::new(attributes.collect(), BTreeMap::new())
    }

    /// A copy with one more nested block.
    pub fn with_block(&self, name: impl Into<Arc<str>>, nested: NestedBlock) -> Self {
        let mut blocks = self.0.blocks.clone();
        blocks.insert(name.into(), nested);
        Self::new(self.0.attributes.clone(), blocks)
    }

    /// The attributes, by name.
    pub fn attributes(&self) -> &BTreeMap<Arc<str>, Attribute> {
        &self.0.attributes
    }

    /// The nested blocks, by type name.
    pub fn blocks(&self) -> &BTreeMap<Arc<str>, NestedBlock> {
        &self.0.blocks
    }

    /// The attribute or nested block of a name.
    pub fn member(&self, name: &str) -> Option<Member<'_>> {
        let attribute = self.0.attributes.get(name).map(Member::Attribute);
        attribute.or_else(|| self.0.blocks.get(name).map(Member::Block))
    }

    /// All members by name, which is the order of the attributes of the block's value.
    pub fn members(&self) -> impl Iterator<Item = (&Arc<str>, Member<'_>)> {
        let mut attributes = self.0.attributes.iter().peekable();
        let mut blocks = self.0.blocks.iter().peekable();
        std::iter::from_fn(move || {
            let next_block = blocks.peek().map(|(name, _)| *name);
            match attributes.next_if(|(name, _)| next_block.is_none_or(|block| *name < block)) {
                Some((name, attribute)) => Some((name, Member::Attribute(attribute))),
                None => blocks
                    .next()
                    .map(|(name, nested)| (name, Member::Block(nested))),
            }
        })
    }

    /// The object type of the block's value.
    pub fn implied_type(&self) -> &Type {
        &self.0.ty
    }

    /// The block's value, from one item for each of its [`members`](Self::members).
    ///
    /// # Panics
    /// If the number of items differs.
    pub fn object(&self, items: Vec<Value>) -> Value {
        Value::object_of(&self.0.object_type, items)
    }

    /// The value of a block in which nothing is written.
    pub fn empty_value(&self) -> Value {
        let items = self.members().map(|(_, member)| match member {
            Member::Attribute(attribute) => Value::null(attribute.ty.clone()),
            Member::Block(nested) => nested.empty_value(),
        });
        self.object(items.collect())
    }

    /// Whether an attribute at any depth is sensitive.
    pub fn has_sensitive(&self) -> bool {
        self.0.has_sensitive
    }

    /// Whether an attribute at any depth is write-only.
    pub fn has_write_only(&self) -> bool {
        self.0.has_write_only
    }

    /// Whether a nested block at any depth is computed.
    pub fn has_computed_blocks(&self) -> bool {
        self.0.has_computed_blocks
    }

    /// The attribute that a path ends at or leads into.
    pub fn attribute_at(&self, path: &Path) -> Option<&Attribute> {
        let (mut block, mut found) = (self, None);
        for step in path.steps() {
            let Step::Attribute(name) = step else {
                continue;
            };
            let member = block.member(name)?;
            if let Member::Attribute(attribute) = member {
                found = Some(attribute);
            }
            match member.nested() {
                Some((_, inner)) => block = inner,
                None => break,
            }
        }
        found
    }
}
