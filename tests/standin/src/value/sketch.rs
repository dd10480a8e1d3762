//! BITMAP and HLL values, kept as the sorted JSON array of their members.

use super::{compare, json};

/// Each member is JSON text already.
pub(crate) fn of(members: impl IntoIterator<Item = String>) -> String {
    let mut members: Vec<_> = members.into_iter().collect();
    members.sort_by(|a, b| compare(a, b));
    members.dedup();
    json::array(members)
}

pub(crate) fn union(a: &str, b: &str) -> Option<String> {
    let members = [json::elements(json::parse(a)?)?, json::elements(json::parse(b)?)?];
    Some(of(members.concat().iter().map(|member| member.get().to_owned())))
}
