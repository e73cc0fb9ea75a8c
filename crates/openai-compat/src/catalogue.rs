//! What an endpoint says about its models and about a key. Neither costs tokens.

use llm_core::{Category, ChatError, Price, Scope};
use serde_json::Value;

use crate::Client;

/// A model that an endpoint offers.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ListedModel {
    /// Its id.
    pub id: String,
    /// The request parameters that it takes, if the endpoint lists them.
    pub parameters: Vec<String>,
    /// Whether the server gives this model whatever name it is asked for, as llama.cpp does.
    pub answers_to_any_name: bool,
    /// What it charges, if the endpoint lists that as OpenRouter does.
    pub price: Option<Price>,
}

/// What OpenRouter knows of a key.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct KeyStatus {
    /// The requests to free models that are left today.
    pub free_requests_left: Option<u64>,
    /// The credits left under the key's own limit, if it has one.
    pub credits_left: Option<f64>,
}

/// The list gives dollars for one token, mostly as strings.
fn price(pricing: &Value) -> Option<Price> {
    let per_million = |name: &str| {
        let dollars = pricing[name].as_f64().or_else(|| pricing[name].as_str()?.parse().ok())?;
        Some(dollars * 1e6)
    };
    let price = Price { prompt: per_million("prompt")?, completion: per_million("completion")? };
    price.is_valid().then_some(price)
}

impl Client {
    /// The endpoint's models.
    pub async fn models(&self) -> Result<Vec<ListedModel>, ChatError> {
        let data = self.data("models").await?;
        let listed = |model: &Value| {
            let parameters = model["supported_parameters"].as_array().into_iter().flatten();
            let parameters = parameters.filter_map(Value::as_str).map(str::to_owned).collect();
            // With a `status`, it is one of several that llama.cpp chooses among by name.
            let answers_to_any_name = model["owned_by"] == "llamacpp" && model["status"].is_null();
            Some(ListedModel {
                id: model["id"].as_str()?.to_owned(),
                parameters,
                answers_to_any_name,
                price: price(&model["pricing"]),
            })
        };
        Ok(data.as_array().into_iter().flatten().filter_map(listed).collect())
    }

    /// The state of the key. Only OpenRouter has this route.
    pub async fn key_status(&self) -> Result<KeyStatus, ChatError> {
        let data = self.data("key").await?;
        let free_requests_left = data["free_model_daily_requests"]["remaining"].as_u64();
        Ok(KeyStatus { free_requests_left, credits_left: data["limit_remaining"].as_f64() })
    }

    async fn data(&self, path: &str) -> Result<Value, ChatError> {
        let body = serde_json::from_slice::<Value>(&self.get(path).await?).ok();
        body.and_then(|mut body| Some(body.get_mut("data")?.take())).ok_or_else(|| {
            let message = format!(
                "{}/{path} did not answer as an OpenAI-style API does; check the URL",
                self.endpoint()
            );
            ChatError::new(Category::Permanent, Scope::Request, message)
        })
    }
}
