//! What a user may do to a load that has stopped halfway, other than resume it.

use std::fs;
use std::sync::atomic::Ordering::SeqCst;

use super::dice::Dice;
use super::scenario::{Commit, Format, Load, Route, Scenario, WHERE};
use super::schedule::Schedule;
use crate::kit::make_old;
use crate::ledger_file::LedgerFile;
use crate::support::{Finished, run};

pub struct Detours<'a> {
    pub scenario: &'a Scenario,
    pub load: &'a Load,
    pub schedule: &'a Schedule,
    pub dice: &'a mut Dice,
    pub story: &'a mut Vec<String>,
    pub has_aged: bool,
}

impl Detours<'_> {
    /// `last` is the run that stopped with these rows committed. None of this may add one.
    pub fn take_one(&mut self, committed: &[String], last: &Finished) {
        let Scenario { commit, route, is_labelled, .. } = *self.scenario;
        let labels_are_known = is_labelled && !self.has_aged && commit == Commit::Plain && route != Route::TwoFrontends;
        self.schedule.is_paused.store(true, SeqCst);
        match self.dice.within(0..10) {
            0 => self.resume_with_another_filter(),
            1 => self.load_another_cluster(),
            // A group commit is announced before its records are read, so it may have no checksum.
            2 | 3 if commit != Commit::Grouped => self.replace_files_by_copies(),
            4 | 5 if last.result()["Outcome"] == "PartlyLoaded" => self.remove_committed_files(committed),
            6 | 7 if labels_are_known && self.has_all_files() => {
                drop(self.run(&["--restart"], &[]).exits(3).says("ledger is kept"))
            }
            8 | 9 if labels_are_known && self.has_all_files() => {
                self.run(&["--resume", "--state-dir=lost"], &[]).exits(3).says("its ledger is lost");
                fs::remove_dir_all(self.load.scene.path("lost")).unwrap();
            }
            _ => {}
        }
        self.schedule.is_paused.store(false, SeqCst);
    }

    fn run(&mut self, flags: &[&str], left_out: &[&str]) -> Finished {
        let arguments = self.load.arguments.iter().filter(|argument| !left_out.contains(&argument.as_str()));
        let finished = run(self.load.scene.command(&[]).args(arguments).args(flags));
        self.story.push(format!("a detour: {finished}"));
        finished
    }

    fn has_all_files(&self) -> bool {
        self.load.files.iter().all(|(name, _)| self.load.scene.path(name).exists())
    }

    fn resume_with_another_filter(&mut self) {
        let has_one = self.load.arguments.iter().any(|argument| argument == WHERE);
        let finished = if has_one { self.run(&["--resume"], &[WHERE]) } else { self.run(&["--resume", WHERE], &[]) };
        finished.exits(3).says("where has changed");
    }

    fn load_another_cluster(&mut self) {
        let (other, own) = (self.scenario.start_server(self.dice), LedgerFile::of(&self.load.scene).unwrap());
        let url = format!("--url={}", other.server.url());
        self.run(&[&url], &[]).exits(3).says("--url has changed");
        if self.has_all_files() {
            let loaded = self.run(&[&url, "--restart"], &[]).exits(0).result();
            assert_eq!(loaded["LoadedRows"], self.load.rows.len());
        }
        // The trial goes on with one ledger to look at.
        let others = LedgerFile::all(&self.load.scene).into_iter().filter(|ledger| ledger.0 != own.0);
        others.for_each(|ledger| fs::remove_file(ledger.0).unwrap());
    }

    fn replace_files_by_copies(&mut self) {
        let scene = &self.load.scene;
        for path in self.load.files.iter().map(|(name, _)| scene.path(name)).filter(|path| path.exists()) {
            fs::copy(&path, scene.path("copy")).unwrap();
            fs::rename(scene.path("copy"), &path).unwrap();
            make_old(&path, self.dice.within(0..1000));
        }
        self.story.push("the files are replaced by copies".to_owned());
    }

    fn remove_committed_files(&mut self, committed: &[String]) {
        // An array's closing bracket can be a range of its own.
        let files =
            self.load.files.iter().filter(|(_, rows)| !rows.is_empty() && self.scenario.format != Format::JsonArray);
        for (name, _) in
            files.filter(|(_, rows)| self.load.rows[rows.clone()].iter().all(|row| committed.contains(row)))
        {
            if fs::rename(self.load.scene.path(name), self.load.scene.path(format!("removed-{name}"))).is_ok() {
                self.story.push(format!("{name} is removed"));
            }
        }
    }

    pub fn put_files_back(&self) {
        for (name, _) in &self.load.files {
            let _ = fs::rename(self.load.scene.path(format!("removed-{name}")), self.load.scene.path(name));
        }
    }
}
