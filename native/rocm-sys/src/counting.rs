//! Hardware counters, for dispatches and for a whole device.

use c_abi::function_table;

use crate::abi::{self, AgentId, ConfigId, ContextId, CounterId, CounterRecord};
use crate::sdk::{Sdk, SdkError, SetupError, call, text};

/// Counters come as a record for each hardware unit. This is enough for a full pass on the largest GPU.
const FIRST_RECORDS: usize = 4096;
const MOST_RECORDS: usize = 1 << 20;

type EachCounter = unsafe extern "C" fn(AgentId, *const CounterId, usize, found: *mut Vec<CounterId>) -> u32;

function_table! {
    Functions {
        rocprofiler_iterate_agent_supported_counters(AgentId, EachCounter, *mut Vec<CounterId>);
        rocprofiler_query_counter_info(CounterId, u32, *mut abi::Counter);
        rocprofiler_query_record_counter_id(u64, *mut CounterId);
        rocprofiler_create_counter_config(AgentId, *const CounterId, usize, *mut ConfigId);
        rocprofiler_destroy_counter_config(ConfigId);
        rocprofiler_configure_callback_dispatch_counting_service(ContextId, abi::ChooseConfig, usize, abi::OnCounters, usize);
        rocprofiler_configure_device_counting_service(ContextId, abi::BufferId, AgentId, abi::ChooseDeviceConfig, usize);
        rocprofiler_sample_device_counting_service(ContextId, u64, u32, *mut CounterRecord, *mut usize);
    }
}

#[derive(Debug, Clone, Default)]
pub struct CounterInfo {
    pub id: CounterId,
    pub name: String,
    pub description: String,
}

pub struct Counting {
    sdk: &'static Sdk,
    functions: Functions,
}

impl Counting {
    pub fn new(sdk: &'static Sdk) -> Result<Self, SetupError> {
        Ok(Self { sdk, functions: sdk.reopen(Functions::load)? })
    }

    pub fn counters(&self, agent: AgentId) -> Result<Vec<CounterInfo>, SdkError> {
        /// # Safety
        /// Only the call below may use this.
        unsafe extern "C" fn note(_: AgentId, ids: *const CounterId, count: usize, found: *mut Vec<CounterId>) -> u32 {
            // SAFETY: the SDK passes that many ids, and the list passed below.
            unsafe { (*found).extend((0..count).map(|index| *ids.add(index))) };
            0
        }
        let mut ids = Vec::new();
        // SAFETY: the list outlives the call.
        unsafe { call!(self.sdk, self.functions.rocprofiler_iterate_agent_supported_counters(agent, note, &mut ids)) }?;
        // SAFETY: all zeros is a valid description. The SDK fills it in with null or static C strings.
        let describe = |id| unsafe {
            let mut info: abi::Counter = std::mem::zeroed();
            call!(self.sdk, self.functions.rocprofiler_query_counter_info(id, abi::COUNTER_VERSION, &mut info))?;
            Ok(CounterInfo { id, name: text(info.name), description: text(info.description) })
        };
        ids.into_iter().map(describe).collect()
    }

    pub fn counter_of(&self, record: &CounterRecord) -> Option<CounterId> {
        let mut id = 0;
        // SAFETY: it writes one id.
        (unsafe { (self.functions.rocprofiler_query_record_counter_id)(record.instance, &mut id) } == 0).then_some(id)
    }

    /// Fails if the hardware can't count them all at once.
    pub fn create_config(&self, agent: AgentId, counters: &[CounterId]) -> Result<ConfigId, SdkError> {
        // Any other number would name a configuration to add to.
        let (mut config, first, count) = (0, counters.as_ptr(), counters.len());
        // SAFETY: the SDK copies the list, and writes one id.
        unsafe { call!(self.sdk, self.functions.rocprofiler_create_counter_config(agent, first, count, &mut config)) }
            .map(|()| config)
    }

    pub fn destroy_config(&self, config: ConfigId) {
        // SAFETY: the SDK checks the id.
        unsafe { (self.functions.rocprofiler_destroy_counter_config)(config) };
    }

    /// `choose` runs on the launching thread, and `deliver` on one of the SDK's.
    pub fn count_dispatches(
        &self,
        context: ContextId,
        choose: abi::ChooseConfig,
        deliver: abi::OnCounters,
    ) -> Result<(), SdkError> {
        // SAFETY: function pointers live for ever.
        unsafe {
            call!(
                self.sdk,
                self.functions.rocprofiler_configure_callback_dispatch_counting_service(context, choose, 0, deliver, 0)
            )
        }
    }

    /// `choose` runs inside each start of the context.
    pub fn count_device(
        &self,
        context: ContextId,
        agent: AgentId,
        choose: abi::ChooseDeviceConfig,
    ) -> Result<(), SdkError> {
        // SAFETY: a function pointer lives for ever. With no buffer, samples go to the caller.
        unsafe {
            call!(self.sdk, self.functions.rocprofiler_configure_device_counting_service(context, 0, agent, choose, 0))
        }
    }

    /// What the context has counted since its start.
    pub fn sample(&self, context: ContextId, records: &mut Vec<CounterRecord>) -> Result<(), SdkError> {
        records.clear();
        records.reserve(FIRST_RECORDS);
        loop {
            let (first, mut count) = (records.as_mut_ptr(), records.capacity());
            // SAFETY: the SDK writes at most `count` records, and then says how many.
            let result = unsafe {
                call!(
                    self.sdk,
                    self.functions.rocprofiler_sample_device_counting_service(context, 0, 0, first, &mut count)
                )
                .map(|()| records.set_len(count.min(records.capacity())))
            };
            match result {
                Err(error) if error.code == abi::OUT_OF_RESOURCES && records.capacity() < MOST_RECORDS => {
                    records.reserve(2 * records.capacity());
                }
                result => return result,
            }
        }
    }
}
