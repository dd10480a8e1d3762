//! The faults that a seed picks, and the hook that fires them.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use standin::{Action, Cluster, Event, Node, Overload, Point, Transient};

use super::dice::Dice;
use super::scenario::{Commit, Route, Scenario};
use crate::kit::Target;

pub const STALL_TIMEOUT: Duration = Duration::from_millis(300);

#[derive(Clone, Debug)]
enum Mishap {
    Act(Action),
    /// The loader gets the signal, and then the server acts.
    Signal(i32, Action),
    Stall(Duration),
    /// A new leader, which knows nothing of the open loads.
    FailOver,
    Down(Node),
    PrecommitsExpire,
    /// A gateway answers 504, and keeps the request.
    Stray,
    StraysArrive,
}

#[derive(Debug)]
struct Planned {
    point: Point,
    /// How many requests get past the point first.
    passes: u64,
    mishap: Mishap,
}

#[derive(Default)]
pub struct Schedule {
    planned: Mutex<Vec<Planned>>,
    pub fired: Mutex<Vec<String>>,
    stalled: AtomicUsize,
    stall_ended: Mutex<Option<Instant>>,
    dead: Mutex<Vec<Node>>,
    has_strays: AtomicBool,
    /// While set, nothing goes wrong.
    pub is_paused: AtomicBool,
    pub target: Target,
}

impl Schedule {
    pub fn pick(scenario: &Scenario, range_bytes: u64, dice: &mut Dice) -> Arc<Schedule> {
        let planned = (0..dice.within(1..9)).map(|_| plan(scenario, range_bytes, dice)).collect();
        Arc::new(Schedule { planned: Mutex::new(planned), ..Schedule::default() })
    }

    /// Adds as many faults again.
    pub fn refill(&self, scenario: &Scenario, range_bytes: u64, dice: &mut Dice) {
        self.planned.lock().unwrap().extend((0..dice.within(1..6)).map(|_| plan(scenario, range_bytes, dice)));
    }

    pub fn let_strays_arrive(&self, cluster: &Cluster) {
        if self.has_strays.swap(false, SeqCst) {
            *self.stall_ended.lock().unwrap() = Some(Instant::now());
        }
        cluster.release_stalls();
    }

    pub fn has_had_straggler(&self) -> bool {
        self.has_straggler() || self.stall_ended.lock().unwrap().is_some()
    }

    pub fn fired_count(&self) -> usize {
        self.fired.lock().unwrap().len()
    }

    pub fn has_stall_ahead(&self) -> bool {
        self.planned.lock().unwrap().iter().any(|planned| matches!(planned.mishap, Mishap::Stall(_)))
    }

    pub fn is_stalling(&self) -> bool {
        self.stalled.load(SeqCst) > 0
    }

    /// Whether a request that was held up may still be on its way.
    pub fn has_straggler(&self) -> bool {
        self.is_stalling()
            || self.has_strays.load(SeqCst)
            || self.stall_ended.lock().unwrap().is_some_and(|ended| ended.elapsed() < STALL_TIMEOUT * 3)
    }

    /// A frontend aborts the loads of a dead backend, even one that began just as it died.
    pub fn abort_loads_of_the_dead(&self, cluster: &Cluster) {
        self.dead.lock().unwrap().iter().for_each(|&node| cluster.take_down(node));
    }

    pub fn decide(&self, event: &Event<'_>) -> Action {
        let Some(mishap) = self.take_due(event.point) else { return Action::Proceed };
        let Event { point, operation, label, cluster, .. } = *event;
        self.fired.lock().unwrap().push(format!("{point:?} {operation} {label}: {mishap:?}"));
        match mishap {
            Mishap::Act(action) => return action,
            Mishap::Signal(signal, action) => {
                self.target.signal(signal);
                return action;
            }
            Mishap::Stall(length) => {
                self.stalled.fetch_add(1, SeqCst);
                thread::sleep(length);
                *self.stall_ended.lock().unwrap() = Some(Instant::now());
                self.stalled.fetch_sub(1, SeqCst);
            }
            Mishap::FailOver => {
                cluster.fail_over();
                return Action::HangUp;
            }
            Mishap::Down(node) => {
                self.dead.lock().unwrap().push(node);
                cluster.take_down(node);
            }
            Mishap::PrecommitsExpire => cluster.expire_precommits(),
            Mishap::Stray => {
                self.has_strays.store(true, SeqCst);
                return Action::ForwardLater;
            }
            Mishap::StraysArrive => self.let_strays_arrive(cluster),
        }
        Action::Proceed
    }

    fn take_due(&self, point: Point) -> Option<Mishap> {
        if self.is_paused.load(SeqCst) {
            return None;
        }
        let mut planned = self.planned.lock().unwrap();
        let due = planned.iter().position(|planned| planned.point == point && planned.passes == 0);
        for waiting in planned.iter_mut().filter(|planned| planned.point == point) {
            waiting.passes = waiting.passes.saturating_sub(1);
        }
        due.map(|index| planned.remove(index).mishap)
    }
}

fn plan(scenario: &Scenario, range_bytes: u64, dice: &mut Dice) -> Planned {
    use Point::*;
    let mut points = vec![LoadHeaders, LoadHeaders, BeforeContinue, Body, BeforeCommit, BeforeCommit, BeforeReply];
    points.extend([BeforeCommit, BeforeReply]);
    if scenario.route != Route::Backend {
        points.extend([FrontendRequest, StateQuery]);
    }
    if scenario.commit == Commit::Atomic {
        points.extend([TransactionCall, TransactionReply].repeat(4));
    }
    let point = dice.pick(&points);
    let passes = match point {
        FrontendRequest | TransactionCall | TransactionReply => dice.within(0..12),
        StateQuery => dice.within(0..2),
        _ => dice.within(0..5),
    };
    let mishap = match dice.within(0..20) {
        0..5 => Mishap::Signal(libc::SIGKILL, dice.pick(&[Action::Proceed, Action::HangUp])),
        5 => Mishap::Signal(libc::SIGTERM, dice.pick(&[Action::Proceed, Action::HangUp])),
        // The longer one outlasts the loader's patience with its own running load.
        6 => Mishap::Stall(STALL_TIMEOUT * dice.pick(&[2, 2, 6])),
        7 => Mishap::FailOver,
        8 if scenario.commit == Commit::Atomic => Mishap::PrecommitsExpire,
        9 if scenario.route == Route::TwoFrontends => Mishap::Down(dice.pick(&[Node::Frontend(1), Node::Backend(1)])),
        10..14 if scenario.commit == Commit::Plain && point == LoadHeaders => Mishap::Stray,
        10 => Mishap::StraysArrive,
        14..16 if matches!(point, LoadHeaders | Body | BeforeCommit) => {
            Mishap::Act(Action::Fail(failure_at(point, scenario, dice)))
        }
        _ => Mishap::Act(action_at(point, range_bytes, dice)),
    };
    Planned { point, passes, mishap }
}

/// In a cluster's own words for a passing fault, or in words that the loader does not know.
fn failure_at(point: Point, scenario: &Scenario, dice: &mut Dice) -> String {
    let known = Transient::all(scenario.flavour).into_iter().filter(|transient| transient.point == point);
    dice.pick(&known.map(|transient| transient.message).chain(["something gave way".to_owned()]).collect::<Vec<_>>())
}

fn action_at(point: Point, range_bytes: u64, dice: &mut Dice) -> Action {
    let overload = Action::Overload(dice.pick(&[Overload::Transactions, Overload::Versions, Overload::Memory]));
    let broken_call = Action::CommitCallFails { commits: !dice.one_in(3) };
    let cut = Action::AfterBytes(dice.within(0..range_bytes), Box::new(Action::HangUp));
    let garbled = dice.pick(&[Action::Html(200), Action::Html(502), Action::Html(503), Action::Reply(200, "{".into())]);
    let own = match point {
        Point::LoadHeaders => vec![cut.clone(), cut, overload],
        Point::BeforeContinue | Point::Body => vec![overload],
        Point::BeforeCommit => vec![broken_call.clone(), broken_call, overload, Action::PublishTimeout],
        Point::TransactionCall => vec![broken_call.clone(), broken_call, Action::PublishTimeout],
        _ => vec![],
    };
    dice.pick(&[own, vec![Action::HangUp, garbled]].concat())
}
