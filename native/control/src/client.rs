//! The command's end of the channel.

use std::fs;
use std::io::{self, BufReader, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::message::{Changed, Dump, Dumped, Prepared, Registered, Reply, Request, Start, Status};
use crate::process::Process;
use crate::wire::{self, Line};
use crate::{Error, locate};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);
const STATUS_LIMIT: Duration = Duration::from_secs(10);
/// A stop waits for the GPU, and the first start loads CUPTI.
const CHANGE_LIMIT: Duration = Duration::from_secs(60);
/// A dump may be gigabytes, and is exported too.
const DUMP_LIMIT: Duration = Duration::from_secs(600);

/// One connection. The JVM closes it after 10 s without a request, unless it has started with [`Start::hold`].
pub struct Client {
    process: Process,
    stream: BufReader<UnixStream>,
    limit: Option<Duration>,
}

impl Client {
    pub fn connect(pid: u32) -> Result<Self, Error> {
        Self::connect_within(pid, None)
    }

    /// With one limit for the connection and for each answer, in place of those that suit each.
    pub fn connect_within(pid: u32, limit: Option<Duration>) -> Result<Self, Error> {
        let process = Process::find(pid)?;
        let stream = locate::connect(&process, limit.unwrap_or(CONNECT_LIMIT))?;
        Ok(Self { process, stream: BufReader::new(stream), limit })
    }

    /// Without the GPUs' figures.
    pub fn status(&mut self) -> Result<Status, Error> {
        self.call(&Request::Status { gpus: false }, STATUS_LIMIT)
    }

    pub fn status_with_gpus(&mut self) -> Result<Status, Error> {
        self.call(&Request::Status { gpus: true }, STATUS_LIMIT)
    }

    pub fn prepare(&mut self, options: &str) -> Result<Prepared, Error> {
        self.call(&Request::Prepare { options: options.into() }, CHANGE_LIMIT)
    }

    pub fn start(&mut self, start: Start) -> Result<Changed, Error> {
        self.call(&Request::Start(start), CHANGE_LIMIT)
    }

    pub fn stop(&mut self) -> Result<Changed, Error> {
        self.call(&Request::Stop {}, CHANGE_LIMIT)
    }

    /// Stops the capture that this connection started. When it returns, that capture is written, whoever ended it.
    pub fn release(&mut self) -> Result<Changed, Error> {
        self.call(&Request::Release {}, CHANGE_LIMIT)
    }

    pub fn dump(&mut self, dump: Dump) -> Result<Dumped, Error> {
        self.call(&Request::Dump(dump), DUMP_LIMIT)
    }

    pub fn register_mxbean(&mut self) -> Result<Registered, Error> {
        self.call(&Request::Jmx {}, CHANGE_LIMIT)
    }

    /// A path of the JVM's as this process can open it: the same, unless the JVM has other mounts.
    pub fn reach(&self, path: impl AsRef<Path>) -> PathBuf {
        let (path, inside) = (path.as_ref(), self.process.through_root(path.as_ref()));
        let identity = |path: &Path| fs::metadata(path).ok().map(|found| (found.dev(), found.ino()));
        if identity(&inside).is_some_and(|found| Some(found) != identity(path)) { inside } else { path.into() }
    }

    /// For polling: between requests, it becomes readable only when the JVM has ended.
    pub fn socket(&self) -> &UnixStream {
        self.stream.get_ref()
    }

    fn call<T: DeserializeOwned>(&mut self, request: &Request, limit: Duration) -> Result<T, Error> {
        let (pid, limit) = (self.process.pid, self.limit.unwrap_or(limit));
        let line = self.exchange(request, limit).map_err(|cause| match cause.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => Error::TimedOut { pid, limit },
            ErrorKind::ConnectionReset => Error::Closed(pid),
            _ => Error::Io { pid, cause },
        })?;
        let garbled = |cause| Error::Garbled { pid, cause };
        match line {
            Line::End => Err(Error::Closed(pid)),
            Line::TooLong => Err(garbled("it is too long".into())),
            Line::Whole(line) => match serde_json::from_slice(&line).map_err(|error| garbled(error.to_string()))? {
                Reply::Ok(answer) => Ok(answer),
                Reply::Error(cause) => Err(Error::Refused(cause)),
            },
        }
    }

    fn exchange(&mut self, request: &Request, limit: Duration) -> io::Result<Line> {
        let mut socket = self.socket();
        socket.set_read_timeout(Some(limit))?;
        socket.set_write_timeout(Some(limit))?;
        match socket.write_all(&wire::encode(request)) {
            // A JVM that closes a connection says why first.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error),
            _ => wire::read_line(&mut self.stream, wire::MAX_REPLY),
        }
    }
}
