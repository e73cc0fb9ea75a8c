//! What a schema says of each field, read once so that a look-up does not search the schema.

use std::collections::{HashMap, HashSet};

use llm_core::{Schema, Subschemas, json::View};
use serde_json::Value;
use text_values::Moment;

/// Unions that recur can make ever more combinations. Past this many, a field may hold anything.
const MAX_FIELDS: usize = 1 << 17;
/// The field that the schema says nothing of, and the whole value's.
const ANY: usize = 0;
const ROOT: usize = 1;

/// The fields of a schema. They name each other by index, since a schema may recur.
#[derive(Debug)]
pub struct Form(Vec<Field>);

#[derive(Debug, Default)]
pub struct Field {
    pub title: String,
    pub description: String,
    pub kind: Kind,
    pub may_be_null: bool,
    /// Whether the schema spells out all that it may hold, as for an enum or a boolean.
    pub is_closed: bool,
    pub is_list: bool,
    /// The names of its members, in the schema's order, and of those that it must have.
    pub names: Vec<String>,
    pub required: HashSet<String>,
    /// The letters of each member's name.
    captions: HashSet<String>,
    choices: HashSet<String>,
    members: HashMap<String, usize>,
    positions: Vec<usize>,
    items: Option<usize>,
    /// The values of a map, whose keys are data.
    entries: Option<usize>,
    has_listed_keys: bool,
}

/// What a printed value must be converted to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    AsPrinted,
    Number,
    Integer,
    Moment(Moment),
}

pub fn moment(format: &str) -> Option<Moment> {
    match format {
        "date" => Some(Moment::Date),
        "time" => Some(Moment::Time),
        "date-time" => Some(Moment::DateTime),
        _ => None,
    }
}

impl Form {
    pub fn new(schema: &dyn Schema) -> Self {
        let mut places = Places::default();
        let root = Subschemas::root(schema.source().view());
        places.index(root.of(Vec::new()));
        places.index(root);
        let mut fields = Vec::new();
        while let Some(place) = places.all.get(fields.len()).cloned() {
            let mut field = Field::described(&place);
            field.add_children(&place, &mut places);
            fields.push(field);
        }
        Self(fields)
    }

    pub fn root(&self) -> &Field {
        &self.0[ROOT]
    }

    pub fn member(&self, object: &Field, key: &str) -> &Field {
        &self.0[object.members.get(key).copied().or(object.entries).unwrap_or(ANY)]
    }

    pub fn item(&self, list: &Field, index: usize) -> &Field {
        &self.0[list.positions.get(index).copied().or(list.items).unwrap_or(ANY)]
    }

    /// `field`, and each field within it once, under its name.
    pub fn within<'a>(&'a self, name: &'a str, field: &'a Field) -> Vec<(&'a str, &'a Field)> {
        let mut found = vec![(name, field)];
        let mut seen = HashSet::new();
        let mut next = 0;
        while let Some(&(_, field)) = found.get(next) {
            let members = field.names.iter().map(|name| (name.as_str(), field.members[name]));
            let unnamed = field.items.into_iter().chain(field.entries).map(|index| ("", index));
            let new = members.chain(unnamed).filter(|(_, index)| seen.insert(*index));
            found.extend(new.map(|(name, index)| (name, &self.0[index])));
            next += 1;
        }
        found
    }
}

impl Field {
    pub fn is_choice(&self, json: &str) -> bool {
        !self.choices.is_empty() && self.choices.contains(&canonical(json))
    }

    /// Whether these `words` are the name of one of its members.
    pub fn has_caption(&self, words: &[String]) -> bool {
        self.captions.contains(&words.concat())
    }

    pub fn is_tuple(&self) -> bool {
        !self.positions.is_empty()
    }

    /// Whether it may hold any number of things.
    pub fn is_collection(&self) -> bool {
        (self.is_list && !self.is_tuple()) || (self.entries.is_some() && self.names.is_empty())
    }

    /// Whether `key` is the model's, and so must be in the text as a value must.
    pub fn has_data_key(&self, key: &str) -> bool {
        self.entries.is_some() && !self.has_listed_keys && !self.members.contains_key(key)
    }

    fn described<'a>(place: &Subschemas<'a>) -> Self {
        let text = |name| keyword(place, name).find_map(View::string).unwrap_or_default();
        let listed = keyword(place, "enum").filter_map(View::items).flatten();
        let choices: HashSet<_> = listed
            .chain(keyword(place, "const"))
            .map(|choice| canonical(choice.as_str()))
            .collect();
        let is_open = |schema: &View<'a>| {
            let alone = place.of(vec![*schema]);
            schema.get("type").is_some()
                && schema.get("enum").or(schema.get("const")).is_none()
                && ["string", "number", "integer", "array", "object"]
                    .iter()
                    .any(|name| alone.has_type(name))
        };
        let has_choices = !choices.is_empty() || place.has_type("boolean");
        let kind = match moment(&text("format")) {
            Some(moment) => Kind::Moment(moment),
            None if place.has_type("string") => Kind::AsPrinted,
            None if place.has_type("number") => Kind::Number,
            None if place.has_type("integer") => Kind::Integer,
            None => Kind::AsPrinted,
        };
        let is_untyped = keyword(place, "type").next().is_none() && choices.is_empty();
        Self {
            title: text("title"),
            description: text("description"),
            kind,
            may_be_null: place.has_type("null") || choices.contains("null") || is_untyped,
            is_closed: has_choices && !place.all().iter().any(is_open),
            is_list: place.has_type("array") || keyword(place, "items").next().is_some(),
            required: required(place),
            has_listed_keys: keyword(place, "propertyNames")
                .any(|names| keyword(&place.of(vec![names]), "enum").next().is_some()),
            choices,
            ..Self::default()
        }
    }

    fn add_children<'a>(&mut self, place: &Subschemas<'a>, places: &mut Places<'a>) {
        let mut members: HashMap<String, Vec<View>> = HashMap::new();
        for (name, schema) in keyword(place, "properties").filter_map(View::members).flatten() {
            let schemas = members.entry(name.string().unwrap_or_default()).or_default();
            if schemas.is_empty() {
                self.names.extend(name.string());
            }
            schemas.push(schema);
        }
        for (name, schemas) in members {
            self.captions.insert(text_values::words(&name).concat());
            self.members.insert(name, places.index(place.of(schemas)));
        }
        let tuples = keyword(place, "prefixItems").chain(keyword(place, "items"));
        let length = tuples.filter_map(View::items).map(|tuple| tuple.len()).max().unwrap_or(0);
        self.positions =
            (0..length).map(|index| places.index(place.child(&index.to_string()))).collect();

        let mut index_of = |mut schemas: Vec<View<'a>>| {
            schemas.retain(|schema| schema.as_str().starts_with('{'));
            (!schemas.is_empty()).then(|| places.index(place.of(schemas)))
        };
        self.items = index_of(keyword(place, "items").collect());
        let patterns = keyword(place, "patternProperties").filter_map(View::members).flatten();
        let patterns = patterns.map(|(_, schema)| schema);
        self.entries = index_of(keyword(place, "additionalProperties").chain(patterns).collect());
    }
}

/// Each distinct set of subschemas that has been met.
#[derive(Default)]
struct Places<'a> {
    all: Vec<Subschemas<'a>>,
    indices: HashMap<Vec<*const u8>, usize>,
}

impl<'a> Places<'a> {
    fn index(&mut self, place: Subschemas<'a>) -> usize {
        if self.all.len() == MAX_FIELDS {
            return ANY;
        }
        let mut key: Vec<_> = place.all().iter().map(|schema| schema.as_str().as_ptr()).collect();
        key.sort_unstable();
        *self.indices.entry(key).or_insert_with(|| {
            self.all.push(place);
            self.all.len() - 1
        })
    }
}

fn keyword<'a>(place: &Subschemas<'a>, name: &'static str) -> impl Iterator<Item = View<'a>> {
    place.all().iter().filter_map(move |schema| schema.get(name))
}

/// The members that every kind of a union requires.
fn required(place: &Subschemas) -> HashSet<String> {
    let objects = place
        .all()
        .iter()
        .filter(|schema| schema.get("properties").or(schema.get("required")).is_some());
    let lists =
        objects.map(|schema| schema.get("required").and_then(View::items).unwrap_or_default());
    let sets = lists.map(|list| list.into_iter().filter_map(View::string).collect::<HashSet<_>>());
    sets.reduce(|all, set| &all & &set).unwrap_or_default()
}

/// The same text for all spellings of one value.
fn canonical(json: &str) -> String {
    match serde_json::from_str::<Value>(json) {
        Ok(Value::Number(number)) => number.as_f64().unwrap_or_default().to_string(),
        Ok(mut value) => {
            value.sort_all_objects();
            value.to_string()
        }
        Err(_) => json.to_owned(),
    }
}
