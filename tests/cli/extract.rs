//! `ladder extract`.

use super::*;

const EXTRACT: &str = "extract --schema receipt.json --model m";
const RECEIPT: &str = r#"{"type": "object", "required": ["total"],
    "properties": {"shop": {"type": "string"}, "total": {"type": "number"}}}"#;

/// Takes the first line of the text as the shop, unless there is only one, and its last word as the total.
fn reader() -> Server {
    Server::by(|request| {
        let body = request.body();
        let turn =
            body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap();
        let text = turn.split("\n\n").nth(1).unwrap();
        let shop = text.split_once('\n').map_or("Acme", |(shop, _)| shop.trim());
        let total: f64 =
            text.split_whitespace().last().unwrap().replace(',', ".").parse().unwrap_or(99.0);
        Response::chat(&json!({"shop": shop, "total": total}).to_string())
    })
}

fn shell(server: &Server) -> Shell {
    Shell::openrouter(server).file("receipt.json", RECEIPT)
}

#[test]
fn values_are_traced_dropped_or_refused() {
    let shell = shell(&reader())
        .file("in/a.txt", "\u{feff}Café Lindner\r\nSumme 5,50")
        .file("in/b/c.txt", "Total 7")
        .file("in/d.txt", "Nothing paid")
        .file("in/e.txt", " ")
        .file("in/.hidden", "Total 1");
    let lines = shell.run(&format!("{EXTRACT} in"), "").lines(1);
    let brief: Vec<_> = lines
        .iter()
        .map(|line| {
            json!([
                line["source"],
                line["value"],
                line["dropped"],
                line["attempts"].as_array().unwrap().len()
            ])
        })
        .collect();
    let expected = json!([
        ["in/a.txt", {"shop": "Café Lindner", "total": 5.5}, [], 1],
        ["in/b/c.txt", {"total": 7.0}, ["/shop"], 1],
        ["in/d.txt", null, null, 2],
        ["in/e.txt", null, null, 0],
    ]);
    assert_eq!(json!(brief), expected);
    assert_eq!(
        lines[0]["evidence"],
        json!({
            "/shop": {"start": 0, "end": 13, "quote": "Café Lindner", "line": 1},
            "/total": {"start": 21, "end": 25, "quote": "5,50", "line": 2},
        })
    );
}

#[test]
fn a_field_can_be_exempt_and_the_cache_knows_that() {
    let shell = shell(&reader());
    for (flags, shop) in
        [("", json!(null)), (" --free /shop", json!("Acme")), (" --no-grounding", json!("Acme"))]
    {
        for is_cached in [json!(null), json!(true)] {
            let line =
                &shell.run(&format!("{EXTRACT} --cache c.sqlite{flags}"), "Total 7").lines(0)[0];
            assert_eq!((&line["value"]["shop"], &line["cached"]), (&shop, &is_cached), "{flags}");
        }
    }
    shell.run(&format!("{EXTRACT} --free shop"), "").fails(2, "JSON Pointer");
}

#[test]
fn examples_are_turns_and_must_fit_the_schema() {
    let server = reader();
    let shell = shell(&server)
        .file("good.jsonl", r#"{"input": "Paid 3", "output": {"total": 3}}"#)
        .file("bad.jsonl", r#"{"input": "Paid 3", "output": {"shop": "x"}}"#);
    shell
        .run(&format!("{EXTRACT} --examples good.jsonl --prompt Read: --system Careful."), "Inn\n7")
        .lines(0);
    let messages = &server.requests()[0].body()["messages"];
    assert!(messages[0]["content"].as_str().unwrap().starts_with("Careful."));
    assert_eq!(
        json!([1, 2, 3].map(|turn| &messages[turn]["content"])),
        json!(["Read:\n\nPaid 3", r#"{"total": 3}"#, "Read:\n\nInn\n7"])
    );
    shell.run(&format!("{EXTRACT} --examples bad.jsonl"), "").fails(2, "line 1 does not fit");
}

#[test]
fn rows_are_read_however_they_were_saved_and_formulas_stay_text() {
    let expected = "source,line,id,shop,total,dropped,doubted,error\nrows,2,a,'=Inn,7.0,,,\nrows,5,b,,-2.0,/shop,,\n";
    for rows in [
        "id,text\na,\"=Inn\n7\"\n\nb,Back -2\n",
        "\u{feff}Id; Text \r\na;\"=Inn\r\n7\"\r\n;\r\nb;Back -2;",
        "id\ttext\na\t\"=Inn\n7\"\n\nb\tBack -2\n",
        "\n{\"id\": \"a\", \"text\": \"=Inn\\n7\"}\n\n\n{\"id\": \"b\", \"text\": \"Back -2\"}",
    ] {
        let ran = shell(&reader())
            .file("rows", rows)
            .run(&format!("{EXTRACT} rows --column text --format csv"), "");
        assert_eq!((ran.code, ran.out.as_str()), (0, expected), "{rows}: {}", ran.err);
    }
    let shell = shell(&reader()).file("rows", "id,body\n1,Total 7, or 8\n2,Total 9\n");
    assert!(
        shell.run(&format!("{EXTRACT} rows --column text"), "").err.contains("one of: id, body")
    );
    assert!(shell.run(&format!("{EXTRACT} rows --column body"), "").out.contains("more cells"));
    let shell = shell.file("rows", "size,body\n27\",\"Total\n7\"\n");
    assert_eq!(shell.run(&format!("{EXTRACT} rows --column body"), "").code, 0);
    let shell = shell.file("rows", "id,body\n1,\"Total 7\n2,Total 8\n");
    shell.run(&format!("{EXTRACT} rows --column body"), "").fails(2, "rows: line 2 opens a quote");
}

#[test]
fn a_table_resumes_and_holds_only_today_s_documents() {
    let server = reader();
    let command = format!("{EXTRACT} in --out in/out.csv");
    let shell = shell(&server).file("in/a", "Inn\n1").file("in/b", "Pub\n2");
    shell.run(&command, "").lines(0);
    let shell = shell.file("in/a", "Inn\n3");
    shell.run(&command, "").lines(0);
    assert_eq!(
        shell.read("in/out.csv"),
        "source,shop,total,dropped,doubted,error\nin/a,Inn,3.0,,,\nin/b,Pub,2.0,,,\n"
    );
    shell.run(&format!("{EXTRACT} ./in/ --out in/out.csv"), "").lines(0);
    assert_eq!(server.requests().len(), 3);

    let shell = shell.file("mine.csv", "text\nTotal 7\n");
    shell
        .run(&format!("{EXTRACT} mine.csv --column text --out mine.csv"), "")
        .fails(2, "name another file");
    shell.run(&format!("{EXTRACT} mine.csv"), "").fails(2, "give --column");
    assert_eq!(shell.read("mine.csv"), "text\nTotal 7\n");
}

#[test]
fn documents_of_each_format_are_read_and_a_damaged_one_fails_alone() {
    let reply = r#"{"total": "84,50 €"}"#;
    let server = Server::by(move |_| Response::chat(reply));
    let shell = shell(&server).copy_of("examples/documents").file("cut.pdf", "%PDF-1.4\n1 0 obj");
    let files = "invoice.pdf invoice.docx invoice.eml invoice.html cut.pdf";
    let lines = shell.run(&format!("{EXTRACT} {files}"), "").lines(1);
    for line in &lines[..4] {
        assert_eq!(line["value"], json!({"total": 84.5}), "{line}");
        assert_eq!(line["evidence"]["/total"]["quote"], "84,50");
    }
    assert_eq!(lines[0]["evidence"]["/total"]["page"], 2);
    assert!(lines[4]["error"].as_str().unwrap().contains("damaged PDF"));

    shell.run("ask Read --input invoice.pdf --model m", "").lines(0);
    assert!(server.requests()[4].body().to_string().contains("Lindner Optik"));
}

#[test]
fn a_date_that_reads_two_ways_needs_its_order() {
    let shell = Shell::openrouter(&Server::by(|_| Response::chat(r#"{"on": "03/04/2026"}"#)))
        .file("s.json", r#"{"properties": {"on": {"type": "string", "format": "date"}}}"#);
    let run = |flags: &str| {
        let command = format!("extract --schema s.json --model m --cache c.sqlite{flags}");
        shell.run(&command, "Paid 03/04/2026").lines(0).remove(0)
    };
    let unsettled = run("");
    assert_eq!((&unsettled["value"], &unsettled["dropped"]), (&json!({}), &json!(["/on"])));
    assert!(unsettled["reasons"]["/on"].as_str().unwrap().contains("--date-order"));
    assert_eq!(run(" --date-order dmy")["value"], json!({"on": "2026-04-03"}));
    assert_eq!(run(" --date-order mdy")["value"], json!({"on": "2026-03-04"}));
}

#[test]
fn the_page_for_review_shows_doubts_first_and_text_as_text() {
    let shell = shell(&reader())
        .file("in/a", "Inn\nTotal 7")
        .file("in/b", "<script>Pub\nTotal 9.00\nCash 10.00");
    let command = format!("{EXTRACT} in --html in/review.html --out out.csv");
    for _ in ["asked", "resumed"] {
        shell.run(&command, "").lines(0);
        let page = shell.read("in/review.html");
        assert!(page.find("in/b").unwrap() < page.find("in/a").unwrap());
        assert!(page.contains("&lt;script&gt;Pub</mark>") && !page.contains("<script"));
        assert!(page.contains(r#"class="doubted" title="/total">10.00</mark>"#), "{page}");
    }
    assert!(shell.read("out.csv").ends_with("10.0,,/total,\n"));
    shell.run(&format!("{EXTRACT} in --html in/a"), "").fails(2, "name another file");
    shell.run(&format!("{EXTRACT} in --html x --out x"), "").fails(2, "name another file");
}
