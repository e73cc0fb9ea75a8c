//! Taking refused values out of an answer, as far as its schema allows.

use llm_core::{Json, Schema, json::pointer_step};

use crate::{
    form::{Field, Form},
    tree::{Node, Reason, Shape, Verdict},
};

/// A value that was taken out.
#[derive(Clone, Debug)]
pub struct Loss {
    pub pointer: String,
    pub reason: Reason,
}

/// A valid value, and what was taken out to make it so.
pub struct Pruned {
    pub value: Json,
    pub losses: Vec<Loss>,
}

/// `answer` without what is refused or breaks the schema. Each such value is left out, or else null, or
/// else goes with the item or the object that requires it. The error is a loss that the schema cannot bear.
pub fn prune(mut answer: Node, form: &Form, schema: &dyn Schema) -> Result<Pruned, Loss> {
    let mut pruner = Pruner { form, losses: Vec::new() };
    loop {
        pruner.prune(&mut answer, form.root(), "")?;
        let fitted = schema.fit(&answer.json());
        let violations = match fitted.and_then(|fit| schema.reject_echo(&fit.value).map(|()| fit)) {
            Ok(fitted) => return Ok(Pruned { value: fitted.value, losses: pruner.losses }),
            Err(violations) => violations,
        };
        let mut has_progressed = false;
        for violation in &violations.0 {
            if let Some(node) = answer.at_mut(&violation.path)
                && !node.is("null")
            {
                node.verdict = Verdict::Refused(Reason::Invalid(violation.message.clone()));
                has_progressed = true;
            }
        }
        if !has_progressed {
            return Err(Loss {
                pointer: String::new(),
                reason: Reason::Invalid(violations.to_string()),
            });
        }
    }
}

struct Pruner<'a> {
    form: &'a Form,
    losses: Vec<Loss>,
}

impl Pruner<'_> {
    /// The error says why `node` itself must go.
    fn prune(&mut self, node: &mut Node, field: &Field, pointer: &str) -> Result<(), Loss> {
        if let Verdict::Refused(reason) = &node.verdict {
            return Err(Loss { pointer: pointer.to_owned(), reason: reason.clone() });
        }
        let is_list = node.shape == Shape::List;
        let mut is_kept = Vec::new();
        let mut last_loss = None;
        for (child, own) in node.fields_mut(self.form, field) {
            let pointer = pointer.to_owned() + &pointer_step(&child.step);
            // Without one item of a tuple, the next would take its meaning.
            let is_required =
                if is_list { field.is_tuple() } else { field.required.contains(&child.step) };
            let earlier = self.losses.len();
            let Err(loss) = self.prune(child, own, &pointer) else {
                // A null where none is allowed only says that there is no value.
                is_kept.push(is_required || own.may_be_null || !child.is("null"));
                continue;
            };
            if is_required && !own.may_be_null {
                return Err(loss);
            }
            *child = Node { step: std::mem::take(&mut child.step), ..Node::new(&Json::default()) };
            is_kept.push(is_required);
            self.losses.truncate(earlier);
            self.losses.push(Loss { pointer, reason: loss.reason.clone() });
            last_loss = Some(loss);
        }
        let mut is_kept = is_kept.into_iter();
        node.children.retain(|_| is_kept.next() == Some(true));
        match last_loss {
            // An emptied list would say that the text has none, which is as much an invention.
            Some(loss) if is_list && node.children.is_empty() => Err(loss),
            _ => Ok(()),
        }
    }
}
