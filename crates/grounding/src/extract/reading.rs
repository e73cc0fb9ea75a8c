//! Showing a text to the models: whole, or in as many pieces as their context demands.

use std::{collections::HashSet, sync::Arc};

use llm_core::{Answer, AskError, AskErrorKind, Asker, ChatRequest, Json, Question, Schema};

use super::{
    bill::Bill,
    context::{self, tokens},
    merge::{append, merge},
    passages::{self, Passages},
    procedure::Job,
    round::{Round, Scope, State, remarks},
    turn,
};
use crate::{
    form::Field,
    tree::{Node, Reason, Shape, Verdict},
};

const AS_PRINTED: &str = "Write dates and amounts as they are printed.";
/// With room for fewer tokens of text than this, nothing can be read.
const LEAST_ROOM: usize = 64;

pub struct Reading<'a> {
    job: &'a Job,
    outer: &'a Question,
    asker: &'a dyn Asker,
    pub bill: Bill,
    /// How much of the text was shown, if it was not sent whole.
    pub bytes_read: Option<usize>,
}

impl<'a> Reading<'a> {
    pub fn new(job: &'a Job, outer: &'a Question, asker: &'a dyn Asker) -> Self {
        Self { job, outer, asker, bill: Bill::default(), bytes_read: None }
    }

    /// All that the models find in the text.
    pub async fn read(&mut self) -> Result<Node, AskError> {
        let request = &self.outer.request;
        let schema = self.job.schemas.asking(None, false);
        let overhead = context::overhead(request, &[&self.job.prompt, schema.shape()]);
        let length = tokens(self.job.grounding.document.text());
        let mut context = self.job.context.unwrap_or(context::LARGEST);
        loop {
            let reply = request.max_tokens.map_or(context / 6, |tokens| tokens as usize);
            let room = context.saturating_sub(overhead + reply.min(context / 2));
            let result = if length <= room {
                self.fill(Scope::default(), None).await
            } else if room >= LEAST_ROOM {
                self.read_in_pieces(room).await
            } else {
                let message = format!(
                    "a context of {context} tokens has no room for the text beside the schema and the examples; shorten those, or use a longer context"
                );
                return Err(AskError::new(AskErrorKind::BadQuestion, message));
            };
            let Err(error) = &result else { return result };
            let sent = context.min(overhead + length + reply.min(length));
            match context::after_refusal(error, request, sent) {
                Some(smaller) => context = smaller.min(overhead + length),
                None => return result,
            }
        }
    }

    /// Single fields are looked for where they are likeliest, and lists everywhere.
    async fn read_in_pieces(&mut self, room: usize) -> Result<Node, AskError> {
        let form = &self.job.grounding.form;
        let root = form.root();
        let has_lists =
            |field: &Field| form.within("", field).iter().any(|(_, own)| own.is_collection());
        if root.names.is_empty() {
            return self.read_parts(None, room).await;
        }
        let (lists, singles): (Vec<_>, Vec<_>) =
            root.names.iter().cloned().partition(|name| has_lists(form.member(root, name)));
        let mut draft = Node::new(&serde_json::json!({}).into());
        if !singles.is_empty() {
            self.read_excerpts(&mut draft, singles, room).await?;
        }
        if !lists.is_empty() {
            merge(&mut draft, self.read_parts(Some(HashSet::from_iter(lists)), room).await?);
        }
        Ok(draft)
    }

    async fn read_excerpts(
        &mut self,
        draft: &mut Node,
        names: Vec<String>,
        room: usize,
    ) -> Result<(), AskError> {
        let grounding = &self.job.grounding;
        let field = |name: &str| grounding.form.member(grounding.form.root(), name);
        let query =
            |name: String| (passages::query(&grounding.form.within(&name, field(&name))), name);
        let mut wanted: Vec<_> = names.into_iter().map(query).collect();
        let terms = wanted.iter().flat_map(|(terms, _)| terms.iter().cloned());
        let mut passages = Passages::new(&grounding.document, room, terms);
        while !wanted.is_empty() {
            let queries: Vec<_> = wanted.iter().map(|(terms, _)| terms.as_slice()).collect();
            let Some(excerpt) = passages.excerpt(&queries) else { break };
            let fields = Some(wanted.iter().map(|(_, name)| name.clone()).collect());
            merge(draft, self.fill(Scope { fields, part: Some(0) }, Some(&excerpt)).await?);
            let known = draft.children.iter().filter(|child| is_known(child, field(&child.step)));
            let known: HashSet<_> = known.map(|child| &child.step).collect();
            wanted.retain(|(_, name)| !known.contains(name));
        }
        self.bytes_read = Some(passages.bytes_read());
        Ok(())
    }

    async fn read_parts(
        &mut self,
        fields: Option<HashSet<String>>,
        room: usize,
    ) -> Result<Node, AskError> {
        let text = self.job.grounding.document.text();
        let mut draft = Node::new(&Json::default());
        // A list's reply may be as long as its text.
        for part in
            passages::parts(text, room / 2).filter(|part| !text[part.clone()].trim().is_empty())
        {
            let scope = Scope { fields: fields.clone(), part: Some(part.start) };
            append(&mut draft, self.fill(scope, Some(&text[part])).await?);
        }
        self.bytes_read = Some(text.len());
        Ok(draft)
    }

    /// What the models find in `piece`, or in the whole text, with the fields at fault asked for again.
    async fn fill(&mut self, scope: Scope, piece: Option<&str>) -> Result<Node, AskError> {
        let (result, state) = self.round(&scope, piece, None, None).await;
        let answer = result?;
        let State { draft, is_converted, to_mend, .. } = state;
        // An asker that runs no checks leaves the reply as it came.
        let draft =
            draft.unwrap_or_else(|| self.job.draft(&answer.value, scope.part.unwrap_or(0)).0);
        self.bill.add_reply(answer, is_converted);
        if to_mend.is_empty() {
            return Ok(draft);
        }
        let named = &self.job.grounding.form.root().names;
        let fields: Option<HashSet<_>> = to_mend.iter().map(|fault| fault.field.clone()).collect();
        let fields = fields.filter(|fields| named.iter().any(|name| fields.contains(name)));
        let scope = Scope { fields: fields.or(scope.fields), ..scope };
        let remark = remarks(&to_mend);
        let (result, state) = self.round(&scope, piece, Some(&remark), Some(draft.clone())).await;
        // If this fails, the first reply's good values still stand.
        if let Ok(answer) = result {
            self.bill.add_reply(answer, state.is_converted);
        }
        Ok(state.draft.unwrap_or(draft))
    }

    async fn round(
        &mut self,
        scope: &Scope,
        piece: Option<&str>,
        remark: Option<&str>,
        draft: Option<Node>,
    ) -> (Result<Answer, AskError>, State) {
        let round = Arc::new(Round::new(self.job.clone(), scope.clone(), draft));
        let mut question = self.question(scope, piece, remark);
        question.checks.push(round.clone());
        let mut result = self.asker.ask(&question).await;
        self.bill.add_calls(&mut result, remark.is_some());
        (result, round.take())
    }

    /// Asks a question that replaces the earlier ones.
    pub async fn ask_again(&mut self, question: &Question) -> Result<Answer, AskError> {
        let mut result = self.asker.ask(question).await;
        self.bill.add_calls(&mut result, true);
        result.inspect(|answer| self.bill.add_reply(answer.clone(), false))
    }

    /// The question for the fields of `scope`, on `piece` or the whole text, with `remark` after it.
    pub fn question(&self, scope: &Scope, piece: Option<&str>, remark: Option<&str>) -> Question {
        let mut request: ChatRequest = self.outer.request.clone();
        request.instruct(AS_PRINTED);
        if let Some(last) = request.messages.last_mut() {
            if let Some(piece) = piece {
                *last = turn(&self.job.prompt, piece);
            }
            if let Some(remark) = remark {
                last.content.append(remark);
            }
        }
        let schema = self.job.schemas.asking(scope.fields.as_ref(), scope.part.is_some());
        Question::from(request).with_schema(schema)
    }
}

/// Whether there is no need to read on for `node`. That one excerpt does not say a thing is no denial.
fn is_known(node: &Node, field: &Field) -> bool {
    let is_open = |node: &Node| match node.verdict {
        Verdict::Refused(Reason::Unsettled) | Verdict::Found(_) => false,
        Verdict::Refused(_) | Verdict::Doubted { .. } => true,
        Verdict::Exempt => node.is("null") || node.is("false"),
    };
    !node.any(&is_open) && (node.shape != Shape::Object || node.children.len() >= field.names.len())
}
