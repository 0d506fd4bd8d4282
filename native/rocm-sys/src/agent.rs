//! The SDK's agents, as the GPUs that HIP shows.

use crate::abi;
use crate::sdk::{payload, text};

#[derive(Debug, Clone, Default)]
pub struct Gpu {
    pub agent: abi::AgentId,
    /// HIP's number for it in this process.
    pub ordinal: u32,
    /// Its place among all GPUs of the machine.
    pub index: u32,
    pub node: u32,
    pub name: String,
    /// As in `gfx942`.
    pub target: String,
    /// The target's first two numbers.
    pub generation: (u32, u32),
    pub uuid: [u8; 16],
    pub memory_bytes: u64,
    pub compute_units: u32,
    pub wave_size: u32,
    pub waves_per_unit: u32,
    pub largest_workgroup: u32,
    pub shared_bytes: u32,
    pub render_minor: u32,
}

impl Gpu {
    /// As `rocminfo` prints it, without `GPU-`.
    pub fn uuid_text(&self) -> String {
        self.uuid[..8].iter().rev().map(|byte| format!("{byte:02x}")).collect()
    }

    pub fn threads_per_unit(&self) -> u32 {
        self.waves_per_unit.saturating_mul(self.wave_size)
    }

    /// Of all processes, as the kernel's driver tells them.
    pub fn used_and_free_bytes(&self) -> Option<(u64, u64)> {
        let path = format!("/sys/class/drm/renderD{}/device/mem_info_vram_used", self.render_minor);
        let used = std::fs::read_to_string(path).ok()?.trim().parse().ok()?;
        Some((used, self.memory_bytes.saturating_sub(used)))
    }

    /// # Safety
    /// `agent` is the SDK's.
    unsafe fn of(agent: &abi::Agent) -> Self {
        // SAFETY: an agent's list of banks has that length, and its names are null or C strings.
        let (banks, target, product) = unsafe {
            let banks =
                agent.banks.as_ref().map(|_| std::slice::from_raw_parts(agent.banks, agent.bank_count as usize));
            (banks.unwrap_or_default(), text(agent.name), text(agent.product))
        };
        let on_board = banks.iter().filter(|bank| matches!(bank.heap, abi::HEAP_PUBLIC | abi::HEAP_PRIVATE));
        Self {
            agent: agent.id,
            ordinal: 0,
            index: agent.number_in_kind.max(0) as u32,
            node: agent.node,
            name: if product.is_empty() { format!("AMD {target}") } else { product },
            target,
            generation: (agent.target_version / 10_000 % 100, agent.target_version / 100 % 100),
            uuid: agent.uuid,
            memory_bytes: on_board.map(|bank| bank.bytes).sum::<u64>().max(agent.local_bytes),
            compute_units: agent.compute_units,
            wave_size: agent.wave_size,
            waves_per_unit: agent.waves_per_unit,
            largest_workgroup: agent.largest_workgroup,
            shared_bytes: agent.shared_kilobytes.saturating_mul(1024),
            render_minor: agent.render_minor,
        }
    }
}

/// # Safety
/// Only `rocprofiler_query_available_agents` may call this, with a list to add to.
pub(crate) unsafe extern "C" fn collect_gpus(
    _version: u32,
    agents: *const *const abi::Agent,
    count: usize,
    found: *mut Vec<Gpu>,
) -> u32 {
    // SAFETY: the SDK passes that many agents, each of which starts with its size.
    unsafe {
        let agents = (0..count).filter_map(|index| payload::<abi::Agent>((*agents.add(index)).cast()));
        let shown = agents.filter(|agent| agent.kind == abi::AGENT_GPU && agent.visibility & abi::VISIBLE_TO_HIP != 0);
        (*found).extend(shown.map(|agent| Gpu::of(agent)));
    }
    0
}

/// The SDK says which GPUs are visible, but not that a list such as `2,0` also reorders them. HSA's list comes first, and
/// HIP's counts in what that leaves.
pub(crate) fn in_order_of_hip(mut gpus: Vec<Gpu>, variable: impl Fn(&str) -> Option<String>) -> Vec<Gpu> {
    let list = |name: &str| {
        let items = variable(name).filter(|list| !list.trim().is_empty())?;
        Some(items.split(',').map(|item| item.trim().to_lowercase()).collect::<Vec<_>>())
    };
    let place_in = |list: &[String], gpu: &Gpu, number: usize| {
        list.iter().position(|item| item.parse() == Ok(number) || *item == format!("gpu-{}", gpu.uuid_text()))
    };
    let of_hsa = list("ROCR_VISIBLE_DEVICES");
    let of_hip = ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"].into_iter().find_map(list);
    gpus.sort_by_key(|gpu| {
        let narrow =
            |list: &Option<Vec<_>>, number| list.as_ref().and_then(|it| place_in(it, gpu, number)).unwrap_or(number);
        narrow(&of_hip, narrow(&of_hsa, gpu.index as usize))
    });
    gpus.into_iter().zip(0..).map(|(gpu, ordinal)| Gpu { ordinal, ..gpu }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(visible: &[u8], variables: &[(&str, &str)]) -> Vec<u32> {
        let gpu = |&index: &u8| Gpu { index: index.into(), uuid: [index; 16], ..Gpu::default() };
        let variable = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.to_string());
        let gpus = in_order_of_hip(visible.iter().map(gpu).collect(), variable);
        assert!(gpus.iter().zip(0..).all(|(gpu, ordinal)| gpu.ordinal == ordinal));
        gpus.iter().map(|gpu| gpu.index).collect()
    }

    #[test]
    fn a_list_of_visible_devices_gives_their_order() {
        assert_eq!(order(&[0, 1, 2], &[]), [0, 1, 2]);
        assert_eq!(order(&[0, 2], &[("HIP_VISIBLE_DEVICES", "2, 0")]), [2, 0]);
        assert_eq!(order(&[1, 3], &[("ROCR_VISIBLE_DEVICES", "GPU-0303030303030303,1")]), [3, 1]);
    }

    #[test]
    fn the_list_for_hip_counts_in_what_the_list_for_hsa_leaves() {
        assert_eq!(order(&[1, 5], &[("ROCR_VISIBLE_DEVICES", "5,3,1"), ("CUDA_VISIBLE_DEVICES", "2,0")]), [1, 5]);
    }
}
