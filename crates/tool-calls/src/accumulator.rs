//! Puts streamed fragments of calls together.
//!
//! Servers leave out, repeat and reuse indices, ids and names, so no one of them is trusted alone.
//! Nothing is released before the turn's end, whatever the finish reason.

use llm_core::{Fields, Json, ToolCallDelta, json::View};

use crate::{
    Toolbox,
    call::{CallErrorKind, RawCall, clean_name},
    format::read_native,
    nesting::Nesting,
};

#[derive(Default)]
struct Slot {
    index: Option<u32>,
    id: Option<String>,
    name: Option<String>,
    arguments: String,
    /// Where the last fragment starts.
    last: usize,
    /// Where the one before it starts.
    before_last: usize,
    nesting: Nesting,
    extra: Fields,
}

#[derive(Default)]
pub struct Accumulator {
    slots: Vec<Slot>,
}

impl Accumulator {
    pub fn push(&mut self, delta: ToolCallDelta, tools: &Toolbox) {
        let position = self.slot_for(&delta, tools).unwrap_or_else(|| {
            self.slots.push(Slot { index: delta.index, ..Slot::default() });
            self.slots.len() - 1
        });
        let slot = &mut self.slots[position];
        slot.id = slot.id.take().or(delta.id);
        match (&mut slot.name, delta.name) {
            (Some(name), Some(more)) if *name != more => name.push_str(&more),
            (name, given) => *name = name.take().or(given),
        }
        slot.extra.extend(delta.extra);
        if !delta.arguments.is_empty() {
            slot.before_last = slot.last;
            slot.last = slot.arguments.len();
            slot.arguments.push_str(&delta.arguments);
            delta.arguments.bytes().for_each(|byte| slot.nesting.feed(byte));
        }
    }

    /// The call that `delta` continues, if it does not open one.
    fn slot_for(&self, delta: &ToolCallDelta, tools: &Toolbox) -> Option<usize> {
        let last = |test: &dyn Fn(&Slot) -> bool| self.slots.iter().rposition(test);
        let has_id = |slot: &Slot| delta.id.is_some() && slot.id == delta.id;
        let has_index = |slot: &Slot| delta.index.is_some() && slot.index == delta.index;
        let Some(name) = &delta.name else {
            let is_open = |slot: &Slot| slot.arguments.is_empty() || slot.nesting.depth > 0;
            // An id on a new index opens a call whose name comes later.
            let may_go_on =
                delta.id.is_none() || delta.index.is_none() || !delta.arguments.is_empty();
            let whole_again = || match delta.index {
                None => self.slots.len().checked_sub(1),
                Some(_) => None,
            };
            return (last(&|slot| has_id(slot) && has_index(slot))
                .or_else(|| last(&has_id))
                .or_else(|| last(&has_index)))
            .or_else(|| if may_go_on { last(&is_open).or_else(whole_again) } else { None });
        };
        let position = match (last(&has_id), delta.index) {
            (Some(_), _) => last(&|slot| {
                has_id(slot) && (has_index(slot) || slot.index.and(delta.index).is_none())
            })?,
            (None, Some(_)) => last(&has_index)?,
            (None, None) => self.slots.len().checked_sub(1)?,
        };
        let slot = &self.slots[position];
        let is_midway = slot.nesting.depth > 0
            && !delta.arguments.is_empty()
            && !delta.arguments.trim_start().starts_with('{');
        let has_other_id = delta.id.is_some() && slot.id.is_some() && !has_id(slot);
        let goes_on = match &slot.name {
            None => true,
            Some(known) if known == name => is_midway || !has_other_id,
            // A name may come in pieces.
            Some(start) => {
                slot.arguments.is_empty()
                    && !has_other_id
                    && (tools.find(clean_name(start)).is_none()
                        || tools.find(&format!("{start}{name}")).is_some())
                    && tools.find(name).is_none()
            }
        };
        goes_on.then_some(position)
    }

    /// Each call, with its text. If the turn `is_cut`, a last call with no arguments yet is too.
    pub fn finish(self, is_cut: bool, tools: &Toolbox) -> Vec<(RawCall, String)> {
        let count = self.slots.len();
        let mut raw_calls = Vec::new();
        for (position, slot) in self.slots.iter().enumerate() {
            let never_began = slot.arguments.trim().is_empty();
            if never_began && slot.name.is_none() {
                continue;
            }
            for arguments in slot.readings() {
                // What reads as a resent call may be a nested object that the cut left open.
                let is_unfinished = never_began
                    || (slot.nesting.depth > 0 && slot.arguments.trim_end().ends_with(arguments));
                let mut raw = match slot.name.as_deref() {
                    name if is_unfinished && is_cut && position + 1 == count => {
                        RawCall::unusable(name, CallErrorKind::CutOff)
                    }
                    Some(name) => {
                        read_native(name, if never_began { "{}" } else { arguments }, tools)
                    }
                    None => RawCall::unusable(None, CallErrorKind::Malformed),
                };
                raw.id = slot.id.clone();
                raw.extra = slot.extra.clone();
                raw_calls.push((raw, arguments.to_owned()));
            }
        }
        raw_calls
    }
}

impl Slot {
    /// The arguments of the one or more calls in this slot. Overlaps are never trimmed.
    fn readings(&self) -> Vec<&str> {
        let joined = self.arguments.as_str();
        let last = &self.arguments[self.last..];
        let mut values = serde_json::Deserializer::from_str(joined).into_iter::<View>();
        let (mut whole, mut end): (Vec<View>, _) = (Vec::new(), 0);
        while let Some(Ok(value)) = values
            .next()
            .filter(|value| value.as_ref().is_ok_and(|value| value.as_str().starts_with('{')))
        {
            // `{}` often opens a call, and the whole arguments are often sent once more.
            whole.pop_if(|earlier| {
                earlier.members().is_some_and(|members| members.is_empty())
                    || Json::from(*earlier) == Json::from(value)
            });
            whole.push(value);
            end = values.byte_offset();
        }
        let rest = joined[end..].trim();
        let mut readings: Vec<_> = whole.iter().map(|value| value.as_str()).collect();
        if rest.is_empty() && !readings.is_empty() {
            return readings;
        }
        // Each fragment repeats all before it, or the last one does.
        let repeats =
            |earlier: &str| earlier.trim_start().starts_with('{') && last.starts_with(earlier);
        if self.last > 0
            && (repeats(&joined[..self.last])
                || (self.before_last > 0 && repeats(&joined[self.before_last..self.last])))
            && (last.len() > 2)
            && self.opens_alike(last)
        {
            return vec![last];
        }
        if !rest.starts_with('{') {
            return vec![joined];
        }
        readings.retain(|reading| *reading != "{}");
        readings.push(rest);
        readings
    }

    fn opens_alike(&self, last: &str) -> bool {
        // Nested objects can also start as the one around them does, but then do not end the text.
        self.nesting.depth != 0 || self.nesting.is_quoted() || Json::new(last).is_ok()
    }
}
