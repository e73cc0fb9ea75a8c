//! Reading a book: its cast, its narrator, and each chapter's names, tags and turns.

use crate::{
    Chapter,
    cast::Cast,
    mentions::Finder,
    names::Names,
    narrator, pronouns,
    quotes::Text,
    reading::Reading,
    tokens::Lexicon,
    turns::{self, Utterance},
};

/// The cast, and a reading of each chapter. The narrator is looked for unless one is named.
pub fn book(chapters: &[Chapter], narrator: Option<&str>) -> (Cast, Vec<Reading>) {
    let mut cast = Cast::new(chapters);
    let mut lexicon = Lexicon::default();
    let texts: Vec<_> = chapters
        .iter()
        .map(|chapter| Text::new(chapter, lexicon.read(chapter.text), &mut cast))
        .collect();
    let mut names = Names::new(&mut cast, &mut lexicon, &texts);
    for (text, chapter) in texts.iter().zip(chapters) {
        names.note_tags(text, chapter.text);
    }
    let mut readings = Vec::new();
    for (chapter, text) in texts.into_iter().enumerate() {
        let written = chapters[chapter].text;
        let mentions =
            Finder { chapter, written, text: &text, names: &names, cast: &mut cast }.run();
        readings.push(Reading { turns: turns::read(&text, &mentions), text, mentions });
    }
    for reading in &readings {
        pronouns::learn_genders(&reading.mentions, &mut cast);
    }
    cast.narrator = match narrator {
        Some(name) => Some(cast.admit(name)),
        None => narrator::find(&readings, &mut cast),
    };
    for reading in &mut readings {
        pronouns::resolve(&mut reading.mentions, &cast);
        for at in reading.turns.iter().filter_map(Utterance::tag) {
            if let Some(id) = reading.mentions[at].named() {
                cast.members[id].tags += 1;
            }
        }
    }
    (cast, readings)
}
