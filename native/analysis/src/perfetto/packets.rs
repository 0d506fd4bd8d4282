//! Writes packets, and keeps those of one moment in the order that makes slices nest.
//!
//! Perfetto sorts by time and keeps the file's order among equals. A slice is drawn when it ends, so of two that
//! start together the inner one comes first, and has to wait for the outer one.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use prost::Message;

use super::messages::{NEEDS_STATE, TracePacket, TrackEvent};

const BUFFER_BYTES: usize = 32 * 1024;
/// An outer slice may never come, as when a filter leaves it out.
const MAX_WAITING_BYTES: usize = 4 << 20;
const WAITING_ENTRY_BYTES: usize = 256;
/// Field 1 of `Trace`, which is all that the file holds.
const PACKET_TAG: u8 = 0x0a;
const SEQUENCE: u32 = 1;

/// A track and a time.
pub type Moment = (u64, u64);

pub struct Packets<'a> {
    out: &'a mut dyn Write,
    bytes: Vec<u8>,
    /// Kept for its allocation.
    packet: TracePacket,
    /// Packets, each with the duration of the slice that it begins.
    waiting: BTreeMap<Moment, Vec<(u64, Vec<u8>)>>,
    waiting_bytes: usize,
    error: Option<io::Error>,
}

fn append(packet: &TracePacket, bytes: &mut Vec<u8>) {
    bytes.push(PACKET_TAG);
    packet.encode_length_delimited(bytes).expect("a Vec has room");
}

impl<'a> Packets<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        let packet =
            TracePacket { trusted_packet_sequence_id: SEQUENCE, sequence_flags: NEEDS_STATE, ..TracePacket::default() };
        Self { out, bytes: Vec::new(), packet, waiting: BTreeMap::new(), waiting_bytes: 0, error: None }
    }

    pub fn write(&mut self, packet: TracePacket) {
        append(&TracePacket { trusted_packet_sequence_id: SEQUENCE, ..packet }, &mut self.bytes);
    }

    /// `more` are further encoded fields of the event. Returns where it begins, for [`Self::order`].
    pub fn event(&mut self, time: u64, event: &TrackEvent, more: [&[u8]; 2]) -> usize {
        let (start, encoded) = (self.bytes.len(), &mut self.packet.track_event);
        encoded.clear();
        event.encode(encoded).expect("a Vec has room");
        more.into_iter().for_each(|fields| encoded.extend_from_slice(fields));
        self.packet.timestamp = Some(time);
        append(&self.packet, &mut self.bytes);
        start
    }

    fn is_waiting(&self, moment: Moment) -> bool {
        self.waiting.contains_key(&moment)
    }

    /// Takes the packets since `start`, which begin a slice of `duration`. With `wait`, more of their moment will come.
    pub fn order(&mut self, start: usize, moment: Moment, duration: u64, wait: bool) {
        if wait || self.is_waiting(moment) {
            self.waiting_bytes += self.bytes.len() - start + WAITING_ENTRY_BYTES;
            self.waiting.entry(moment).or_default().push((duration, self.bytes.split_off(start)));
            if !wait {
                self.release(moment);
            } else if self.waiting_bytes > MAX_WAITING_BYTES {
                self.release_all();
            }
        }
    }

    /// Keeps the packets since `start` behind those of their moment that wait.
    pub fn keep_last(&mut self, start: usize, moment: Moment) {
        if self.is_waiting(moment) {
            self.order(start, moment, 0, true);
        }
    }

    fn release(&mut self, moment: Moment) {
        let mut packets = self.waiting.remove(&moment).unwrap_or_default();
        packets.sort_by_key(|&(duration, _)| Reverse(duration));
        for (_, bytes) in packets {
            self.waiting_bytes -= bytes.len() + WAITING_ENTRY_BYTES;
            self.bytes.extend(bytes);
        }
    }

    fn release_all(&mut self) {
        while let Some((&moment, _)) = self.waiting.first_key_value() {
            self.release(moment);
        }
    }

    pub fn send_if_full(&mut self) {
        if self.bytes.len() >= BUFFER_BYTES {
            if self.error.is_none() {
                self.error = self.out.write_all(&self.bytes).err();
            }
            self.bytes.clear();
        }
    }

    pub fn has_failed(&self) -> bool {
        self.error.is_some()
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.release_all();
        self.error.map_or(Ok(()), Err)?;
        self.out.write_all(&self.bytes)?;
        self.out.flush()
    }
}
