//! How a pane's list of jobs is written, read and changed.

use super::*;

impl Ledger {
    /// From its entries as they are stored, with a space between two. `LIVE` stands for the
    /// usual fields of a job that was started at the prompt `$`, but for the last.
    pub fn of(entries: &str) -> Self {
        let live = format!("/stage:100:100:0:{}", Fingerprint::of("$ "));
        let entries = entries.replace("LIVE", &live);
        let entries = entries.split_whitespace().map(Entry::parse);
        let ledger = Self {
            revision: Some("0".repeat(REVISION_LENGTH)),
            length: 0,
            entries: entries.collect::<Option<_>>().unwrap(),
        };
        Self::parse(&ledger.to_string().into())
    }
}

#[test]
fn every_sort_of_entry_reads_back() {
    let stored = "0123456789ab;abc:past:ended:130:7::true:5:2-f;1:caller:queued:/a dir/q:9;\
                  2:anyone:typed:/s:1:2:3:4-f::5;3:caller:staged:/s:1:2:3:4-f:0:5";
    let ledger = Ledger::parse(&stored.into());
    assert_eq!(ledger.entries.len(), 4);
    assert_eq!(ledger.to_string(), stored);
}

#[test]
fn an_entry_without_the_newer_fields_opens() {
    for entry in [
        "1:caller:queued:/q",
        "abc:past:ended:130:7::true",
        "2:anyone:typed:/s:1:2:3:4-f:",
    ] {
        assert_eq!(
            Ledger::of(entry).entries[0].to_string(),
            format!("{entry}:0")
        );
    }
}

#[test]
fn a_caller_can_join_any_value() {
    for value in ["", "junk", "0123456789ab"] {
        let joined = format!("{value};1:caller:queued:/q:0");
        let ledger = Ledger::parse(&joined.as_str().into());
        assert_eq!((ledger.entries.len(), ledger.length), (1, joined.len()));
    }
}

#[test]
fn each_change_has_its_effect() {
    let entry = |text| Ledger::of(text).entries.remove(0);
    let ended = Ended {
        status: 3,
        origin: Origin::default(),
        lines: None,
        partial: false,
        output: None,
    };
    let (private, shared) = ("1:caller:staged:LIVE:", "1:anyone:staged:LIVE:");
    let (known, past) = ("1:anyone:ended:3:0::false", "1:past:ended:3:0::false");
    let otherwise = "1:anyone:ended:130:0:2:false";
    let second = "2:caller:queued:/q";
    let started = "2:caller:staged:LIVE:";
    let replace = |new, done: &[u64]| Change::Replace(entry(new), done.into());
    for (before, change, after) in [
        ("", replace(private, &[]), private),
        (
            "1:caller:queued:/q 2:caller:queued:/q",
            replace(private, &[]),
            &format!("{private} {second}"),
        ),
        (known, replace(started, &[]), &format!("{past} {started}")),
        (known, replace(second, &[]), &format!("{known} {second}")),
        (private, replace(second, &[1]), second),
        (private, Change::Remove(1), ""),
        (private, Change::Remove(2), private),
        (known, Change::Remove(1), known),
        (private, Change::Leave(1), private),
        (second, Change::Leave(2), ""),
        (private, Change::Share(1), shared),
        (past, Change::Share(1), past),
        (shared, Change::Ask(1, 2), "1:anyone:staged:LIVE:2"),
        (shared, Change::End(1, ended), known),
        (otherwise, Change::End(1, ended), otherwise),
        (private, Change::Finish(1, ended), ""),
        (shared, Change::Finish(1, ended), known),
    ] {
        let changed = Ledger::of(before).after(&change);
        assert_eq!(changed.entries, Ledger::of(after).entries, "{change:?}");
        assert_eq!(changed.revision.is_none(), after.is_empty(), "{change:?}");
    }
}

#[test]
fn only_the_oldest_past_jobs_are_forgotten() {
    let past = String::from_iter((1..=40).map(|id| format!(" {id:x}:past:ended:0:0::false")));
    let ledger = Ledger::of(&format!("0:anyone:ended:0:0::false {past}"));
    let ledger = ledger.after(&Change::Share(0));
    let ids: Vec<u64> = ledger.entries.iter().map(|entry| entry.id).collect();
    assert_eq!(ids, [0].into_iter().chain(10..=40).collect::<Vec<_>>());
}
