//! PC sampling.

use c_abi::function_table;

use crate::abi::{self, AgentId, BufferId, ContextId, SamplingChoice};
use crate::sdk::{Sdk, SdkError, SetupError, call, payload};

type EachChoice = unsafe extern "C" fn(*const SamplingChoice, usize, found: *mut Vec<SamplingChoice>) -> u32;

function_table! {
    Functions {
        rocprofiler_query_pc_sampling_agent_configurations(AgentId, EachChoice, *mut Vec<SamplingChoice>);
        rocprofiler_configure_pc_sampling_service(ContextId, AgentId, u32, u32, u64, BufferId, i32);
    }
}

pub struct Sampling {
    sdk: &'static Sdk,
    functions: Functions,
}

impl Sampling {
    /// AMD keeps PC sampling behind this variable, because on some drivers it hangs the machine. We never set it.
    pub const CONSENT: &str = "ROCPROFILER_PC_SAMPLING_BETA_ENABLED";

    pub fn new(sdk: &'static Sdk) -> Result<Self, SetupError> {
        Ok(Self { sdk, functions: sdk.reopen(Functions::load)? })
    }

    /// Stochastic sampling if the agent offers it now, or else host traps. Another process's use narrows the offer.
    pub fn best_choice(&self, agent: AgentId) -> Result<Option<SamplingChoice>, SdkError> {
        /// # Safety
        /// Only the call below may use this.
        unsafe extern "C" fn note(
            mut next: *const SamplingChoice,
            count: usize,
            found: *mut Vec<SamplingChoice>,
        ) -> u32 {
            for _ in 0..count {
                // SAFETY: the SDK passes that many, each as long as it says, and the list passed below.
                unsafe {
                    let Some(choice) = payload::<SamplingChoice>(next.cast()) else { break };
                    (*found).push(*choice);
                    next = next.byte_add(choice.size as usize);
                }
            }
            0
        }
        let mut found = Vec::new();
        // SAFETY: the list outlives the call.
        unsafe {
            call!(
                self.sdk,
                self.functions.rocprofiler_query_pc_sampling_agent_configurations(agent, note, &mut found)
            )?;
        }
        let offered = |method| found.iter().find(|choice| choice.method == method).copied();
        Ok(offered(abi::METHOD_STOCHASTIC).or_else(|| offered(abi::METHOD_HOST_TRAP)))
    }

    pub fn sample(
        &self,
        (context, buffer): (ContextId, BufferId),
        agent: AgentId,
        choice: &SamplingChoice,
        interval: u64,
    ) -> Result<(), SdkError> {
        let SamplingChoice { method, unit, .. } = *choice;
        // SAFETY: the SDK checks the ids.
        unsafe {
            call!(
                self.sdk,
                self.functions
                    .rocprofiler_configure_pc_sampling_service(context, agent, method, unit, interval, buffer, 0)
            )
        }
    }

    /// The cause and the fix, for an error of the two calls above.
    pub fn explain(error: &SdkError) -> String {
        match error.code {
            abi::NOT_IMPLEMENTED => {
                format!("AMD marks it as a beta that can hang the machine; to accept that, set {}=ON", Self::CONSENT)
            }
            _ => format!("{error}; {}", error.fix()),
        }
    }
}

impl SamplingChoice {
    pub fn name(&self) -> &'static str {
        if self.method == abi::METHOD_STOCHASTIC { "stochastic sampling" } else { "host traps" }
    }

    /// The allowed interval that is nearest to so many cycles. Time is in microseconds, at about 2 GHz.
    pub fn interval(&self, cycles: u64) -> u64 {
        const CYCLES_PER_MICROSECOND: u64 = 2048;
        let wanted = if self.unit == abi::UNIT_TIME { cycles / CYCLES_PER_MICROSECOND } else { cycles };
        let allowed = wanted.max(self.shortest).min(self.longest).max(1);
        match 1 << allowed.ilog2() {
            _ if self.flags & abi::POWERS_OF_TWO == 0 || self.shortest == self.longest => allowed,
            lower if lower < self.shortest => 2 * lower,
            lower => lower,
        }
    }
}

/// One wave, seen at an offset from its code object's base.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sample {
    /// Zero if the SDK knows none.
    pub code_object: u64,
    pub offset: u64,
    /// [`Self::ISSUED`], [`Self::TRAPPED`], or the SDK's reason for not issuing.
    pub state: u8,
}

impl Sample {
    pub const ISSUED: u8 = 16;
    /// A host trap tells no more than the place.
    pub const TRAPPED: u8 = 17;

    /// `None` for one that the hardware marks as invalid, or that can't be read.
    ///
    /// # Safety
    /// `header` is one of a running buffer callback.
    pub unsafe fn read(header: &abi::RecordHeader) -> Option<Self> {
        // SAFETY: the header's kind says what it points at.
        unsafe {
            match (header.category, header.kind) {
                (abi::CATEGORY_SAMPLES, abi::TRAP_SAMPLE) => {
                    let &abi::TrapSample { code_object, offset, .. } = payload(header.payload)?;
                    Some(Self { code_object, offset, state: Self::TRAPPED })
                }
                (abi::CATEGORY_SAMPLES, abi::STOCHASTIC_SAMPLE) => {
                    let &abi::StochasticSample { code_object, offset, issue, snapshot, .. } = payload(header.payload)?;
                    let state = if issue & 1 == 1 { Self::ISSUED } else { snapshot as u8 & 0xf };
                    Some(Self { code_object, offset, state })
                }
                _ => None,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interval(unit: u32, (shortest, longest): (u64, u64), flags: u64, cycles: u64) -> u64 {
        SamplingChoice { size: 0, method: 0, unit, shortest, longest, flags }.interval(cycles)
    }

    #[test]
    fn an_interval_stays_within_what_the_agent_offers() {
        assert_eq!(interval(2, (256, 1 << 31), abi::POWERS_OF_TWO, 1 << 20), 1 << 20);
        assert_eq!(interval(2, (300, 5000), abi::POWERS_OF_TWO, 32), 512);
        assert_eq!(interval(2, (300, 5000), abi::POWERS_OF_TWO, 1 << 20), 4096);
        assert_eq!(interval(2, (777, 777), abi::POWERS_OF_TWO, 32), 777);
    }

    #[test]
    fn cycles_become_microseconds_for_host_traps() {
        assert_eq!(interval(abi::UNIT_TIME, (1, u64::MAX), 0, 1 << 20), 512);
        assert_eq!(interval(abi::UNIT_TIME, (0, u64::MAX), 0, 32), 1);
    }
}
