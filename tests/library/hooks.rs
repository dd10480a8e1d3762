//! Progress and cancellation.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use standin::{Action, Fault, Flavour, Point};
use streamloader::{Cause, Client, Error};

use crate::setup::{BOTH, client, client_with, in_small_steps, scene};
use crate::support::{lines, numbered_rows};

fn with_switch(client: Client) -> (Client, Arc<AtomicBool>) {
    let switch = Arc::new(AtomicBool::new(false));
    let watched = switch.clone();
    (client.cancel_when(move || watched.load(Relaxed)), switch)
}

#[test]
fn progress_never_falls_and_ends_at_the_totals() {
    let text = lines(&numbered_rows(3000));
    let size = text.len() as u64;
    for flavour in BOTH {
        for is_reader in [false, true] {
            let scene = scene(flavour);
            // Longer than the time between two reports.
            scene.server.inject(Fault::new(Point::BeforeReply, Action::Delay(Duration::from_millis(120))));
            scene.server.inject(Fault::overload_late().for_label("_2"));
            let seen = Arc::new(Mutex::new(Vec::new()));
            let heard = seen.clone();
            let client = client_with(&scene, in_small_steps).on_progress(move |now| heard.lock().unwrap().push(now));

            if is_reader { client.load_reader(text.as_bytes()) } else { client.load_bytes(text.as_bytes()) }.unwrap();

            let seen = seen.lock().unwrap();
            assert!(seen[0].rows < 3000 && seen.is_sorted_by_key(|now| now.bytes), "{seen:?}");
            let last = seen.last().unwrap();
            assert_eq!((last.bytes, last.rows, last.total_bytes), (size, 3000, (!is_reader).then_some(size)));
        }
    }
}

#[test]
fn a_load_cancelled_beforehand_sends_nothing() {
    let scene = scene(Flavour::Doris);
    let client = client(&scene).cancel_when(|| true);

    for error in [client.load_bytes(b"1,a\n").unwrap_err(), client.sql().execute("TRUNCATE TABLE t").unwrap_err()] {
        assert!(
            matches!(&error, Error::NothingLoaded(shortfall) if shortfall.problem.cause == Cause::Cancelled),
            "{error:?}"
        );
    }
    assert!(scene.server.uploads().is_empty() && scene.server.statements().is_empty());
}

#[test]
fn cancelling_abandons_the_open_upload_and_leaves_the_client_usable() {
    for flavour in BOTH {
        let scene = scene(flavour);
        scene.server.inject(Fault::stall_before_continue().for_label("_2"));
        let (client, switch) = with_switch(client_with(&scene, in_small_steps));
        let rows = numbered_rows(3000);

        let error = thread::scope(|scope| {
            let load = scope.spawn(|| client.load_bytes(lines(&rows).as_bytes()));
            scene.server.wait_for_stalls(1);
            switch.store(true, Relaxed);
            load.join().unwrap().unwrap_err()
        });
        scene.server.release_stalls();
        switch.store(false, Relaxed);

        let Error::PartlyLoaded(shortfall) = error else { panic!("{error:?}") };
        assert_eq!((shortfall.problem.cause, shortfall.report.ranges), (Cause::Cancelled, 2));
        client.load_bytes(lines(&rows[shortfall.report.loaded_rows as usize..]).as_bytes()).unwrap();
        assert_eq!(scene.rows(), rows);
    }
}

#[test]
fn cancelling_ends_a_load_of_endless_rows() {
    let scene = scene(Flavour::Doris);
    let (client, switch) = with_switch(client_with(&scene, |config| config.range_bytes_max = 64 << 10));
    let endless = (1..).map(|id| {
        switch.store(id > 50_000, Relaxed);
        serde_json::json!({"id": id})
    });

    let error = client.load_rows(endless).unwrap_err();

    assert_eq!(error.problem().cause, Cause::Cancelled);
    assert_eq!(error.shortfall().unwrap().report.loaded_rows as usize, scene.rows().len());
}

#[test]
fn a_panic_in_the_callers_code_reaches_the_caller_and_spares_the_client() {
    let scene = scene(Flavour::Doris);
    let client = client_with(&scene, |config| config.range_bytes_max = 64 << 10);
    let rows = (1..).map(|id| if id < 90_000 { serde_json::json!({"id": id}) } else { panic!("on purpose") });

    assert!(panic::catch_unwind(AssertUnwindSafe(|| client.load_rows(rows))).is_err());

    scene.server.sql("TRUNCATE TABLE d.t");
    client.load_bytes(b"1,a\n").unwrap();
    assert_eq!(scene.rows(), ["1,a"]);
}
