//! The events of PyTorch's allocators, as ours.

use gpuprof_format::record::{Allocation, AllocationKind, CacheTotals};
use torch_sys::allocator::{Cache, Event, Listener};

use crate::guard::in_session;
use crate::memory::tensors;

pub struct Recorder;

impl Listener for Recorder {
    fn on_host(event: Event) {
        record(event, AllocationKind::HostTensor, 0, CacheTotals::default());
    }

    fn on_gpu(event: Event, Cache { device, allocated, reserved }: Cache) {
        record(event, AllocationKind::Tensor, device, CacheTotals { allocated, reserved });
    }
}

fn record(event: Event, kind: AllocationKind, device: u32, cache: CacheTotals) {
    let allocation = |address, bytes| Allocation { kind, device, address, bytes };
    in_session(|session| match event {
        Event::Allocated { address, bytes } => tensors::allocated(session, allocation(address, bytes), cache),
        Event::Freed { address, bytes } => tensors::freed(session, allocation(address, bytes), cache),
        Event::Failed { bytes } => tensors::failed(allocation(0, bytes), cache),
    });
}
