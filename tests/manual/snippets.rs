//! Each piece of Rust in the manual, with what it takes for granted. Those of the last release stay here
//! too, until `CHANGELOG.md` gives their upgrade step.

use std::{error::Error, sync::Arc};

use futures_util::TryStreamExt;
use ladder::{
    AskFor, Asker, Extractor, Ladder, Question, Schema, Settings, TypedQuestion,
    answer_cache::Cached,
    grounding::Grounding,
    llm_batch::Batch,
    llm_core::{ChatModel, ChatRequest, Service},
    llm_router::{Model, Provider, Router},
    llm_vote::{Rule, Vote},
    perplexity,
    qwen_repair::QwenRepair,
    tool_calls::{McpServer, ToolChoice, Toolbox},
};
use test_support::{Response, Scripted, Server};

type Outcome = Result<(), Box<dyn Error>>;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Contact {
    name: String,
}

async fn typed() -> Outcome {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Contact {
        name: String,
        email: Option<String>,
    }

    let ladder = ladder::Ladder::ollama("llama3.2")?;
    let contact: Contact =
        ladder.ask("Extract the contact: Maria Okafor, maria@example.org").await?;
    Ok(())
}

#[test]
fn a_blocking_call_gives_a_string_with_or_without_its_quotes() -> Outcome {
    let server = Server::new(["Lima", r#""Lima""#, r#"{"answer": "Lima"}"#].map(Response::chat));
    let ladder = Ladder::endpoint(&server.url, "m")?;
    // Each call has a runtime of its own, so the later ones find the connection of an earlier.
    for _ in 0..3 {
        use ladder::AskFor;

        let city: String = ladder.ask_blocking("What is the capital of Peru?")?;
        assert_eq!(city, "Lima");
    }
    Ok(())
}

async fn checked(ladder: Ladder) -> Outcome {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Stay {
        arrival: u8,
        departure: u8,
    }

    let stay = TypedQuestion::<Stay>::new("We leave on the 9th, having come on the 4th.")?
        .with_system("You read hotel bookings.")
        .with_check(
            |stay| if stay.arrival < stay.departure { Ok(()) } else { Err("arrival comes first") },
        )
        .ask(&ladder)
        .await?;
    Ok(())
}

async fn layers(
    ladder: Ladder,
    [cheap_a, cheap_b, strong]: [Ladder; 3],
    question: Question,
) -> Outcome {
    let cached = ladder.cached("answers.sqlite")?;
    let city: String = cached.ask_for("What is the capital of Peru?").await?;

    let vote = Vote::new(Rule::default().with_compare("/name"))
        .with_voter("a", &cheap_a)
        .with_voter("b", &cheap_b)
        .with_decider(&strong);
    let contact: Contact = vote.ask_for("Extract the contact: Maria Okafor").await?;

    let vote = Vote::new(Rule::default().with_compare("/answer"))
        .with_voter("cheap-a", &cheap_a)
        .with_voter("cheap-b", &cheap_b)
        .with_decider(&strong);
    let answer = vote.ask(&question).await?;

    let questions = ["Name a town.", "Name a port."].map(Question::new);
    let reports = Batch::new().with_reports("answers.jsonl")?.ask_all(&ladder, questions).await?;

    let asker = Cached::open("answers.sqlite", ladder, "llama3.2")?;
    Ok(())
}

#[tokio::test]
async fn a_typed_question_works_on_a_client_of_one_s_own() -> Outcome {
    let my_model = Scripted::saying(["{name: 'Maria Okafor'}"]);
    let router = Router::new(Provider::new(my_model).models(["my-model"]), jsonfix::Options::new());
    let contact: Contact = router.ask_for("Extract the contact: Maria Okafor").await?;
    assert_eq!(contact.name, "Maria Okafor");
    Ok(())
}

async fn router(my_model: Scripted, repair_models: Vec<Model>) -> Outcome {
    let router = Router::new(Provider::new(my_model).models(["my-model"]), jsonfix::Options::new());
    let answer = router.ask(&Question::new("Name a bird.")).await?;

    let router = router.with_repair(QwenRepair::new(jsonfix::Options::new()), repair_models);
    Ok(())
}

#[test]
fn repair() -> Outcome {
    let fixed = jsonfix::repair("Sure! {city: 'Tartu',}")?;
    assert_eq!(fixed.value, r#"{"city": "Tartu"}"#);

    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Price {
        cents: u32,
    }

    let price: Price = jsonfix::loads("It is {Cents: '1250'}.")?;
    assert_eq!(price.cents, 1250);
    assert!(jsonfix::loads::<Price>(r#"{"cents": 12"#).is_err());
    Ok(())
}

async fn extraction(ladder: Ladder, schema: Schema, text: &str) -> Outcome {
    let found = Extractor::new(schema).with_free("/summary")?.extract(&ladder, text).await?;
    println!("{} at {:?}", found.answer.value, found.evidence.get("/total"));
    Ok(())
}

fn grounded(question: Question, schema: Arc<Schema>, text: &str) {
    let question = question.with_check(Grounding::new(text, schema));
}

async fn tools(ladder: Ladder, router: Router, request: ChatRequest, reply: &str) -> Outcome {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Sum {
        terms: Vec<i64>,
    }

    let mut tools = Toolbox::new(jsonfix::Options::new());
    tools.add("sum", "Adds numbers", |sum: Sum| async move {
        Ok::<i64, String>(sum.terms.iter().sum())
    })?;
    let answer = tools.ask(&router, "What is 2 + 3?").await?;
    let calls = tools.parse(reply).calls; // Or only read a reply.

    let judge = tools.judge(&request, ToolChoice::forcing("word_count"));
    let turn = ladder.router().climb(&request, &judge).await?.value;
    Ok(())
}

async fn mcp(mut tools: Toolbox) -> Outcome {
    let server = McpServer::new("notes", "python3", ["notes.py"]).start().await?;
    tools.add_mcp(&server)?; // Dropping `server` kills it.
    Ok(())
}

async fn proxy(settings: Settings, stop_signal: std::future::Ready<()>) -> Outcome {
    use ladder_serve::{Options, Server};
    let server = Server::bind("127.0.0.1:8642".parse()?, settings, Options::default())?;
    server.run(stop_signal).await?;
    Ok(())
}

async fn work(my_model: Scripted) -> Outcome {
    use ladder::worker_audit::{ModelAgent, Program, Team};
    let team = Team::new(
        Program::new("my-agent", ["--yes"]),
        ModelAgent::new(my_model),
        jsonfix::Detector::default(),
    );
    let events: Vec<_> = team.run("Make the tests pass.").try_collect().await?;
    Ok(())
}

async fn speakers(my_model: Scripted) -> Outcome {
    use ladder::abm_refine::{Backend, Config, Files, refine_document};
    let backend = Backend::new("my-model", my_model, jsonfix::Options::new());
    let files = Files::new("combined.json", "combined_refined.json");
    let report = refine_document(&files, &backend, &Config::default()).await?;
    Ok(())
}

async fn documents(router: Router, document: &str) -> Outcome {
    use ladder::doc_assist::{Assistant, Lens};
    let assistant = Assistant::new(router, jsonfix::Options::new());
    let found = assistant.annotate(document, &Lens::depth().with_persona("terry")).await?;
    Ok(())
}

async fn services(request: ChatRequest, key: &str) -> Outcome {
    use perplexity::Draft;
    let ollama = ollama_service::Ollama::new("http://127.0.0.1:11434/v1")?;
    ollama.ready("llama3.2").await?;

    let client = openai_compat::Client::new("http://127.0.0.1:11434/v1")?;
    let reply = client.chat(&request).await?;

    let finding =
        perplexity::Client::new(key)?.verify(&Draft::new("Wrens migrate to Africa.")).await?;
    Ok(())
}

async fn tool_loop() -> Outcome {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Words {
        /// The text whose words are counted.
        text: String,
    }

    let ladder = ladder::Ladder::ollama("qwen3")?;
    let mut tools = ladder::toolbox();
    tools.add("word_count", "Counts words", |words: Words| async move {
        Ok::<_, String>(words.text.split_whitespace().count())
    })?;
    let answer = tools.ask(&ladder, "How many words are in 'to be or not to be'?").await?;
    Ok(())
}

async fn forced_turn() -> Outcome {
    use ladder::llm_core::{ChatRequest, ToolChoice};

    let ladder = ladder::Ladder::ollama("qwen3")?;
    let tools = ladder::declared_tools(&std::fs::read_to_string("examples/tools.json")?.parse()?)?;
    let request = ChatRequest::prompt("Count the words in 'to be or not to be'.");
    let judge = tools.judge(&request, ToolChoice::forcing("word_count"));
    let turn = ladder.router().climb(&request, &judge).await?.value;
    println!("{}", turn.calls[0].arguments);
    Ok(())
}

async fn mcp_server() -> Outcome {
    let server =
        ladder::tool_calls::McpServer::new("notes", "python3", ["notes.py"]).start().await?;
    let mut tools = ladder::toolbox();
    tools.add_mcp(&server)?; // Dropping `server` kills it.
    Ok(())
}
