//! A stage: the models that answer a question, and any that vote on it first.

use std::{collections::BTreeMap, fmt};

use llm_vote::Rule;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, value},
};

/// The models of a stage. In a file it is a list of them, or an object with these fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self", default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Stage {
    /// The models that vote, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub vote: Vec<String>,
    /// How many must agree. Default 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agree: Option<usize>,
    /// JSON Pointers to what must agree. With none, the whole value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub compare: Vec<String>,
    /// The models that are tried in order. After voters, only if those do not agree.
    pub models: Vec<String>,
    /// The share of right answers for each way of reaching one, as `ladder tune` measured it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub confidence: BTreeMap<String, f64>,
}

impl Stage {
    /// Its voters, and then its other models.
    pub fn all_models(&self) -> impl Iterator<Item = &String> {
        self.vote.iter().chain(&self.models)
    }

    /// The rule of its vote.
    pub fn rule(&self) -> Rule {
        let mut rule = Rule::default();
        rule.agree = self.agree.unwrap_or(rule.agree);
        rule.compare.clone_from(&self.compare);
        rule.confidence.clone_from(&self.confidence);
        rule
    }
}

impl<S: Into<String>> FromIterator<S> for Stage {
    fn from_iter<I: IntoIterator<Item = S>>(models: I) -> Self {
        Self { models: models.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

impl Serialize for Stage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.vote.is_empty() && self.confidence.is_empty() {
            self.models.serialize(serializer)
        } else {
            Self::serialize(self, serializer)
        }
    }
}

/// An untagged enum would hide which field of a plan is at fault.
impl<'de> Deserialize<'de> for Stage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ListOrPlan)
    }
}

struct ListOrPlan;

impl<'de> de::Visitor<'de> for ListOrPlan {
    type Value = Stage;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of models, or an object with `vote` and `models`")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Stage, A::Error> {
        Vec::<String>::deserialize(value::SeqAccessDeserializer::new(list)).map(Stage::from_iter)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, plan: A) -> Result<Stage, A::Error> {
        Stage::deserialize(value::MapAccessDeserializer::new(plan))
    }
}
