//! The one definition of a value that may be passed on: it is whole, and no guess.

use crate::{Certainty, Ending, FinishReason, RepairKind, Repaired, Stopped};

impl<T> Repaired<T> {
    /// Whether all of the value is there, given why the model stopped.
    ///
    /// | The model | A whole value is |
    /// |---|---|
    /// | stopped by itself | complete, or lacks only closing brackets |
    /// | stopped for an unknown reason | complete, and shows its own end |
    /// | ran out of tokens | the same, and needs no repair |
    /// | was stopped by the server | never |
    pub fn is_whole(&self, finish: Option<&FinishReason>) -> bool {
        match finish {
            Some(FinishReason::Length) => self.certainty == Certainty::Exact && self.shows_end(),
            Some(reason) if reason.is_cut() => false,
            _ if Stopped::from(finish) == Stopped::ByItself => self.ending != Ending::Cut,
            _ => self.shows_end(),
        }
    }

    /// A bare number, `key: value` lines and a run of values have no bracket or quote at their end.
    fn shows_end(&self) -> bool {
        let is_open_ended = |kind| matches!(kind, RepairKind::KeyValueLines | RepairKind::Sequence);
        self.ending == Ending::Complete
            && !self.is_bare_number
            && !self.repairs.iter().any(|repair| is_open_ended(repair.kind))
    }

    /// What makes the value a guess, for a person or a model to read, if it is one.
    pub fn guess(&self) -> Option<&'static str> {
        let kind = self.repairs.iter().map(|repair| repair.kind).find(|kind| kind.is_guess());
        kind.or((self.certainty == Certainty::Guess).then_some(RepairKind::Ambiguous))
            .map(RepairKind::describe)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Repair;

    #[test]
    fn wholeness_depends_on_the_text_and_on_why_the_model_stopped() {
        use {Ending::*, RepairKind::*};
        let finishes = [Some("stop"), None, Some("length"), Some("content_filter")];
        let table = [
            ("[1]", Complete, None, [true, true, true, false]),
            ("[1]", Complete, Some(Fence), [true, true, false, false]),
            ("[1]", Unclosed, Some(MissingCloser), [true, false, false, false]),
            ("[1]", Cut, Some(Truncation), [false; 4]),
            (" 12", Complete, None, [true, false, false, false]),
            ("{\"a\": 1}", Complete, Some(KeyValueLines), [true, false, false, false]),
        ];
        for (value, ending, kind, expected) in table {
            let repairs = Vec::from_iter(kind.map(|kind| Repair::new(kind, 0..0)));
            let read =
                Repaired::of_json(value, ending, repairs).try_map(|_| Ok::<_, ()>(())).unwrap();
            let verdicts = finishes.map(|word| read.is_whole(word.map(Into::into).as_ref()));
            assert_eq!(verdicts, expected, "{read:?}");
        }
    }
}
