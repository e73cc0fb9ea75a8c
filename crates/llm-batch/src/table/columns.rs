//! A report as a row of cells.

use llm_core::{
    Json, Schema, Subschemas,
    json::{View, pointer_step},
};

/// What a column holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Column {
    /// A part of the job's label.
    Label(&'static str),
    /// A field of the value.
    Field(String),
    /// The whole value, for a schema that names no fields.
    Value,
    /// The fields that the schema allows without naming them.
    Other,
    /// What the report says of the value.
    Remark(&'static str),
}

/// The columns of a table of results: the label, the schema's fields, and then remarks on them.
#[derive(Clone, Debug)]
pub struct Columns(pub(crate) Vec<(String, Column)>);

impl Columns {
    /// The columns for values of `schema`. Jobs that are `rows` of a file also get their line and id.
    pub fn new(schema: &dyn Schema, rows: bool) -> Self {
        let root = schema.source().view();
        let fields = Subschemas::root(root).fields();
        let ours = |name: &str, column| {
            let is_taken = fields.iter().any(|field| field == name);
            (format!("{}{name}", if is_taken { "ladder_" } else { "" }), column)
        };
        let labels: &[_] = if rows { &["source", "line", "id"] } else { &["source"] };
        let mut columns: Vec<_> =
            labels.iter().map(|name| ours(name, Column::Label(name))).collect();
        columns.extend(fields.iter().map(|name| (as_text(name), Column::Field(name.clone()))));
        let is_open = |keyword| root.get(keyword).is_some_and(|others| others.as_str() != "false");
        if fields.is_empty() {
            columns.push(ours("value", Column::Value));
        } else if is_open("additionalProperties") || is_open("patternProperties") {
            columns.push(ours("other", Column::Other));
        }
        columns
            .extend(["dropped", "doubted", "error"].map(|name| ours(name, Column::Remark(name))));
        Self(columns)
    }

    /// The header, as a line of CSV.
    pub fn header(&self) -> String {
        record(self.0.iter().map(|(name, _)| name), b',')
    }

    /// A [report](crate::Report::json) as a line of CSV. A spreadsheet runs none of its cells as a formula.
    pub fn row(&self, report: &Json) -> String {
        record(self.cells(report), b',')
    }

    pub(crate) fn has(&self, wanted: &Column) -> bool {
        self.0.iter().any(|(_, column)| column == wanted)
    }

    pub(crate) fn cells(&self, report: &Json) -> Vec<String> {
        let report = report.view();
        let value = report.get("value");
        let members = value.and_then(View::members).unwrap_or_default();
        let mut others: Vec<_> = members
            .iter()
            .map(|(name, member)| (name.string().unwrap_or_default(), *member))
            .collect();
        let mut cells = Vec::new();
        for (_, column) in &self.0 {
            cells.push(match column {
                Column::Label(name) | Column::Remark(name @ "error") => cell(report.get(name)),
                Column::Field(name) => cell(
                    others.extract_if(.., |(key, _)| key == name).last().map(|(_, member)| member),
                ),
                Column::Value => {
                    others.clear();
                    cell(value)
                }
                Column::Other if others.is_empty() => String::new(),
                Column::Other => {
                    let rest: std::collections::BTreeMap<_, _> = others.drain(..).collect();
                    Json::encode(&rest).unwrap_or_default().to_string()
                }
                Column::Remark(name) => {
                    let listed = report.get(name).and_then(View::items).unwrap_or_default();
                    let mut pointers: Vec<_> =
                        listed.into_iter().filter_map(View::string).collect();
                    // A field that nobody asked for has no column.
                    pointers.extend(others.drain(..).map(|(name, _)| pointer_step(&name)));
                    pointers.join(" ")
                }
            });
        }
        cells
    }
}

fn cell(value: Option<View>) -> String {
    match value {
        Some(value) if value.as_str() != "null" => match value.string() {
            Some(text) => as_text(&text),
            None => value.as_str().to_owned(),
        },
        _ => String::new(),
    }
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn as_text(text: &str) -> String {
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{text}", if is_formula && text != "-" { "'" } else { "" })
}

pub(crate) fn record(cells: impl IntoIterator<Item = impl AsRef<[u8]>>, delimiter: u8) -> String {
    let mut writer =
        csv::WriterBuilder::new().delimiter(delimiter).buffer_capacity(256).from_writer(Vec::new());
    // Writing one record of text to memory cannot fail.
    let _ = writer.write_record(cells);
    String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default()
}
