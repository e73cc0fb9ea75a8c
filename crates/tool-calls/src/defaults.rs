//! Fills in the optional arguments that a schema has defaults for.

use llm_core::{
    Json, Schema,
    json::{View, pointer_step},
};

const MAX_DEPTH: usize = 32;

/// `arguments` with the defaults, and a pointer to each; `None` if none applies.
pub fn fill(arguments: &Json, schema: &dyn Schema) -> Option<(Json, Vec<String>)> {
    let root = schema.source().view();
    if !root.as_str().contains("\"default\"") {
        return None;
    }
    let mut filler = Filler { root, filled: Vec::new() };
    let filled = Json::new(filler.value(arguments.view(), root, "", 0)).ok()?;
    // A schema's default need not be valid for it.
    (!filler.filled.is_empty() && schema.validate(&filled).is_ok())
        .then_some((filled, filler.filled))
}

struct Filler<'a> {
    root: View<'a>,
    filled: Vec<String>,
}

impl<'a> Filler<'a> {
    /// `keyword` of `schema`, through a `$ref`, or through a choice of one thing or null.
    fn keyword(&self, mut schema: View<'a>, keyword: &str) -> Option<View<'a>> {
        for _ in 0..MAX_DEPTH {
            if let Some(found) = schema.get(keyword) {
                return Some(found);
            }
            schema = match schema.get("$ref").and_then(View::string) {
                Some(reference) => self.root.at(reference.strip_prefix('#')?)?,
                None => {
                    let mut branches = ["allOf", "anyOf", "oneOf"]
                        .iter()
                        .find_map(|keyword| schema.get(keyword))?
                        .items()?;
                    branches.retain(|branch| {
                        branch.get("type").is_none_or(|kind| kind.as_str() != "\"null\"")
                    });
                    let [only] = branches[..] else { return None };
                    only
                }
            };
        }
        None
    }

    fn value(&mut self, value: View, schema: View<'a>, path: &str, depth: usize) -> String {
        if depth >= MAX_DEPTH {
            return value.as_str().to_owned();
        }
        let keyword = |keyword| self.keyword(schema, keyword);
        if let Some((items, schema)) = value.items().zip(keyword("items")) {
            let items = items.into_iter().enumerate().map(|(index, item)| {
                self.value(item, schema, &format!("{path}/{index}"), depth + 1)
            });
            return format!("[{}]", items.collect::<Vec<_>>().join(", "));
        }
        let Some((members, properties)) = value.members().zip(keyword("properties")) else {
            return value.as_str().to_owned();
        };
        let mut written = Vec::new();
        for (key, member) in &members {
            let name = key.string().unwrap_or_default();
            let filled = properties.get(&name).map(|schema| {
                self.value(*member, schema, &(path.to_owned() + &pointer_step(&name)), depth + 1)
            });
            written.push(format!(
                "{}: {}",
                key.as_str(),
                filled.as_deref().unwrap_or(member.as_str())
            ));
        }
        for (key, schema) in properties.members().unwrap_or_default() {
            // `"default": null` beside a type that is not null only says that there is none.
            let is_void = |default: &View| {
                default.as_str() == "null"
                    && schema.get("type").is_some_and(|kind| !kind.as_str().contains("null"))
            };
            let is_given = members.iter().any(|(given, _)| given.string() == key.string());
            if let Some(default) =
                self.keyword(schema, "default").filter(|default| !is_given && !is_void(default))
            {
                written.push(format!("{}: {}", key.as_str(), default.as_str()));
                self.filled
                    .push(path.to_owned() + &pointer_step(&key.string().unwrap_or_default()));
            }
        }
        format!("{{{}}}", written.join(", "))
    }
}
