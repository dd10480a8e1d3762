//! Reading a backend's reply to a load. Only a recognised success is one.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::server::error::ServerError;
use crate::server::http::Response;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Committed,
    /// Written but invisible, until it is committed or aborted by a call of its own.
    Staged,
    /// An earlier load under this label has committed.
    LabelFinished,
    /// An earlier load under this label is open, or the server did not say.
    LabelBusy,
    Failed(ServerError),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub total: u64,
    pub loaded: u64,
    pub filtered: u64,
    pub unselected: u64,
}

/// Where the server says it spent its time on one request. What it leaves out is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timings {
    /// The whole request.
    pub load: Duration,
    /// Beginning the transaction.
    pub begin: Duration,
    /// Planning the load.
    pub plan: Duration,
    /// Reading the body.
    pub read: Duration,
    /// Writing the rows.
    pub write: Duration,
    /// Committing and publishing.
    pub commit: Duration,
}

/// A backend's own answer to a load.
#[derive(Clone, Debug)]
pub struct Reply {
    pub verdict: Verdict,
    pub label: Option<String>,
    pub transaction: Option<u64>,
    /// The transaction that holds the label, if it is taken and the server says by which.
    pub label_holder: Option<u64>,
    pub counts: Option<Counts>,
    pub error_url: Option<String>,
    pub timings: Timings,
}

impl Reply {
    /// `in_transaction` is for StarRocks's transaction calls, which spell success as `OK`.
    pub fn parse(response: &Response, in_transaction: bool) -> Result<Reply, ServerError> {
        let json = response.json();
        let Some(status) = json["Status"].as_str().filter(|_| response.status == 200) else {
            return Err(response.failure());
        };
        let verdict = match status {
            "OK" if in_transaction => Verdict::Staged,
            "Success" if json["TwoPhaseCommit"] == "true" => Verdict::Staged,
            "Success" | "Publish Timeout" => Verdict::Committed,
            "Label Already Exists" | "LABEL_ALREADY_EXISTS" if json["ExistingJobStatus"] == "FINISHED" => {
                Verdict::LabelFinished
            }
            "Label Already Exists" | "LABEL_ALREADY_EXISTS" => Verdict::LabelBusy,
            "Fail" => Verdict::Failed(response.failure()),
            _ if in_transaction => Verdict::Failed(response.failure()),
            _ => return Err(response.failure()),
        };
        let number = |key: &str| json[key].as_u64().unwrap_or(0);
        let time = |key: &str| Duration::from_millis(number(key));
        let text = |key: &str| json[key].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        Ok(Reply {
            verdict,
            label: text("Label"),
            transaction: json["TxnId"].as_u64(),
            label_holder: text("Message")
                .and_then(|said| said.split_once("relate to txn [")?.1.split_once(']')?.0.parse().ok()),
            counts: json["NumberTotalRows"].as_u64().map(|total| Counts {
                total,
                loaded: number("NumberLoadedRows"),
                filtered: number("NumberFilteredRows"),
                unselected: number("NumberUnselectedRows"),
            }),
            error_url: text("ErrorURL").map(|link| response.secrets.scrub(&link)),
            timings: Timings {
                load: time("LoadTimeMs"),
                begin: time("BeginTxnTimeMs"),
                plan: time("StreamLoadPutTimeMs") + time("StreamLoadPlanTimeMs"),
                read: time("ReadDataTimeMs"),
                write: time("WriteDataTimeMs"),
                commit: time("CommitAndPublishTimeMs"),
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::server::error::ServerErrorKind;

    fn read(status: u16, body: &str) -> Result<Verdict, ServerErrorKind> {
        let response = Response { status, body: body.into(), ..Response::default() };
        match Reply::parse(&response, false) {
            Ok(Reply { verdict: Verdict::Failed(failure), .. }) | Err(failure) => Err(failure.kind),
            Ok(reply) => Ok(reply.verdict),
        }
    }

    #[test]
    fn only_a_recognised_success_commits() {
        assert_eq!(read(200, r#"{"Status":"Success"}"#), Ok(Verdict::Committed));
        assert_eq!(read(200, r#"{"Status":"Publish Timeout"}"#), Ok(Verdict::Committed));
        assert_eq!(read(200, r#"{"Status":"Success","TwoPhaseCommit":"true"}"#), Ok(Verdict::Staged));
        for (status, body) in [(200, "<html>Success</html>"), (200, ""), (200, "{}"), (502, r#"{"Status":"Success"}"#)]
        {
            assert_eq!(read(status, body), Err(ServerErrorKind::Transient), "{body}");
        }
    }

    #[test]
    fn only_a_finished_label_counts_as_finished() {
        let clash =
            |state: &str| read(200, &format!(r#"{{"Status":"Label Already Exists","ExistingJobStatus":"{state}"}}"#));
        assert_eq!(clash("FINISHED"), Ok(Verdict::LabelFinished));
        for state in ["RUNNING", "PRECOMMITTED", ""] {
            assert_eq!(clash(state), Ok(Verdict::LabelBusy));
        }
    }

    #[test]
    fn every_spelling_of_failure_is_classified() {
        use ServerErrorKind::*;
        for (status, body, kind) in [
            (200, r#"{"msg":"Unauthorized","code":401,"data":"Access denied for x","count":0}"#, Denied),
            (200, r#"{"status":"FAILED","msg":"No backend load available."}"#, Transient),
            (200, r#"{"Status":"FAILED","Message":"class X: No backend alive."}"#, Transient),
            (200, r#"{"Status":"Fail","Message":"[E-235]failed to init rowset builder"}"#, Overloaded),
            (200, r#"{"Status":"Fail","Message":"too many filtered rows","FirstErrorMsg":"x -235"}"#, BadData),
            (200, r#"{"Status":"Fail","Message":"No rows were imported from upstream"}"#, NothingToStore),
            (200, r#"{"Status":"Fail","Message":"[ANALYSIS_ERROR]Duplicate column: a"}"#, Refused),
            (200, r#"{"Status":"Fail","Message":"[E112]Not connected to 10.0.0.2:8060 yet"}"#, Transient),
            (200, r#"{"Status":"Fail","Message":"[ANALYSIS_ERROR]something new"}"#, Unexplained),
            (401, r#"{"status":"FAILED","code":"1","msg":"Need auth information."}"#, Denied),
            (413, "<html>too large</html>", Refused),
        ] {
            assert_eq!(read(status, body), Err(kind), "{body}");
        }
    }
}
