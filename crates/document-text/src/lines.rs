//! Writing paragraphs as lines, and the cells of a table's row on one line.

#[derive(Default)]
pub struct Lines {
    text: String,
    /// What parts the text so far from whatever comes next.
    gap: Gap,
    /// The cells that have begun since then, a row's first left out. An empty one keeps its column.
    tabs: usize,
    is_in_row: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    #[default]
    None,
    Space,
    Paragraph,
    Cell,
    Row,
}

impl Lines {
    pub fn write(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        if !self.text.is_empty() {
            self.text.push_str(match self.gap {
                Gap::None => "",
                Gap::Space => " ",
                Gap::Cell if self.tabs == 0 => "\t",
                Gap::Cell => "",
                Gap::Paragraph | Gap::Row => "\n",
            });
        }
        self.text.push_str(&"\t".repeat(std::mem::take(&mut self.tabs)));
        self.text.push_str(text);
        self.gap = Gap::None;
    }

    pub fn space(&mut self) {
        self.gap = self.gap.max(Gap::Space);
    }

    /// Ends a paragraph. The last one of a cell does not end the row's line.
    pub fn paragraph(&mut self) {
        self.gap = self.gap.max(Gap::Paragraph);
    }

    pub fn cell(&mut self) {
        self.tabs += usize::from(self.is_in_row);
        self.is_in_row = true;
        self.gap = self.gap.max(Gap::Cell);
    }

    pub fn row(&mut self) {
        (self.gap, self.tabs, self.is_in_row) = (Gap::Row, 0, false);
    }

    pub fn finish(self) -> String {
        self.text + "\n"
    }
}
