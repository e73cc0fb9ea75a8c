//! From a reply to a draft of the answer, and from a draft to the answer.

use llm_core::Json;
use text_values::Moment;

use super::procedure::Job;
use crate::{
    form::{Field, Kind},
    prune::{Loss, Pruned, prune},
    trace::trace,
    tree::{Node, Reason, Shape, Verdict},
};

/// A valid value that the text states, with its verdicts, and what was taken out of it.
pub struct Settled {
    pub value: Json,
    pub traced: Node,
    pub losses: Vec<Loss>,
}

impl Job {
    /// `reply` with its values converted and judged, and whether any was converted. The text that the
    /// model read starts at `from`.
    pub fn draft(&self, reply: &Json, from: usize) -> (Node, bool) {
        let mut draft = Node::new(reply);
        let is_converted = self.convert(&mut draft, self.grounding.form.root());
        let violations = self.grounding.schema.fit(&draft.json()).err();
        for violation in violations.into_iter().flat_map(|violations| violations.0) {
            // What an object lacks, another reply may give.
            if let Some(node) = draft.at_mut(&violation.path)
                && node.scalar().is_some()
                && !node.is("null")
                && !node.is_refused()
            {
                node.verdict = Verdict::Refused(Reason::Invalid(violation.message));
            }
        }
        if self.is_grounded {
            trace(&self.grounding, &mut draft, from);
        }
        (draft, is_converted)
    }

    /// The answer that `draft` leaves. The error is a loss that the schema cannot bear.
    pub fn settle(&self, mut draft: Node) -> Result<Settled, Loss> {
        let mut all_losses = Vec::new();
        // Values that passed apart may not pass together, as when two replies give one row.
        loop {
            let Pruned { value, losses } =
                prune(draft, &self.grounding.form, &*self.grounding.schema)?;
            all_losses.extend(losses);
            draft = self.grounding.traced(&value);
            if !self.is_grounded || !draft.any(&Node::is_refused) {
                return Ok(Settled { value, traced: draft, losses: all_losses });
            }
        }
    }

    fn convert(&self, node: &mut Node, field: &Field) -> bool {
        let Some(value) = node.scalar() else {
            let children = node.fields_mut(&self.grounding.form, field);
            let mut is_converted = false;
            for (child, own) in children {
                is_converted |= self.convert(child, own);
            }
            return is_converted;
        };
        let converted = match (value.view().string(), field.kind) {
            (_, Kind::AsPrinted) => None,
            (Some(printed), Kind::Moment(moment)) => {
                let converted = self.moment(&printed, moment);
                if converted.is_none() && self.grounding.document.source.is_unsettled(&printed) {
                    node.verdict = Verdict::Refused(Reason::Unsettled);
                    return false;
                }
                converted
            }
            (Some(printed), kind) => self.number(&printed, kind),
            (None, kind) if value.view().is_number() => self.copied_number(value, kind),
            (None, _) => None,
        };
        let Some(converted) = converted.filter(|converted| converted != value) else {
            return false;
        };
        node.shape = Shape::Scalar(converted);
        true
    }

    fn moment(&self, printed: &str, moment: Moment) -> Option<Json> {
        let converted = self.grounding.document.source.read_moment(printed, moment)?;
        // A time that is in its form already keeps its fraction of a second, and its way to write UTC.
        let whole_seconds = match printed.split_once('.') {
            Some((time, rest)) => {
                time.to_owned() + rest.trim_start_matches(|c: char| c.is_ascii_digit())
            }
            None => printed.to_owned(),
        };
        let is_in_form =
            moment != Moment::Date && whole_seconds.replace("+00:00", "Z") == converted;
        Json::encode(if is_in_form { printed } else { &converted }).ok()
    }

    fn number(&self, printed: &str, kind: Kind) -> Option<Json> {
        Json::new(self.grounding.document.source.read_number(printed, kind == Kind::Integer)?).ok()
    }

    /// What a model meant that copied the 9.000 of `Rp9.000` as a JSON number.
    fn copied_number(&self, value: &Json, kind: Kind) -> Option<Json> {
        let document = &self.grounding.document;
        if !document.places(value).is_empty() {
            return None;
        }
        let meant = self.number(value.as_str(), kind)?;
        let is_copy =
            |place: &std::ops::Range<usize>| document.text()[place.clone()] == *value.as_str();
        document.places(&meant).iter().any(is_copy).then_some(meant)
    }
}
