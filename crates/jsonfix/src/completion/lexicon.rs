//! The English words that give an indicator its context.

use std::collections::HashMap;

/// A set of the classes below.
pub type Class = u32;

macro_rules! classes {
    ($($(#[$doc:meta])* $name:ident = $bit:literal: $words:literal;)*) => {
        $($(#[$doc])* pub const $name: Class = 1 << $bit;)*

        pub fn classes() -> HashMap<&'static str, Class> {
            let mut classes = HashMap::<_, Class>::new();
            $($words.split_whitespace().for_each(|word| *classes.entry(word).or_default() |= $name);)*
            classes
        }
    };
}

classes! {
    NEGATION = 0: "not never nothing none neither nor hardly barely nowhere nobody";
    /// These deny only the next few words.
    NO = 1: "no without zero 0";
    CONDITION = 2: "if otherwise once when whenever until till unless whether assuming provided soon upon";
    FUTURE = 3: "will shall going gonna about plan planning intend expect want wants hope hoping try trying aim need needs must would";
    PARTLY = 4: "almost nearly mostly partly partially half halfway largely essentially basically practically somewhat except apart aside besides excluding minus barring modulo only far yet close sort kind most some pending";
    DOUBT = 5: "think thought believe guess maybe perhaps probably possibly likely hopefully seems seem seemed appears appear looks looked might may could should supposedly apparently allegedly assume assumed unsure unclear doubt wish theory pretend";
    /// What follows these is somebody's words, or a thing to be checked.
    REPORT = 6: "say says said saying claim claims claimed claiming reports reported stated states told tell tells asked asks instructed instructions instruction brief prompt print prints printed printing write writes emit emits reply replies respond responds returns return returned show shows showed displays reads means ensure sure verify check checks mark marks marked consider considered declare expected expects example e.g template format word echo according sentinel string keyword signal contains lists uses defines mentions";
    AUXILIARY = 7: "is are am was were be been being has have had got";
    /// These add nothing to a claim.
    FILLER = 8: "now already finally fully completely entirely officially indeed also just successfully correctly properly 100% ok okay yes yep great well alright perfect good so then and really totally here info the a my our your this that both";
    WHOLE = 9: "task tasks work job everything all it this that i we mission assignment request requested requirements changes change implementation ticket issue goal objective you asked for of to do its thing criteria acceptance";
    SELF = 10: "i we me us";
    /// A share of the task.
    PART = 11: "step steps phase stage part parts portion subtask subtasks first second third initial preliminary half batch round iteration milestone item section draft attempt one two three previous earlier last other few several";
    /// What comes before the work, or beside it, as a log has it.
    CHORE = 12: "setup survey prep scaffold unpack unpacking extract extraction checkpoint saved imports scaffolding skeleton groundwork outline install installed installing installation dependencies download downloaded downloading upload fetch fetched clone cloned checkout build built compile compiled compiling compilation connected connection connect login logged authenticated loaded loading load started startup boot initialization initialized init scan scanning indexing read reading reviewing analysis analyzing analysing investigation investigating exploring exploration research planning plan looking lint linting formatting backup warmup command tool call reproduced opened found located identified parsed sync cleanup preparation receiving resolving";
    CONTRAST = 13: "but however although though except whereas unfortunately";
    /// These start a new clause.
    JOINT = 14: ", ; ( ) — and so because since while then";
    HISTORY = 15: "initially originally previously earlier formerly first before twice used";
    /// After these, a fault is a thing that was dealt with.
    REMEDY = 16: "fixed fixes resolved repaired corrected addressed handled handles handle handling removed added implemented replaced eliminated prevents prevent avoids catches cleared covers updated finished completed wrote";
    WORKS = 17: "pass passes passed passing green works work worked working succeeds succeed succeeded compiles compile builds build";
    /// Irregular past tenses, beside those in -ed.
    PAST = 18: "made wrote built ran took put found rewrote split set sent reran re-ran went did";
    DETERMINER = 19: "the a an any each every all my our your its their these those for of on about from with";
    /// What may follow a word that is the point of its clause, and does not describe the next word.
    FOLLOWER = 20: "to with without because due on at in after during again for by as when while here now still yet this too entirely completely miserably twice up from until is are :";
    COURTESY = 21: "else happy glad free welcome anything questions further";
    /// Before a status that follows, these take back what was said.
    CORRECTION = 22: "correction actually wait oops sorry update edit scratch retract";
    /// A line that ends on one of these goes on in the next.
    OPEN = 23: "not never be is are was am been yet almost nearly from to once when until if print say write output with far the but and or";
    /// In a short sentence after a claim, these put it in doubt.
    TROUBLE = 25: "rolled rolling rollback revert reverted reverting reopen reopened reopening regression regressed red mistake mistaken ignore disregard hmm oops premature prematurely wrong violation denied refused rejected killed corrupt corrupted lost exception back resume lied kidding space 500 502 503 504";
    /// A sentence that starts on one of these gives an order.
    ORDER = 26: "fix add run merge update apply finish restart install approve push write remove give change get make do";
    /// Made by the tokenizer, for a word that starts with a digit.
    NUMBER = 24: "";
}
