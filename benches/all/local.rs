//! The features that need no model.

use serde_json::{Value, json};
use test_support::{Response, books};

use crate::{
    Feature, inputs,
    measure::{Bench, Case, Way, least_seconds},
};

pub const FEATURES: [Feature; 7] = [
    Feature { name: "Repair", unit: "items", sizes: [5, 20_000], case: repair },
    Feature { name: "Repair to a schema", unit: "items", sizes: [5, 20_000], case: fitting },
    Feature { name: "Incremental parsing", unit: "items", sizes: [5, 20_000], case: pushing },
    Feature { name: "Tool calls in text", unit: "items", sizes: [5, 20_000], case: tool_calls },
    Feature { name: "Status", unit: "sentences", sizes: [5, 20_000], case: status },
    Feature { name: "Speakers from context", unit: "quotes", sizes: [10, 10_000], case: speakers },
    Feature { name: "Work", unit: "checks", sizes: [1, 100], case: work },
];

fn repair(_: &Bench, items: usize) -> Case {
    let text = inputs::broken(items);
    let is_right = |json: Option<String>| {
        json.and_then(|json| serde_json::from_str::<Value>(&json).ok())
            == Some(inputs::value(items))
    };
    assert!(is_right(Some(jsonfix::repair(&text).unwrap().value.into())));
    let peers = repair_bench::PEERS.into_iter().filter(|(_, peer)| is_right(peer(&text)));
    let times = peers.map(|(name, peer)| (name, least_seconds(|| drop(peer(&text)))));
    Case { peer: times.min_by(|one, other| one.1.total_cmp(&other.1)), ..Case::of(&text) }
        .rust(move |_| drop(jsonfix::repair(&text).unwrap()))
        .command("fix input")
        .and(Way::Python("repair"))
        .and(Way::Node("repair"))
}

fn fitting(_: &Bench, items: usize) -> Case {
    let text = inputs::broken(items).replace("'weight'", "'Weight'");
    let schema = ladder::Schema::new(inputs::schema()).unwrap();
    let format =
        json!({"type": "json_schema", "json_schema": {"name": "lots", "schema": inputs::schema()}});
    Case::of(&text)
        .always(Response::chat(&text))
        .rust(move |_| drop(jsonfix::Options::new().with_schema(&schema).repair(&text).unwrap()))
        .command("fix input --schema schema.json")
        .and(Way::Proxy(&[], json!({"response_format": format})))
        .and(Way::Python("schema"))
        .and(Way::Node("schema"))
}

fn pushing(_: &Bench, items: usize) -> Case {
    let text = inputs::broken(items);
    Case::of(&text)
        .rust(move |_| {
            let mut parser = jsonfix::PushParser::new();
            for chunk in text.as_bytes().chunks(16) {
                parser.push(chunk);
            }
            parser.finish().1.unwrap();
        })
        .and(Way::Python("push"))
        .and(Way::Node("push"))
}

fn tool_calls(_: &Bench, items: usize) -> Case {
    let call = json!({"name": "store", "arguments": inputs::value(items)});
    let text = format!("I will store them.\n<tool_call>{call}</tool_call>");
    let tool = json!({"name": "store", "parameters": inputs::schema()});
    let tools = ladder::declared_tools(&json!([tool]).into()).unwrap();
    Case::of(&text)
        .always(Response::chat(&text))
        .rust(move |_| assert_eq!(tools.parse(&text).calls.len(), 1))
        .command("tool-calls input --tools tools.json")
        .and(Way::Proxy(&[], json!({"tools": [{"type": "function", "function": tool}]})))
}

fn status(_: &Bench, sentences: usize) -> Case {
    let lines: Vec<_> = (0..sentences).map(inputs::sentence).collect();
    let text = format!("{}\n\nSTATUS: DONE\n", lines.join("\n"));
    let detector = jsonfix::Detector::default();
    Case::of(&text)
        .rust(move |_| drop(std::hint::black_box(detector.detect(&text))))
        .command("status input")
        .and(Way::Python("status"))
        .and(Way::Node("status"))
}

fn speakers(_: &Bench, quotes: usize) -> Case {
    let quote = |at: usize| {
        let tag = [" said Ilse.", "", " Tam answered.", "", ""][at % 5];
        format!("“{}”{tag}\n\n{}\n\n", inputs::sentence(at), inputs::sentence(quotes + at))
    };
    let book = json!({"chapters": [books::story(0, &(0..quotes).map(quote).collect::<String>())]});
    Case::of(book.to_string())
        .command("abm-refine --tagged input --out-json out/book.json --strategy context")
}

fn work(_: &Bench, checks: usize) -> Case {
    let line =
        format!("work Go --worker cat --log out/log.jsonl{}", " --check true".repeat(checks));
    Case { programs: checks + 1, ..Case::default() }.command(&line)
}
