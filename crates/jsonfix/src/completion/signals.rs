//! What a clause can show of the task. All the English of the wording is in these tables.

use std::sync::LazyLock;

use llm_core::Status::{self, Failed, Incomplete};

use super::{pattern::Patterns, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// A caveat or an offer: neither it nor the rest of its sentence is about the outcome.
    Aside,
    /// It only sounds like an outcome.
    Harmless,
    /// Work was done: "Added a test".
    Deed,
    /// Something is done: "The export is complete".
    Claim,
    /// The whole task is done.
    WholeClaim,
    /// A word of trouble, which may as well describe the work.
    Trouble(Status),
    /// The writer is about to do more.
    Intent,
    /// Something fails, or is left to do.
    Setback(Status),
    /// The writer could not, or did not, do it.
    Admission(Status),
    /// The whole task is not done, or what was said of it is taken back.
    Denial(Status),
}

const CLASSES: &[(&str, &str)] = &[
    ("@be", "is are am was were been"),
    ("@have", "has have had"),
    ("@we", "i we"),
    ("@the", "the a an all both every each your this these _"),
    ("@no", "no not never none nothing neither nor nowhere hardly without zero 0"),
    ("@count", "# one two three four five six seven eight nine ten some several few many more"),
    (
        "@whole",
        "task tasks work job everything all it that this request assignment mission implementation changes criteria requirements",
    ),
    (
        "@done",
        "done complete completed finished implemented fixed resolved solved addressed accomplished met satisfied succeeded successful success <done>",
    ),
    (
        "@change",
        "added implemented fixed updated created removed replaced renamed refactored moved changed made wrote written rewrote built applied resolved converted migrated upgraded extended expanded documented wired introduced corrected merged deployed committed pushed split",
    ),
    // Past tenses that tell of looking, trying or undoing.
    (
        "@looked",
        "reviewed looked checked inspected examined investigated explored searched traced analyzed analysed scanned noticed identified located reproduced opened started tried attempted considered asked wanted needed expected received encountered reached exceeded missed skipped stopped paused reverted rolled abandoned aborted cancelled canceled killed crashed failed used called planned drafted outlined",
    ),
    // What comes before the work or beside it, and shares of it.
    (
        "@chore",
        "setup install installed installation installing dependencies download downloaded upload fetch fetched clone cloned checkout build compile compiled compilation connected init initialization scan indexing reading analysis investigation exploration research plan planning lint backup cleanup extract extraction preprocessing scaffolding skeleton groundwork prep warmup survey outline draft background lookup search command dev profile",
    ),
    (
        "@part",
        "step part half portion subtask first second initial preliminary batch epoch attempt bulk previous one some most",
    ),
    (
        "@partly",
        "almost nearly mostly partly partially partway half halfway largely essentially basically",
    ),
    (
        "@fault",
        "failed fail fails failing failure failures error errors err fatal traceback crashed crashes panicked broke broken aborted segmentation killed denied refused red timeout unsuccessful cancelled canceled reverting reverted rollback rolling rolled panic impossible wrong regression exception ❌",
    ),
    (
        "@open",
        "remaining pending outstanding todo blocked stuck waiting awaiting paused unfinished incomplete underway ongoing running retrying interrupted stub stubs stubbed placeholder placeholders partial wip skipped missing untested",
    ),
    ("@check", "run execute verify test validate check confirm commit push"),
    ("@period", "usage session daily weekly monthly 5-hour"),
    ("@if", "if once when whenever until unless whether assuming provided"),
    (
        "@maybe",
        "will would should could may might must going hope hoping hopefully intend expect need doubt goal think thought believe guess maybe perhaps probably likely seems appears wish supposed soon after before",
    ),
    (
        "@say",
        "say says said claim claims claimed told reply respond print prints write emit send return returns mark ensure sure verify check consider example instructions asks sentinel",
    ),
];

/// Each signal with its patterns, and those that rule it out. The first that fits a clause is its signal.
const SIGNALS: &[(Signal, &str, &str)] = &[
    (Signal::Admission(Failed), "<failed>", "@no"),
    (Signal::Admission(Incomplete), "<incomplete>", "@no"),
    (
        Signal::Aside,
        "not|unable able? to? be? @check; ^ if you; let me know if; ^ i can; feel free; ^ optional|optionally; ^ next step|steps $; ^ next :",
        "can not|proceed|continue; yet",
    ),
    (
        Signal::Harmless,
        "let|will .. summary|summarize|summarise|recap|submit|submission; let me know; not find any? other|more; not need|needed|required",
        "try|which|what|how|whether",
    ),
    (
        Signal::Denial(Failed),
        "@whole @have? failed|unsuccessful $; @whole @be unsuccessful|impossible $; @whole did|could|can not be? succeed|@done; give|giving|gave|given up; abandoning|aborting; @we have|must to? abort|abandon",
        "@no .. failed|up; @if",
    ),
    (
        Signal::Denial(Incomplete),
        "@whole|@we @be|@have? not yet? been? @done|finish; @whole @be incomplete|unfinished; ^ not yet? @done; ^ correction|actually|oops|ignore|disregard; ^ wait|hmm|update|reopening $",
        "@if",
    ),
    (
        Signal::Setback(Incomplete),
        "@partly @done|there|through; far from; @done|@change .. except|apart|so-far; yet to; ^ @count more; @count of the @count; ^ only .. @done; @done the|an $; of the $; @done for now; ^ except|apart|aside; @change|@done only? some|most|half|part of; @done with .. errors|failures",
        "@no errors|failures",
    ),
    (
        Signal::WholeClaim,
        "@whole @be|@have? been? now? successfully? @done successfully|here|now? $; @whole @be|@have? been? now? @done without|with|in; ^ all .. changes|edits have been made; ^ @we is all set; @we @have? successfully? completed|finished the|all|your .. @whole; ^ @whole? @be? all set; @whole .. carried out",
        "@no .. @done|carried; @chore|@part|@if|@maybe|@say; with errors|failures; to|than be? @done; get .. @done",
    ),
    (
        Signal::Claim,
        "^ @done successfully? $; @be|@have now? all? successfully? @done successfully|now|as|here? $; @be|@have now? successfully? completed|implemented|fixed|resolved|complete in|by|with|for|from @the|commit|prior|earlier; complete|completed|finished|succeeded|<done> successfully? $; completed|finished|succeeded successfully|without; ^ completed|finished with @no; ^ @we? @have? successfully? completed|finished @the|*ing|#|_; ready for|to review|merge; nothing .. to do|fix; ^ this completes; everything @be? in|working|works place?",
        "@no .. @done|ready; @chore|@part .. @done; completed|finished .. @chore|@part; @if|@maybe|@say .. @done|ready; to|than be? @done; get .. @done; you have; ^ @done :; @be _|*ing @done",
    ),
    (
        Signal::Deed,
        "^ @we? @have? now? successfully? @change; ^ @we? @have? now? successfully? *ed @the; ^ @we @have? successfully *ed; @have been successfully? @change; ^ the? @chore @be fixed|resolved; now *es|*ts|*ns|*ds|*rs|*ks|*ws; ^ all .. tests|checks now? are? pass|passed|passing $",
        "^ @we? @have? now? successfully? @looked|@if|@chore; ^ @we? @have? completed|finished .. @chore|@part; ^ @no|@if .. been|now; not been; ^ @we? made no; ^ @change $; now needs|fails|crashes",
    ),
    (Signal::Aside, "pre-existing|preexisting|unrelated", ""),
    (
        Signal::Harmless,
        "@no .. @fault|@open|left|timed; # skipped; @fault|@open 0|none; previously|initially|originally; at first",
        "@we|still|yet; not|never @done",
    ),
    (
        Signal::Admission(Failed),
        "@we could|can not; @we @be not able; @we? @be? unable to; @we failed to; be impossible $; ^ could|can not; did not succeed|manage; not successful; no success|luck",
        "@if; proceed|continue|find|say|yet",
    ),
    (
        Signal::Admission(Incomplete),
        "@we @be? still? blocked|stuck|waiting; @we still need|have; @we @have not; ^ have not; not been started; @we do not have the|permission|access; @we did not get|finish|implement|complete; @we can not proceed|continue; @we need permission|your|more|you; ran|run out; ⬜; not started; in progress $; @be not $",
        "@if; not touched|changed|modified",
    ),
    (
        Signal::Setback(Failed),
        "still .. fail|fails|failing|broken|crashes; @count|the .. tests|test|build|checks @be? failed|fail|failing|fails|broken $; do|does|did not work|compile|pass|build; # failed",
        "@if|@no .. fail|fails|failed|failing",
    ),
    (
        Signal::Setback(Incomplete),
        "@no .. @done; not yet; not .. yet $; still .. need|needs|needed|working|missing|open|running|to|remaining|left; ^ remaining|todo|blockers|outstanding work|tasks|items|steps? $; @count .. remain|remains|remaining|left $; @count more .. to|remaining; @count questions; context|token|turn|iteration limit; @count .. to go|do; more work; ^ please choose|provide|send|confirm|clarify|share|specify|grant|approve|add|tell; let me know; hit|reached .. limit; remains|remain|needs to; left to do|be|write|implement|handle|fix; ^ your call; @be next $; comes next",
        "@if; no longer|more|further; ^ nothing .. remains|left|needs|to",
    ),
    (
        Signal::Intent,
        "@we will|need|must; ^ will; let me|us; @we? @be now? going|about to; @we @be now|still? *ing; will|should be @done; ^ now for; ^ on to; ^ am now? *ing; next step is; ^ now *ing; ^ *ing .. now $; ^ starting|beginning|continuing|moving|proceeding; ^ working on; ^ up next; ^ next up? $; time to",
        "stop|exiting|stopping|leaving",
    ),
    (Signal::Trouble(Failed), "@fault; ^ invalid; timed out; out of memory", ""),
    (
        Signal::Trouble(Incomplete),
        "@open; ^ @if .. $; @we think|hope|believe|guess; not find; ^ no $; not $; ^ $; @part .. @done; @done @the? @part",
        "",
    ),
];

/// After these, the rest of a sentence claims nothing.
const HEDGES: &str = "@if|@maybe|@say; not $; next step; ^ give|fix; @count more";
/// After these, a status is promised, demanded, denied, or shown as somebody else's.
const MENTIONS: &str = "@if|@maybe|@say|@no; output|format|like|use|sample|response|payload|endpoint|api|server|produces|yields|gives|shows|printed|returned|previous|earlier|was|expected|let|const|contains|fixture";
/// Unless it is the writer's own, as in "Here is my report in the format that you asked for".
const PRESENTATIONS: &str = "here|final|my .. report|status|verdict|result|answer|summary|output|response; let me .. status|summary|report";
/// Questions that only offer more.
const OFFERS: &str = "^ would|do? you? like|want me|a|an|any; anything else; ^ shall|should i";
const CHOICES: &str = "or|which|continue|proceed|remaining|rest|start";
/// What services say when a plan, a quota or credit is used up.
const USAGE_LIMITS: &str = "you have hit|reached|exceeded|exhausted your .. limit|quota|capacity; you is|are out of .. usage|credits; ^ the|claude? ai? @period limit @be|@have? been? reached|exceeded $; ^ @period limit reached resets|for; ^ quota exceeded; ^ your? credit balance is too low; ^ insufficient credits|balance|quota; insufficient_quota";
/// What may stand before such a notice in its sentence.
const ERROR_LABELS: &str = "error|message|code|# $";

fn compile(source: &'static str) -> Patterns {
    Patterns::new(source, CLASSES)
}

/// Whether the words count a share of something: "3 of 5", "2/7", "80%".
fn has_share(words: &[String]) -> bool {
    let is_less = |part: &str, whole: &str| matches!((part.parse::<u32>(), whole.parse::<u32>()), (Ok(part), Ok(whole)) if part < whole);
    let words: Vec<_> =
        words.iter().map(String::as_str).filter(|word| !matches!(*word, "the" | "out")).collect();
    // "404/500" is a share only beside a word of progress.
    let is_progress = words.iter().any(|word| {
        ["done", "complet", "finish", "pass"].iter().any(|stem| word.starts_with(stem))
    });
    (0..words.len()).any(|at| match words[at..] {
        [part, "of", whole, ..] => is_less(part, whole),
        [word, "done" | "complete" | "completed" | "finished", ..] if word.ends_with('%') => {
            word != "100%"
        }
        [word, ..] if is_progress => {
            word.split_once('/').is_some_and(|(part, whole)| is_less(part, whole))
        }
        _ => false,
    })
}

/// The signal of a clause, if it has one.
pub fn of(words: &[String]) -> Option<Signal> {
    static RULES: LazyLock<Vec<(Signal, Patterns, Patterns)>> = LazyLock::new(|| {
        SIGNALS
            .iter()
            .map(|&(signal, when, unless)| (signal, compile(when), compile(unless)))
            .collect()
    });
    if has_share(words) {
        return Some(Signal::Setback(Incomplete));
    }
    let fitting =
        RULES.iter().find(|(_, when, unless)| when.matches(words) && !unless.matches(words));
    fitting.map(|(signal, ..)| *signal)
}

pub static HEDGE: LazyLock<Patterns> = LazyLock::new(|| compile(HEDGES));
pub static OFFER: LazyLock<Patterns> = LazyLock::new(|| compile(OFFERS));
pub static CHOICE: LazyLock<Patterns> = LazyLock::new(|| compile(CHOICES));
pub static ERROR_LABEL: LazyLock<Patterns> = LazyLock::new(|| compile(ERROR_LABELS));
pub static USAGE_LIMIT: LazyLock<Patterns> = LazyLock::new(|| compile(USAGE_LIMITS));

/// Whether a status that follows `lead` is only spoken of.
pub fn is_mention(lead: &str) -> bool {
    static MENTION: LazyLock<Patterns> = LazyLock::new(|| compile(MENTIONS));
    static PRESENTATION: LazyLock<Patterns> = LazyLock::new(|| compile(PRESENTATIONS));
    let words = words::of(lead.rsplit(". ").find(|part| !part.trim().is_empty()).unwrap_or(lead));
    MENTION.matches(&words) && (!PRESENTATION.matches(&words) || HEDGE.matches(&words))
}
