//! Making one answer of several, without losing a good value.

use std::collections::{HashMap, HashSet};

use crate::tree::{Node, Shape, Verdict};

/// Takes from `new` whatever is better than what `kept` has, or is not there yet.
pub fn merge(kept: &mut Node, new: Node) {
    let are_alike = kept.shape == new.shape && !kept.is_refused() && !new.is_refused();
    match kept.shape {
        Shape::Object if are_alike => members(kept, new),
        Shape::List if are_alike => items(kept, new),
        _ if worth(&new) > worth(kept) => {
            *kept = Node { step: std::mem::take(&mut kept.step), ..new }
        }
        _ => {}
    }
}

#[derive(PartialEq, PartialOrd)]
enum Worth {
    Nothing,
    /// It is kept to be listed as dropped.
    Refused,
    Doubted,
    /// A part of a text may well not say what another does.
    Denial,
    Good,
}

fn worth(node: &Node) -> Worth {
    match node.verdict {
        Verdict::Refused(_) => Worth::Refused,
        Verdict::Doubted { .. } => Worth::Doubted,
        _ if node.is("null") => Worth::Nothing,
        _ if node.is("false") => Worth::Denial,
        _ => Worth::Good,
    }
}

fn members(kept: &mut Node, new: Node) {
    let steps = kept.children.iter().map(|child| child.step.clone());
    let indices: HashMap<_, _> = steps.zip(0..).collect();
    for child in new.children {
        match indices.get(&child.step) {
            Some(&index) => merge(&mut kept.children[index], child),
            None => kept.children.push(child),
        }
    }
}

/// Two items are one if the words of one stand at the places of the other's.
fn items(kept: &mut Node, new: Node) {
    let mut by_identity: HashMap<Identity, Vec<usize>> = HashMap::new();
    for (index, item) in kept.children.iter().enumerate() {
        for identity in identities(item) {
            by_identity.entry(identity).or_default().push(index);
        }
    }
    let mut merged = HashSet::new();
    for item in new.children {
        let own = identities(&item);
        let candidates = own.iter().filter_map(|identity| by_identity.get(identity));
        let is_same = |index: &&usize| {
            let other = identities(&kept.children[**index]);
            !merged.contains(*index) && (own.is_subset(&other) || other.is_subset(&own))
        };
        match candidates
            .min_by_key(|indices| indices.len())
            .and_then(|all| all.iter().find(is_same))
        {
            Some(&index) => {
                merged.insert(index);
                merge(&mut kept.children[index], item);
            }
            None => kept.children.push(Node { step: kept.children.len().to_string(), ..item }),
        }
    }
}

/// Adds what a later part of the text gives. An item with no number that an earlier part gave too is the
/// same thing, named again.
pub fn append(kept: &mut Node, mut new: Node) {
    forget_mentions(kept, &mut new);
    merge(kept, new);
}

fn forget_mentions(kept: &Node, new: &mut Node) {
    if new.shape == Shape::List {
        let has_number = |node: &Node| node.scalar().is_some_and(|value| value.view().is_number());
        let spelling = |item: &Node| item.json().as_str().to_lowercase();
        let mentions = kept.children.iter().filter(|item| !item.any(&has_number));
        let mentions: HashSet<_> = mentions.map(spelling).collect();
        return new.children.retain(|item| !mentions.contains(&spelling(item)));
    }
    for child in new.children.iter_mut().filter(|child| child.scalar().is_none()) {
        if let Some(earlier) = kept.children.iter().find(|earlier| earlier.step == child.step) {
            forget_mentions(earlier, child);
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Place(usize),
    Unplaced(String),
}

/// The places of an item's strings, or else of its numbers, or else the item itself.
fn identities(item: &Node) -> HashSet<Identity> {
    let places = |is_number: bool| {
        let is_wanted =
            |node: &&Node| node.scalar().is_some_and(|own| own.view().is_number() == is_number);
        let places = item.children.iter().chain([item]).filter(is_wanted).filter_map(Node::place);
        let places: HashSet<_> = places.map(|place| Identity::Place(place.start)).collect();
        Some(places).filter(|places| !places.is_empty())
    };
    let unplaced = || HashSet::from([Identity::Unplaced(item.json().to_string())]);
    places(false).or_else(|| places(true)).unwrap_or_else(unplaced)
}
