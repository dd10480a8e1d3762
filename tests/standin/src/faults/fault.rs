//! Faults that wait in a queue, and the common ones by name.

use super::{Action, Event, NO_MASTER, Overload, Point, forwarding_error};
use crate::Flavour;
use std::time::Duration;

/// An action that waits for the next matching request to reach a point.
#[derive(Clone, Debug)]
pub struct Fault {
    point: Point,
    pub(super) action: Action,
    label_suffix: String,
    operation: Option<String>,
    statement_part: String,
    pub(super) passes_left: usize,
    pub(super) firings_left: usize,
}

impl Fault {
    pub fn new(point: Point, action: Action) -> Fault {
        Fault {
            point,
            action,
            label_suffix: String::new(),
            operation: None,
            statement_part: String::new(),
            passes_left: 0,
            firings_left: 1,
        }
    }

    /// Applies only to labels that end with `suffix`.
    pub fn for_label(mut self, suffix: &str) -> Fault {
        self.label_suffix = suffix.to_owned();
        self
    }

    /// Applies only to this [`Event::operation`].
    pub fn for_operation(mut self, operation: &str) -> Fault {
        self.operation = Some(operation.to_owned());
        self
    }

    /// Applies only to statements that hold this text, in any case.
    pub fn for_statement(mut self, part: &str) -> Fault {
        self.statement_part = part.to_uppercase();
        self
    }

    /// Lets this many matching events pass first.
    pub fn after(mut self, passes: usize) -> Fault {
        self.passes_left = passes;
        self
    }

    /// Fires this many times instead of once.
    pub fn times(mut self, firings: usize) -> Fault {
        self.firings_left = firings;
        self
    }

    /// Fires until [`Cluster::clear_faults`](crate::Cluster::clear_faults).
    pub fn always(self) -> Fault {
        self.times(usize::MAX)
    }

    pub fn lose_reply_after_commit() -> Fault {
        Fault::new(Point::BeforeReply, Action::HangUp)
    }

    pub fn hang_up_before_commit() -> Fault {
        Fault::new(Point::BeforeCommit, Action::HangUp)
    }

    pub fn cut_body_at(bytes: u64) -> Fault {
        Fault::new(Point::LoadHeaders, Action::AfterBytes(bytes, Box::new(Action::HangUp)))
    }

    pub fn html_after_commit(status: u16) -> Fault {
        Fault::new(Point::BeforeReply, Action::Html(status))
    }

    pub fn html_without_commit(status: u16) -> Fault {
        Fault::new(Point::BeforeCommit, Action::Html(status))
    }

    pub fn slow_frontend(delay: Duration) -> Fault {
        Fault::new(Point::FrontendLoad, Action::Delay(delay))
    }

    pub fn continue_then_redirect() -> Fault {
        Fault::new(Point::FrontendLoad, Action::SendContinue)
    }

    /// Too many transactions, in place of `100 Continue`.
    pub fn overload_early() -> Fault {
        Fault::new(Point::LoadHeaders, Action::Overload(Overload::Transactions))
    }

    /// Too many tablet versions, after the whole body.
    pub fn overload_late() -> Fault {
        Fault::new(Point::BeforeCommit, Action::Overload(Overload::Versions))
    }

    /// A load fails with this text, in place of `100 Continue`.
    pub fn fail_early(message: &str) -> Fault {
        Fault::new(Point::LoadHeaders, Action::Fail(message.to_owned()))
    }

    /// A load fails with this text after its whole body, and is rolled back.
    pub fn fail_late(message: &str) -> Fault {
        Fault::new(Point::BeforeCommit, Action::Fail(message.to_owned()))
    }

    /// The label stays unknown until [`Cluster::release_stalls`](crate::Cluster::release_stalls).
    pub fn gateway_forwards_later() -> Fault {
        Fault::new(Point::LoadHeaders, Action::ForwardLater)
    }

    pub fn early_success() -> Fault {
        Fault::new(Point::BeforeContinue, Action::SucceedEarly)
    }

    /// `get_load_state` fails as it does on Doris while no master is elected.
    pub fn no_master_for_state_query() -> Fault {
        Fault::new(Point::StateQuery, Action::Fail(NO_MASTER.to_owned()))
    }

    /// `_schema` fails for a reason that has nothing to do with privileges.
    pub fn schema_call_fails() -> Fault {
        Fault::new(Point::SchemaQuery, Action::Fail(NO_MASTER.to_owned()))
    }

    pub fn lose_statement(part: &str) -> Fault {
        Fault::new(Point::Sql, Action::HangUp).for_statement(part)
    }

    pub fn lose_reply_to_statement(part: &str) -> Fault {
        Fault::new(Point::SqlReply, Action::HangUp).for_statement(part)
    }

    pub fn stall_at_statement(part: &str) -> Fault {
        Fault::new(Point::Sql, Action::Stall).for_statement(part)
    }

    /// The statement runs on the leader, and the follower that passed it on reports an error.
    pub fn forwarding_breaks_after_statement(flavour: Flavour, part: &str) -> Fault {
        Fault::new(Point::SqlReply, Action::Fail(forwarding_error(flavour).to_owned())).for_statement(part)
    }

    pub fn stall_before_continue() -> Fault {
        Fault::new(Point::BeforeContinue, Action::Stall)
    }

    pub fn stall_body_at(bytes: u64) -> Fault {
        Fault::new(Point::LoadHeaders, Action::AfterBytes(bytes, Box::new(Action::Stall)))
    }

    pub fn stall_before_commit() -> Fault {
        Fault::new(Point::BeforeCommit, Action::Stall)
    }

    pub fn stall_before_reply() -> Fault {
        Fault::new(Point::BeforeReply, Action::Stall)
    }

    pub fn commit_call_fails_but_commits() -> Fault {
        Fault::new(Point::BeforeCommit, Action::CommitCallFails { commits: true })
    }

    pub fn commit_call_fails_and_aborts() -> Fault {
        Fault::new(Point::BeforeCommit, Action::CommitCallFails { commits: false })
    }

    pub fn publish_timeout() -> Fault {
        Fault::new(Point::BeforeCommit, Action::PublishTimeout)
    }

    pub fn miscount_rows(difference: i64) -> Fault {
        Fault::new(Point::BeforeCommit, Action::MiscountRows(difference))
    }

    pub(super) fn matches(&self, event: &Event) -> bool {
        self.point == event.point
            && event.label.ends_with(&self.label_suffix)
            && event.operation.to_uppercase().contains(&self.statement_part)
            && self.operation.as_ref().is_none_or(|operation| operation == event.operation)
    }
}
