//! What counts as being in a text, and what becomes of a value that is not.
#![allow(clippy::unwrap_used)]

use std::sync::Arc;

use grounding::Grounding;
use llm_core::{Answer, AskError, Asker, Json, Question, Schema};
use llm_router::{Provider, Router};
use serde_json::{Value, json};
use test_support::{Act, Scripted};

fn schema(source: Value) -> Arc<dyn Schema> {
    Arc::new(jsonfix::Schema::new(source).unwrap())
}

fn found<'a>(text: &'a str, value: &str) -> Option<&'a str> {
    let trace = Grounding::new(text, schema(json!({}))).trace(&value.parse().unwrap());
    trace.evidence.get("").map(|range| &text[range])
}

#[test]
fn a_value_is_found_however_it_is_written() {
    for (text, value, evidence) in [
        ("From HARBOUR\n  BAKERY Ltd", r#""Harbour Bakery""#, "HARBOUR\n  BAKERY"),
        ("Zoë at Cafe\u{301} Lindner", r#""Café Lindner""#, "Cafe\u{301} Lindner"),
        ("İ ﬁnd the Straße", r#""STRASSE""#, "Straße"),
        ("paid by PayPal.", r#""PAYPAL""#, "PayPal"),
        ("call (555) 013-7720.", r#""(555) 013 7720""#, "(555) 013-7720"),
        ("call 555-013-7720", r#""5550137720""#, "555-013-7720"),
        ("St Aidan’s Inc. hires", r#""St Aidan's Inc.""#, "St Aidan’s Inc."),
        ("城市是苏州市", r#""苏州""#, "苏州"),
        ("$1,169.00", "1169", "1,169.00"),
        ("$1,169.00", r#""1169.00""#, "1,169.00"),
        ("1.169,50 €", "1169.5", "1.169,50"),
        ("1\u{a0}169,50 €", "1169.5", "1\u{a0}169,50"),
        ("CHF 1'169.50", "1169.5", "1'169.50"),
        ("Rs 1,50,000", "150000", "1,50,000"),
        ("EUR 5,50", "5.5", "5,50"),
        ("合計１２００円", "1200", "１２００"),
        ("pay 70k", "70000", "70k"),
        ("pay $70-85K", "70000", "70"),
        ("raised $2.5M", "2500000", "2.5M"),
        ("VAT 15%", "0.15", "15%"),
        ("off -$5.00", "-5", "-$5.00"),
        ("rated 4/5", "4", "4"),
        ("3 x 4.50", "4.5", "4.50"),
        ("bolt,3,4.50", "4.5", "4.50"),
        ("12kg", "12", "12"),
        ("Three rooms", "3", "Three"),
        ("two hundred and twenty-five seats", "225", "two hundred and twenty-five"),
        ("a dozen eggs", "12", "dozen"),
        ("on 3rd of March, 2026", r#""2026-03-03""#, "3rd of March, 2026"),
        ("Sept. 5th 2026", r#""2026-09-05""#, "Sept. 5th 2026"),
        ("Table 2 May 14, 2026", r#""2026-05-14""#, "May 14, 2026"),
        ("03/14/26 08:41", r#""2026-03-14T08:41:00Z""#, "03/14/26"),
        ("am 14.03.2026", r#""2026-03-14""#, "14.03.2026"),
        ("3. März 2026", r#""2026-03-03""#, "3. März 2026"),
        ("14-Mar-26", r#""2026-03-14""#, "14-Mar-26"),
        ("2026年3月4日", r#""2026-03-04""#, "2026年3月4"),
        ("3–5 June 2026", r#""2026-06-05""#, "3–5 June 2026"),
        ("2026-03-14", r#""March 14, 2026""#, "2026-03-14"),
        ("In 2026 we open on October 3.", r#""2026-10-03""#, "October 3"),
        ("since March 2019", r#""2019-03""#, "March 2019"),
        ("owes -1 234,50", "-1234.5", "-1 234,50"),
        ("Tax (1,234.00)", "-1234", "1,234.00"),
        ("Coupon 12.50-\n", "-12.5", "12.50"),
        ("Total-----45.00", "45", "45.00"),
        ("Total —45.00", "45", "45.00"),
        ("CAD45.00", "45", "45.00"),
        ("1½ cups", "1.5", "1½"),
        ("due $45.00", r#""$45.00""#, "$45.00"),
        ("Acme™ Ltd", r#""Acme""#, "Acme"),
        ("Maria Okafor¹", r#""Maria Okafor""#, "Maria Okafor"),
        ("in C++ and C", r#""C++""#, "C++"),
        ("grade A-, then", r#""A-""#, "A-"),
        ("see https://example.org/a.", r#""https://example.org/a""#, "https://example.org/a"),
        ("Invoice 1042 March 14, 2026", r#""2026-03-14""#, "March 14, 2026"),
        ("14 Mar 26", r#""2026-03-14""#, "14 Mar"),
        ("Jan 5, '26", r#""2026-01-05""#, "Jan 5, '26"),
        ("14. Dez. 2026", r#""2026-12-14""#, "14. Dez. 2026"),
        ("on 14 March\n2026", r#""2026-03-14""#, "14 March\n2026"),
        ("1 ½ cups", "1.5", "1 ½"),
        ("email=a@b.example?x", r#""a@b.example""#, "a@b.example"),
        ("+1-555-123-4567", r#""555-123-4567""#, "555-123-4567"),
        ("2019 –2021", r#""2021""#, "2021"),
        ("Acme Store# 12", r#""Acme Store""#, "Acme Store"),
        ("at 3.30pm", r#""15:30""#, "3.30pm"),
        ("à 14h30", r#""14:30:00""#, "14h30"),
        ("um 9.15 Uhr", r#""09:15""#, "9.15 Uhr"),
        ("two and a half hours", "2.5", "two and a half"),
        ("a two-and-a-half-hour film", "2.5", "two-and-a-half"),
        ("2 and a\nhalf hours", "2.5", "2 and a\nhalf"),
        ("two and a half million", "2500000", "two and a half million"),
        ("for two and a half-price ticket", "2", "two"),
        ("um 9 Uhr 30", r#""09:30""#, "9 Uhr 30"),
        ("doors at 7pm", r#""19:00:00""#, "7pm"),
        ("TOTAL RM9.00", "9", "9.00"),
        ("ROUNDING -RM0.02", "-0.02", "-RM0.02"),
        ("Rp9.000", "9000", "9.000"),
        ("TOTAL RM 7.70", r#""RM7.70""#, "RM 7.70"),
        ("1,789 €/l, Summe 53,67", "1.789", "1,789"),
        ("this 20th day of May, 2014", r#""2014-05-20""#, "20th day of May, 2014"),
        ("for two (2) years", r#""two years""#, "two (2) years"),
        ("for two years", r#""2 years""#, "two years"),
        ("Acme, L.L.C. agrees", r#""Acme LLC""#, "Acme, L.L.C"),
        ("Acme LLC agrees", r#""Acme L.L.C.""#, "Acme LLC"),
        ("Summe 9,00 €", r#""EUR""#, "€"),
        ("A$5", r#""AUD""#, "A$"),
        ("RM9.00", r#""MYR""#, "RM"),
        ("14 marca 2026", r#""2026-03-14""#, "14 marca 2026"),
        ("14 марта 2026 г.", r#""2026-03-14""#, "14 марта 2026"),
        ("14 de março de 2026", r#""2026-03-14""#, "14 de março de 2026"),
        ("14 Ağustos 2026", r#""2026-08-14""#, "14 Ağustos 2026"),
        ("03/04/2026, due 25/04/2026", r#""2026-04-03""#, "03/04/2026"),
        ("am 03.04.2026", r#""2026-04-03""#, "03.04.2026"),
        ("8:30 in the evening", r#""20:30:00Z""#, "8:30 in the evening"),
        ("9:00 EST", r#""09:00:00-05:00""#, "9:00 EST"),
        ("3 May 2026 at 9:00, 4 May 2026 at 10:00", r#""2026-05-04T10:00:00Z""#, "4 May 2026"),
        ("Rp. 9.000", "9000", "9.000"),
        ("$3.459 a gallon", "3.459", "3.459"),
        ("Price (€)", r#""EUR""#, "€"),
        ("14. maaliskuuta 2026", r#""2026-03-14""#, "14. maaliskuuta 2026"),
        ("3 May 2026", r#""2026-05-03T00:00:00Z""#, "3 May 2026"),
        ("minus 5 degrees", "-5", "minus 5"),
        ("1 1/2 cups", "1.5", "1 1/2"),
    ] {
        assert_eq!(found(text, value), Some(evidence), "{value} in {text}");
    }
}

#[test]
fn a_part_of_a_word_or_a_number_is_not() {
    for (text, value) in [
        ("Adamant", r#""Ada""#),
        ("two and a half hours", "2"),
        ("at 3.30pm", r#""03:30""#),
        ("2 and a half hours", "2"),
        ("Total 4.50\nPM Services", r#""16:50""#),
        ("Rent £9.50 pm", r#""21:50""#),
        ("um 9 Uhr 30", r#""09:00""#),
        ("McDonald", r#""Donald""#),
        ("nowhere", r#""now here""#),
        ("Café", r#""Cafe""#),
        ("C++", r#""C#""#),
        ("ingrid.solberg@example.org", r#""solberg@example.org""#),
        ("anything at all", r#""""#),
        ("a - b", r#"" - ""#),
        ("1,169.00", "169"),
        ("1,169.00", "1"),
        ("1,169.00", r#""169""#),
        ("5,50", "50"),
        ("5.50", "5"),
        ("70k", "70"),
        ("-4 degrees", "4"),
        ("555-0142", "-142"),
        ("vitamin B12", "12"),
        ("postcode 4109", r#""04109""#),
        ("12345678901234567891", "12345678901234567890"),
        ("twenty-five", "5"),
        ("someone", "1"),
        ("1½ cups", "11"),
        ("1½ cups", "1"),
        ("1\u{202f}169,00", "169"),
        ("-45.00", r#""45.00""#),
        ("45.00", r#""-45.00""#),
        ("-$45.00", r#""$45.00""#),
        ("€45.00", r#""$45.00""#),
        ("$5 million", r#""5""#),
        ("Total-----45.00", "-45"),
        ("A+", r#""A-""#),
        ("C++", r#""C""#),
        ("ingrid.solberg@example.org", r#""ingrid-solberg@example.org""#),
        ("https://example.org/a/b", r#""https://example.org/a""#),
        ("INV-2026-0042", r#""INV-2026""#),
        ("555-123-4567", r#""555-123""#),
        ("October 3", r#""2026-10-03""#),
        ("3 March 2025, not 2026", r#""2026-03-03""#),
        ("March 2026", r#""2026-03-01""#),
        ("3 March 2026", r#""2026-03-03T09:30:00""#),
        ("3 14 2026", r#""2026-03-14""#),
        ("12:15 am", r#""12:15""#),
        ("8:30 in the evening", r#""08:30""#),
        ("AB-7H15-C", r#""07:15""#),
        ("9:00 EST", r#""09:00:00Z""#),
        ("2026-03-14T09:00:00+01:00", r#""2026-03-14T09:00:00+02:00""#),
        ("Signed on 3 May 2026. Doors open at 9:30.", r#""2026-05-03T09:30:00Z""#),
        ("3 May 2026 at 9:00, 4 May 2026 at 10:00", r#""2026-05-04T09:00:00Z""#),
        ("$1.5M", "1.5"),
        ("Rp9.000", "9"),
        ("3 May 2026 at 9:30", r#""2026-05-03T00:00:00Z""#),
        ("minus 5", "5"),
        ("1/2 cup", "2"),
        ("1/2 cup", "1"),
        ("5 mW", r#""5 MW""#),
        ("$5", r#""CAD""#),
        ("$5, all in CAD", r#""USD""#),
        ("03/04/2026", r#""2026-04-03""#),
        ("03/04/2026", r#""2026-03-04""#),
        ("03/04/2026, due 25/04/2026", r#""2026-03-04""#),
    ] {
        assert_eq!(found(text, value), None, "{value} in {text}");
    }
}

#[test]
fn choices_booleans_nulls_and_free_fields_are_exempt() {
    let item = json!({"properties": {"kind": {"anyOf": [{"$ref": "#/$defs/kind"}, {"type": "string"}]}, "note": {}, "n": {}}});
    let source = json!({"$defs": {"kind": {"enum": ["bird"]}}, "properties": {"items": {"items": item}, "score": {}}});
    let grounding = Grounding::new("Nothing.", schema(source));
    for unknown in ["score", "/scor", "/items/note"] {
        assert!(grounding.clone().with_free(unknown).is_err(), "{unknown}");
    }
    let grounding = grounding.with_free("/items/*/note").unwrap().with_free("/score").unwrap();
    let items = json!([{"kind": "bird", "note": ["x"], "n": null}, {"kind": "fish", "n": true}]);
    assert_eq!(
        grounding.trace(&json!({"items": items, "score": 3}).into()).ungrounded,
        ["/items/1/kind"]
    );
}

const TEXT: &str = "Harbour Bakery: 2 rolls, 1 tart. Total 12.10";

async fn extract(model: &Scripted) -> Result<Answer, AskError> {
    let item = json!({"required": ["name"], "properties": {"name": {"type": "string"}}});
    let properties = json!({"shop": {"type": "string"}, "city": {"type": ["string", "null"]}, "items": {"type": "array", "items": item}});
    let schema = schema(json!({"required": ["shop", "city", "items"], "properties": properties}));
    let mut question = Question::new(TEXT).with_check(Grounding::new(TEXT, schema.clone()));
    question.schema = Some(schema);
    Router::new(Provider::new(model.clone()).models(["a", "b"]), jsonfix::Options::new())
        .ask(&question)
        .await
}

#[tokio::test]
async fn when_the_models_are_used_up_the_fullest_answer_is_kept_without_its_inventions() {
    let fuller = r#"{"shop": "Harbour Bakery", "city": "Oban", "items": [{"name": "pie"}, {"name": "rolls"}], "tax": 0.9, "total": 12.10}"#;
    let thinner = r#"{"shop": "Harbour Bakery", "city": "Oban", "items": []}"#;
    let model = Scripted::saying([thinner, fuller, thinner, thinner, thinner, thinner]);
    let answer = extract(&model).await.unwrap();
    let kept =
        r#"{"shop": "Harbour Bakery", "city": null, "items": [{"name": "rolls"}], "total": 12.10}"#;
    assert_eq!(answer.value, kept.parse::<Json>().unwrap());
    assert_eq!(answer.dropped, ["/city", "/items/0", "/tax"]);
    assert_eq!((answer.model.as_str(), model.models().join(" ")), ("a", "a a a b b b".into()));
    assert!(format!("{:?}", model.requests()[1]).contains("given for /city"));
}

#[tokio::test]
async fn a_required_value_that_is_not_in_the_text_means_no_answer() {
    for reply in [
        r#"{"shop": "Acme", "city": null, "items": []}"#,
        r#"{"shop": "Harbour Bakery", "city": null, "items": [{"name": "pie"}, {"name": "bun"}]}"#,
    ] {
        assert!(extract(&Scripted::by(move |_| Act::say(reply))).await.is_err(), "{reply}");
    }
}

#[tokio::test]
async fn no_item_of_a_tuple_takes_the_place_of_a_dropped_one() {
    let place = json!({"prefixItems": [{"type": "number"}, {"type": "number"}]});
    let grounding = Grounding::new("Longitude 26.7", schema(json!({"properties": {"at": place}})));
    let answer = json!({"at": [58.4, 26.7]}).into();
    let complaint = llm_core::Check::check(&grounding, &answer).await.unwrap_err();
    assert_eq!(complaint.fallback.unwrap().dropped, ["/at"]);
}

proptest::proptest! {
    #[test]
    fn no_text_upsets_the_reading_of_printed_values(pieces in proptest::collection::vec("[0-9]{1,4}|[.,:/ \n+(-]|total|may|pm|h|rm|€|é|年|utc|minus|\u{301}|\\PC", 0..30), cut in 0..30_usize) {
        let (text, printed) = (pieces.concat(), pieces[cut.min(pieces.len())..].concat());
        let source = text_values::TextIndex::new(&text);
        let number = source.read_number(&printed, false).map(|number| number.parse::<Json>().unwrap());
        let moment = source.read_moment(&printed, text_values::Moment::DateTime);
        let rows: Vec<_> = pieces.iter().map(|name| json!({"name": name, "total": number})).collect();
        let answer = json!({"total": number, "may": moment, "pm": printed, "rows": rows});
        for (_, cited) in Grounding::new(&text, schema(json!({}))).trace(&answer.into()).evidence.iter() {
            proptest::prop_assert_eq!(text.get(cited.start..cited.end), Some(&*cited.quote));
        }
    }

    #[test]
    fn any_evidence_is_a_slice_of_the_text(text in "([0-9.,:/ kmeé€İß½年-]|\u{301}|\u{200b}|may|two|\\PC){0,24}", start in 0..24_usize) {
        let value = json!([text.chars().skip(start).take(5).collect::<String>(), text, start]);
        for (_, cited) in Grounding::new(&text, schema(json!({}))).trace(&value.into()).evidence.iter() {
            proptest::prop_assert!(text.get(cited.start..cited.end) == Some(&cited.quote));
        }
    }
}
