//! Every cue to who speaks, and its weight.
//!
//! Weights are logarithms of odds, and add. Those of the text were fitted, by maximum likelihood,
//! to the six novels that `docs/measurements.md` names, both as they are and with most labels
//! removed and some made wrong. They were then rounded, and the smallest dropped.

use crate::chain::{Moves, Parts};

/// A person's decision, which no cue outweighs.
pub const CORRECTION: f64 = 30.0;
/// A label that Stage A is sure of. About one in four is wrong, so a tag that names another outweighs it.
pub const CONFIDENT_LABEL: f64 = 4.0;
/// A label under the skip threshold.
pub const DOUBTFUL_LABEL: f64 = 1.5;

/// What lies between a quote and the one before. One of the first six holds, and any of the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// Nothing but a tag: one speech in two parts.
    Split,
    /// Anything else within a paragraph.
    SameParagraph,
    /// A paragraph break.
    Paragraph,
    /// Paragraphs of narration, by their length.
    ShortNarration,
    Narration,
    LongNarration,
    /// The last quote has no closing mark.
    LeftOpen,
    /// The last paragraph ends in narration.
    ActionAfterLast,
    /// This paragraph opens with narration.
    OpensWithAction,
    /// A sentence runs on into the quote.
    Introduced,
    /// Narration gives the reply: "He made no answer."
    ReportedAnswer,
    /// The last quote is a question.
    AfterQuestion,
    /// The last quote addresses somebody by name.
    AfterAddress,
    /// This one does.
    Addresses,
    /// Within a paragraph, it has a tag of its own that names somebody.
    NamedAgain,
    /// Its tag has a verb such as "added".
    Continues,
    /// Its tag has a verb such as "replied".
    Answers,
    /// The first tag of its paragraph has a name or a noun, has a pronoun, or is missing.
    NamedTag,
    PronounTag,
    NoTag,
}

/// Where somebody is mentioned in the narration beside a quote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// The subject of the tag after the quote.
    Tag,
    /// The subject of a tag before it: "Tam asked,".
    LeadingTag,
    /// The subject of any other sentence that runs on into it.
    Introduction,
    /// The last subject before it in its paragraph.
    ActionBefore,
    /// The first subject after it in its paragraph, if it has no tag.
    ActionAfter,
    /// The last subject of the narration before its paragraph.
    ParagraphBefore,
    /// The first subject of the paragraph that leads up to it.
    ParagraphOpening,
    /// The first subject after its paragraph.
    ParagraphAfter,
    /// An object in its tag, or in what leads up to it: "said Ilse to Tam".
    Object,
}

/// How that mention fits a candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// It is their name, or "I" and they are the narrator.
    Named,
    /// It is a noun that the roster gives for them, as it might for others: "the girl".
    Described,
    /// It is a pronoun, and they were just named.
    Antecedent,
    /// It is of the other gender, or in the third person and they are the narrator.
    Excluded,
}

/// A way of being mentioned near a quote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// In narration, within the last few sentences.
    JustNamed,
    /// In narration, within the last few pages.
    Named,
    /// In narration that follows.
    NamedLater,
    /// As a sentence's subject, by name or by pronoun.
    Acted,
    /// In quotes, before or after.
    Addressed,
}

/// What a quote shares with a candidate's quotes in other conversations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Habit {
    /// Its words.
    Words,
    /// The noun in its tag: "said her mother".
    TagNoun,
}

/// Something about a quote that bears on one candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cue {
    Beside(Position, Fit),
    /// The quote addresses them by name.
    Addressed,
    /// It has a "sir" or "madam" that cannot be them.
    AddressedAsOtherGender,
    /// It names them otherwise.
    SpokenOf,
    Habit(Habit),
    Present(Presence),
    Narrator,
    Stranger,
    /// By the logarithm of their speech tags in the book.
    Talkative,
}

impl Link {
    #[rustfmt::skip]
    pub fn add_to(self, moves: &mut Moves) {
        let [stay, turn, pass, enter, join, scene] = match self {
            Self::Split           => [ 6.3,  0.8, -1.9, -2.0, -2.0, -1.9],
            Self::SameParagraph   => [ 3.3,  0.3, -2.3, -2.1, -1.4, -2.1],
            Self::Paragraph       => [-5.7, -4.4, -2.5, -1.6, -3.0, -5.4],
            Self::ShortNarration  => [ 0.0, -1.4, -2.0, -0.7, -1.2, -1.1],
            Self::Narration       => [ 0.2, -0.8, -1.4, -0.8, -0.8,  0.2],
            Self::LongNarration   => [ 0.7, -1.2, -1.1, -0.5, -0.6,  2.0],
            Self::LeftOpen        => [ 7.1,  3.4,  0.0, -0.5, -0.3,  0.0],
            Self::ActionAfterLast => [-0.7,  2.3,  0.2,  0.0,  1.2,  0.0],
            Self::OpensWithAction => [ 0.4,  2.6, -0.3,  0.8,  1.2,  0.0],
            Self::Introduced      => [-0.2,  0.6, -0.3,  0.5,  0.0,  0.7],
            Self::ReportedAnswer  => [ 1.1,  0.0,  0.0, -0.3,  0.0,  0.0],
            Self::AfterQuestion   => [ 0.0, -0.5, -0.3, -0.6, -0.8, -0.4],
            Self::AfterAddress    => [ 0.0,  0.2, -0.3,  0.0, -0.7,  0.3],
            Self::Addresses       => [ 0.0,  0.4,  1.5, -0.4,  0.7,  0.4],
            Self::NamedAgain      => [-2.0, -1.0,  0.8,  1.0,  1.0,  0.0],
            Self::Continues       => [ 0.6,  1.0,  0.3, -0.6, -0.4,  0.0],
            Self::Answers         => [ 0.0, -0.3, -0.3, -1.0, -0.9, -0.3],
            Self::NamedTag        => [-0.3,  0.2,  0.6,  1.6,  1.7,  1.5],
            Self::PronounTag      => [ 0.0,  0.5,  0.0,  0.7,  0.8,  0.4],
            Self::NoTag           => [ 0.0,  0.0,  0.0, -1.3, -1.2,  0.0],
        };
        moves.stay += stay;
        moves.turn += turn;
        moves.pass += pass;
        moves.enter += enter;
        moves.join += join;
        moves.scene += scene;
    }
}

impl Cue {
    #[rustfmt::skip]
    pub fn add_to(self, parts: &mut Parts, strength: f64) {
        use Position as At;
        let [speaks, listens, enters, is_turned_to] = match self {
            Self::Beside(At::Tag, Fit::Named)                   => [ 5.6,  1.0,  0.0,  0.0],
            Self::Beside(At::Tag, Fit::Described)               => [ 3.0,  0.0,  0.0,  0.0],
            Self::Beside(At::Tag, Fit::Antecedent)              => [ 0.7,  0.2,  0.0,  0.0],
            Self::Beside(At::Tag, Fit::Excluded)                => [-3.8,  0.7,  0.0,  0.0],
            Self::Beside(At::LeadingTag, Fit::Named)            => [ 3.8,  0.0,  0.0,  0.0],
            Self::Beside(At::LeadingTag, Fit::Described)        => [ 1.9,  0.0,  0.0,  0.0],
            Self::Beside(At::LeadingTag, Fit::Antecedent)       => [ 0.8, -0.4,  0.0,  0.0],
            Self::Beside(At::LeadingTag, Fit::Excluded)         => [-3.1,  1.0,  0.0,  0.0],
            Self::Beside(At::Introduction, Fit::Named)          => [ 0.0, -0.2,  0.0,  0.0],
            Self::Beside(At::Introduction, Fit::Antecedent)     => [ 0.7,  0.0,  0.0,  0.0],
            Self::Beside(At::Introduction, Fit::Excluded)       => [-0.8,  0.3,  0.0,  0.0],
            Self::Beside(At::ActionBefore, Fit::Named)          => [ 1.6, -0.3,  0.0,  0.0],
            Self::Beside(At::ActionBefore, Fit::Antecedent)     => [ 0.0,  0.2,  0.0,  0.0],
            Self::Beside(At::ActionBefore, Fit::Excluded)       => [-0.8,  0.6,  0.0,  0.0],
            Self::Beside(At::ActionAfter, Fit::Named)           => [ 0.0,  0.9,  0.0,  0.0],
            Self::Beside(At::ActionAfter, Fit::Antecedent)      => [ 0.0, -0.5,  0.0,  0.0],
            Self::Beside(At::ActionAfter, Fit::Excluded)        => [-0.8,  0.0,  0.0,  0.0],
            Self::Beside(At::ParagraphBefore, Fit::Named)       => [ 0.6,  0.2,  0.0,  0.0],
            Self::Beside(At::ParagraphOpening, Fit::Named)      => [ 0.7,  0.6,  0.0,  0.0],
            Self::Beside(At::ParagraphOpening, Fit::Antecedent) => [ 0.0, -0.3,  0.0,  0.0],
            Self::Beside(At::ParagraphOpening, Fit::Excluded)   => [ 0.0, -0.3,  0.0,  0.0],
            Self::Beside(At::ParagraphAfter, Fit::Named)        => [-0.6,  0.9,  0.0,  0.0],
            Self::Beside(At::ParagraphAfter, Fit::Described)    => [ 0.0, -0.2,  0.0,  0.0],
            Self::Beside(At::Object, Fit::Named)                => [ 0.3,  0.8,  0.0,  0.0],
            Self::Beside(At::Object, Fit::Described)            => [ 0.4,  0.6,  0.0,  0.0],
            Self::Beside(At::Object, Fit::Excluded)             => [-0.5, -1.1,  0.0,  0.0],
            Self::Beside(..)                                    => [ 0.0,  0.0,  0.0,  0.0],
            Self::Addressed                                     => [-3.0,  2.8,  0.0,  0.0],
            Self::AddressedAsOtherGender                        => [ 0.0, -1.9,  0.0,  0.0],
            Self::SpokenOf                                      => [-1.6, -0.4,  0.0,  0.0],
            Self::Habit(Habit::Words)                           => [ 1.1,  0.0,  0.0,  0.0],
            Self::Habit(Habit::TagNoun)                         => [ 1.5,  0.2,  0.0,  0.0],
            Self::Present(Presence::JustNamed)                  => [ 0.0,  0.0,  0.5,  0.3],
            Self::Present(Presence::Named)                      => [ 0.0,  0.0,  0.5,  0.5],
            Self::Present(Presence::NamedLater)                 => [ 0.0,  0.0,  0.3,  0.5],
            Self::Present(Presence::Acted)                      => [ 0.0,  0.0,  0.2,  0.2],
            Self::Present(Presence::Addressed)                  => [ 0.0,  0.0,  0.3,  0.3],
            Self::Narrator                                      => [ 0.0,  0.0, -0.6,  0.4],
            Self::Stranger                                      => [ 0.0,  0.0,  2.1,  1.1],
            Self::Talkative                                     => [ 0.0,  0.0,  0.0,  0.2],
        };
        parts.speaks += strength * speaks;
        parts.listens += strength * listens;
        parts.enters += strength * enters;
        parts.is_turned_to += strength * is_turned_to;
    }
}
