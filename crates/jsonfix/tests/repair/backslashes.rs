//! Backslashes that JSON would take for escapes.

use jsonfix::{Certainty, Options, PushParser, RepairKind};
use serde_json::json;

/// Strings in which every backslash is meant as text, though each starts a valid escape.
const MEANT: &[&str] = &[
    r"\frac{1}{2} \times \beta",
    r"3\times4",
    r"\rho = 1.2",
    r"\tau = 5",
    r"\bar x",
    r"5 \text{ kg}",
    r"y = \tan(x)",
    r"input \to output",
    r"x \neq 0",
    r"a \ne b",
    r"so $E = h\nu$ holds",
    r"\nu_{e}",
    r"\fancyhead{Title}",
    r"C:\temp\report.txt",
    r"C:\new",
    r"c:\temp",
    r"Saved to D:\backup\notes\tuesday.",
    r"Z:\tuesday\north.csv",
    r"E:\thesis",
    r".\build\release",
    r"..\tests\total.py",
    r"src\bin\tool.rs",
    r"%APPDATA%\npm",
    r"\\nas\backup\tuesday",
    r"\bcat\b",
    r"\b(red|blue)\b",
];

/// Strings whose control characters are meant, though their escapes look like the start of more.
const CONTROL: &[&str] = &[
    "one\ntwo\tthree",
    "lo = 0\nmid = 4\ni = 0\nu = 1\neq = 2",
    "func f() {\n\text := 1\n\top := 2\n\temp.name\n\tau := 3\n}",
    "name\text\tsize",
    "Vitamin C:\noranges\nlemons",
    "Q:\nwhy\nA:\nbecause",
    "for a in c:\n\tprint(a)",
    "costs $5\ne.g. $6",
    "$a$.\ne) $b$",
    "$$\nx = 1\ne = 2\n$$",
    "\\[\ne^{x}\n\\]",
    " *\tan array",
    "Hello \ni am here",
    "a\r\nb\r\nreport.txt",
    "page one\u{c}page two",
    "\u{8}\u{c}\n\r\t",
    "C:\\dir\\a.txt\nC:\\dir\\b.txt\nthe end",
    "\\frac{1}{2}\ni = 0",
];

#[test]
fn a_meant_backslash_is_kept_and_reported() {
    for meant in MEANT {
        let json = format!(r#"{{"a": ["{meant}"]}}"#);
        for text in [format!("```json\n{json}\n```"), format!(r#"{{a: ['{meant}']}}"#), json] {
            let fixed = jsonfix::to_value(&text).unwrap();
            assert_eq!((fixed.value, fixed.certainty), (json!({"a": [meant]}), Certainty::Sure));
            let mut parser = PushParser::new();
            parser.push(&text);
            assert_eq!(parser.partial().unwrap().decode().ok(), Some(json!({"a": [meant]})));
        }
    }
}

#[test]
fn a_meant_escape_stays_one() {
    for meant in CONTROL {
        let json = json!([meant]).to_string();
        assert_eq!(jsonfix::repair(&json).unwrap().value, json);
        assert_eq!(jsonfix::repair(&format!("Here: {json}")).unwrap().value, json);
    }
}

#[test]
fn both_may_be_in_one_string() {
    let text = r#"{"a": "$x \to \frac{1}{2}$\nnext \\times", "b": "C:\temp\file.txt\nDone"}"#;
    let fixed = jsonfix::repair(text).unwrap();
    let meant = r#"{"a": "$x \\to \\frac{1}{2}$\nnext \\times", "b": "C:\\temp\\file.txt\nDone"}"#;
    assert_eq!(fixed.value, meant);
    let found: Vec<_> = fixed.repairs.iter().map(|at| (at.kind, &text[at.start..at.end])).collect();
    let (command, lone) = (RepairKind::LatexEscape, RepairKind::LoneBackslash);
    assert_eq!(found, [(command, r"\to"), (command, r"\frac"), (lone, r"\"), (lone, r"\")]);
}

#[test]
fn an_option_gives_the_literal_reading() {
    let literal = Options::new().with_literal_escapes(true);
    for meant in MEANT {
        let json = format!(r#"["{meant}"]"#);
        let fixed = literal.repair(&json).unwrap();
        assert_eq!((&*fixed.value, fixed.certainty), (&*json, Certainty::Exact));
        assert!(!fixed.warnings.is_empty(), "{json}");
        assert_eq!(literal.repair(&format!("Here: {json}")).unwrap().value, json);
    }
}
