//! What stands around each quote: what parts it from the last, and who acts beside it.

use std::ops::Range;

use crate::{
    english::Class,
    mentions::{self, Form, Mention, Role, within},
    quotes::Text,
    tokens::{Kind, Token},
    weights::{Link, Position},
};

/// A tag's verb stands within this many tokens of its quote, or of its subject.
const TAG_REACH: usize = 6;
/// The most tokens in narration that is a mere pause in a conversation, and in one that is no new scene.
const SHORT_NARRATION: usize = 40;
const LONG_NARRATION: usize = 150;

pub struct Utterance {
    pub links: Vec<Link>,
    /// Whether it is the first quote of its paragraph.
    pub opens_paragraph: bool,
    /// The people around the quote, by their places among the chapter's mentions.
    pub neighbours: Vec<(Position, usize)>,
}

impl Utterance {
    /// Whether it is the rest of the speech that the last quote began.
    pub fn is_split_off(&self) -> bool {
        self.links.contains(&Link::Split)
    }

    /// The subject of the quote's tag, whether that follows or introduces it.
    pub fn tag(&self) -> Option<usize> {
        let is_tag = |position| {
            matches!(position, Position::Tag | Position::LeadingTag | Position::Introduction)
        };
        self.neighbours.iter().find(|(position, _)| is_tag(*position)).map(|(_, mention)| *mention)
    }
}

/// The narration between two quotes, cut at its first and last paragraph break.
struct Gap {
    /// The tag of the quote before, if it has one.
    tag: Range<usize>,
    /// The rest of that quote's paragraph.
    tail: Range<usize>,
    /// Whole paragraphs.
    middle: Range<usize>,
    /// The start of the next quote's paragraph. With no break, it is the tail.
    head: Range<usize>,
    has_break: bool,
}

/// The narration on both sides of a quote.
struct Setting<'a> {
    before: &'a Gap,
    after: &'a Gap,
    /// The nearest part of `before` that has words.
    lead: &'a Range<usize>,
    /// Its last sentence, if that runs on into the quote.
    introduction: Option<Range<usize>>,
}

struct Reader<'a> {
    text: &'a Text,
    mentions: &'a [Mention],
    /// Whether most quotes end in a quotation mark, so that a missing one means something.
    has_marks: bool,
}

fn is_mark(token: &Token) -> bool {
    token.kind == Kind::QuotationMark
}

pub fn read(text: &Text, mentions: &[Mention]) -> Vec<Utterance> {
    let ends = text.quotes.iter().filter_map(|quote| text.tokens[quote.tokens.clone()].last());
    let has_marks = 2 * ends.filter(|end| is_mark(end)).count() > text.quotes.len();
    let reader = Reader { text, mentions, has_marks };
    let gaps: Vec<_> = (0..=text.quotes.len()).map(|at| reader.gap(at)).collect();
    let mut turns: Vec<_> =
        (0..text.quotes.len()).map(|at| reader.turn(at, &gaps[at], &gaps[at + 1])).collect();
    // Who speaks next is shown anywhere in the paragraph, and not only beside its first quote.
    for paragraph in turns.chunk_by_mut(|_, next| !next.opens_paragraph) {
        let link = match paragraph.iter().find_map(Utterance::tag).map(|tag| mentions[tag].form) {
            Some(Form::Name | Form::Noun) => Link::NamedTag,
            Some(Form::Pronoun | Form::FirstPerson) => Link::PronounTag,
            None => Link::NoTag,
        };
        paragraph[0].links.push(link);
    }
    turns
}

impl Reader<'_> {
    fn tokens(&self, range: &Range<usize>) -> &[Token] {
        &self.text.tokens[range.clone()]
    }

    fn has(&self, range: &Range<usize>, class: Class) -> bool {
        self.tokens(range).iter().any(|token| token.is(class))
    }

    fn has_words(&self, range: &Range<usize>) -> bool {
        self.tokens(range).iter().any(|token| token.word().is_some())
    }

    /// The last token of `range` that is no quotation mark or break.
    fn ending(&self, range: &Range<usize>) -> Option<Kind> {
        let mut kinds = self.tokens(range).iter().map(|token| token.kind);
        kinds.rfind(|kind| !matches!(kind, Kind::QuotationMark | Kind::Paragraph))
    }

    fn in_role(
        &self,
        range: &Range<usize>,
        role: Role,
    ) -> impl DoubleEndedIterator<Item = &Mention> + use<'_> {
        within(self.mentions, range).iter().filter(move |mention| mention.role == role)
    }

    fn gap(&self, at: usize) -> Gap {
        let all = self.text.gap(at);
        let is_break = |at: &usize| self.text.tokens[*at].kind == Kind::Paragraph;
        let first_break = if at == 0 { Some(0) } else { all.clone().find(is_break) };
        let tail_end = first_break.unwrap_or(all.end);
        let tag_end = at.checked_sub(1).and_then(|quote| self.tag_end(quote, all.start..tail_end));
        let tag_end = tag_end.unwrap_or(all.start);
        let head_start = all.clone().rfind(is_break).map_or(tag_end, |last| last + 1);
        Gap {
            tag: all.start..tag_end,
            tail: tag_end..tail_end,
            middle: tail_end..head_start.max(tail_end),
            head: head_start..all.end,
            has_break: first_break.is_some(),
        }
    }

    /// Where the first sentence of `after` ends, if it is the quote's tag.
    fn tag_end(&self, quote: usize, after: Range<usize>) -> Option<usize> {
        let stop = after.clone().find(|&at| self.text.tokens[at].ends_sentence());
        let sentence = after.start..stop.map_or(after.end, |stop| stop + 1);
        let first_word = self.tokens(&sentence).iter().find(|token| token.word().is_some())?;
        let is_tag = match self.ending(&self.text.quotes[quote].tokens) {
            Some(Kind::Pause(',')) => true,
            Some(Kind::Stop('.')) => !first_word.is_capital,
            _ => self.starts_tag(sentence.clone()) || !first_word.is_capital,
        };
        // A later clause may introduce the next quote: `"No," said Tam, and Ilse asked, "Why?"`
        let introducer =
            self.introduction(&sentence).and_then(|sentence| self.introducer(&sentence));
        let next_speaker = introducer
            .filter(|mention| mention.role == Role::Secondary && mention.form == Form::Name);
        is_tag.then(|| next_speaker.map_or(sentence.end, |mention| mention.tokens.start))
    }

    /// Whether a verb of speech comes early in `words`.
    fn starts_tag(&self, words: Range<usize>) -> bool {
        self.tokens(&words).iter().take(TAG_REACH).any(|token| token.is(Class::Speech))
    }

    /// The last sentence of `before`, if it runs on into the quote.
    fn introduction(&self, before: &Range<usize>) -> Option<Range<usize>> {
        let last = before.clone().rfind(|&at| self.text.tokens[at].word().is_some())?;
        let start = (before.start..last).rfind(|&at| self.text.tokens[at].ends_sentence());
        let runs_on = !self
            .tokens(&(last..before.end))
            .iter()
            .any(|token| matches!(token.kind, Kind::Stop(_)));
        runs_on.then(|| start.map_or(before.start, |stop| stop + 1)..before.end)
    }

    /// The subject of an introduction's last verb of speech, or else of its sentence.
    fn introducer(&self, sentence: &Range<usize>) -> Option<&Mention> {
        let verb = sentence.clone().rfind(|&at| self.text.tokens[at].is(Class::Speech));
        let of_verb = verb.and_then(|verb| {
            let clause = within(self.mentions, &(sentence.start..verb)).iter();
            clause.rev().find(|mention| matches!(mention.role, Role::Subject | Role::Secondary))
        });
        of_verb.or_else(|| self.in_role(sentence, Role::Subject).next())
    }

    fn turn(&self, at: usize, before: &Gap, after: &Gap) -> Utterance {
        let lead = match () {
            _ if self.has_words(&before.head) || !before.has_break => &before.head,
            _ if self.has_words(&before.middle) => &before.middle,
            _ => &before.tail,
        };
        let setting = Setting { before, after, lead, introduction: self.introduction(lead) };
        let neighbours = self.neighbours(&setting);
        let place = |mention: &Mention| mentions::before(self.mentions, mention.tokens.start);
        Utterance {
            links: self.links(at, &setting, &neighbours),
            opens_paragraph: before.has_break,
            neighbours: neighbours.iter().map(|&(position, who)| (position, place(who))).collect(),
        }
    }

    fn neighbours(&self, setting: &Setting) -> Vec<(Position, &Mention)> {
        let Setting { before, after, lead, introduction } = setting;
        let subjects = |range: &Range<usize>| self.in_role(range, Role::Subject);
        let tag = subjects(&after.tag).next();
        let has_head = self.has_words(&before.head);
        let has_middle = self.has_words(&before.middle);
        let mut found = vec![(Position::Tag, tag)];
        match introduction {
            Some(sentence) => {
                let subject = self.introducer(sentence);
                let is_tag = subject
                    .is_some_and(|subject| self.starts_tag(subject.tokens.end..sentence.end));
                found.push((
                    if is_tag { Position::LeadingTag } else { Position::Introduction },
                    subject,
                ));
            }
            None if has_head => found.push((Position::ActionBefore, subjects(lead).next_back())),
            None if has_middle => {
                found.push((Position::ParagraphBefore, subjects(lead).next_back()))
            }
            None => {}
        }
        if before.has_break && (has_head || has_middle) {
            let start = (lead.start..lead.end - 1)
                .rfind(|&at| self.text.tokens[at].kind == Kind::Paragraph);
            let paragraph = start.unwrap_or(lead.start)..lead.end;
            found.push((Position::ParagraphOpening, subjects(&paragraph).next()));
        }
        if tag.is_none() {
            found.push((Position::ActionAfter, subjects(&after.tail).next()));
        }
        if after.has_break {
            let later = after.middle.start..after.head.end;
            found.push((Position::ParagraphAfter, subjects(&later).next()));
        }
        let beside = [&after.tag, introduction.as_ref().unwrap_or(&before.head)];
        let object = beside.iter().flat_map(|range| within(self.mentions, range)).find(|mention| {
            matches!(mention.role, Role::Object | Role::Secondary) && mention.form != Form::Pronoun
        });
        found.push((Position::Object, object));
        found.into_iter().filter_map(|(position, mention)| Some((position, mention?))).collect()
    }

    /// What parts quote `at` from the one before.
    fn links(
        &self,
        at: usize,
        setting: &Setting,
        neighbours: &[(Position, &Mention)],
    ) -> Vec<Link> {
        let Setting { before: gap, after, introduction, .. } = setting;
        let Some(last) = at.checked_sub(1).map(|last| &self.text.quotes[last].tokens) else {
            return Vec::new();
        };
        let has_tail = self.has_words(&gap.tail);
        let is_direct = !self.has_words(&gap.middle);
        let is_tagged = neighbours.iter().any(|(position, _)| *position == Position::Tag);
        let distance = match gap.middle.len() {
            _ if !gap.has_break && !has_tail && !gap.tag.is_empty() && !is_tagged => Link::Split,
            _ if !gap.has_break => Link::SameParagraph,
            _ if is_direct => Link::Paragraph,
            length if length <= SHORT_NARRATION => Link::ShortNarration,
            length if length <= LONG_NARRATION => Link::Narration,
            _ => Link::LongNarration,
        };
        let tag_has =
            |class| introduction.iter().chain([&after.tag]).any(|tag| self.has(tag, class));
        let is_named = neighbours.iter().any(|(position, mention)| {
            matches!(position, Position::Tag | Position::LeadingTag) && mention.form == Form::Name
        });
        let is_closed = self.tokens(last).iter().rev().take(2).any(is_mark);
        let mut signs = vec![
            (distance, true),
            (Link::LeftOpen, self.has_marks && !is_closed),
            (Link::Continues, tag_has(Class::Continuing)),
            (Link::NamedAgain, is_named && !gap.has_break),
        ];
        if gap.has_break {
            let addresses = |quote| {
                self.in_role(quote, Role::Addressed).any(|mention| mention.form == Form::Name)
            };
            let reports_answer =
                distance == Link::ShortNarration && self.has(&gap.middle, Class::Answering);
            signs.extend([
                (Link::ActionAfterLast, has_tail && is_direct),
                (Link::OpensWithAction, self.has_words(&gap.head) && is_direct),
                (Link::Introduced, introduction.is_some()),
                (Link::ReportedAnswer, reports_answer && introduction.is_none()),
                (Link::AfterQuestion, self.ending(last) == Some(Kind::Stop('?'))),
                (Link::AfterAddress, addresses(last)),
                (Link::Addresses, addresses(&self.text.quotes[at].tokens)),
                (Link::Answers, tag_has(Class::Answering)),
            ]);
        }
        signs.into_iter().filter(|(_, holds)| *holds).map(|(link, _)| link).collect()
    }
}
