//! The open connections. When there are too many, the one that has kept us waiting longest makes room.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

pub const MOST_CLIENTS: usize = 32;
/// For a request to be done with, and again for the thread of a connection that was shut down to end.
const ROOM_WAIT: Duration = Duration::from_secs(1);

static CLIENTS: Mutex<Vec<Client>> = Mutex::new(Vec::new());
static CHANGED: Condvar = Condvar::new();

struct Client {
    stream: Arc<UnixStream>,
    /// And since when. `None` while its request is being carried out.
    waiting: Option<(Standing, Instant)>,
}

/// In the order in which clients are sent away.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Plain,
    /// It would have held a capture, but one was running.
    Watching,
    Holding,
}

/// A place among the clients, until it is dropped.
pub struct Seat(Arc<UnixStream>);

impl Seat {
    /// `None` if all the others are being served.
    pub fn take(stream: &Arc<UnixStream>) -> Option<Self> {
        let mut clients = CLIENTS.lock();
        let are_all_busy = |clients: &mut Vec<Client>| {
            clients.len() >= MOST_CLIENTS && clients.iter().all(|client| client.waiting.is_none())
        };
        CHANGED.wait_while_for(&mut clients, are_all_busy, ROOM_WAIT);
        if clients.len() >= MOST_CLIENTS {
            let idle = clients.iter().filter(|client| client.waiting.is_some());
            let _ = idle.min_by_key(|client| client.waiting)?.stream.shutdown(Shutdown::Both);
            CHANGED.wait_while_for(&mut clients, |clients| clients.len() >= MOST_CLIENTS, ROOM_WAIT);
        }
        (clients.len() < MOST_CLIENTS).then(|| {
            clients.push(Client { stream: stream.clone(), waiting: Some((Standing::Plain, Instant::now())) });
            Self(stream.clone())
        })
    }

    pub fn stream(&self) -> &UnixStream {
        &self.0
    }

    pub fn serving(&self) {
        self.set(None);
    }

    pub fn waiting(&self, standing: Standing) {
        self.set(Some((standing, Instant::now())));
        CHANGED.notify_all();
    }

    fn set(&self, waiting: Option<(Standing, Instant)>) {
        if let Some(client) = CLIENTS.lock().iter_mut().find(|client| Arc::ptr_eq(&client.stream, &self.0)) {
            client.waiting = waiting;
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        // A forked child may have a copy of the descriptor, which would keep the client waiting.
        let _ = self.0.shutdown(Shutdown::Both);
        CLIENTS.lock().retain(|client| !Arc::ptr_eq(&client.stream, &self.0));
        CHANGED.notify_all();
    }
}
