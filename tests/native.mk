# Builds the C parts of the tests. `make test-build` runs it from the repository's root.

OUT := build/native-tests
# Relative, because make can't handle a space in the repository's path.
tool = $(shell found=$$(scripts/$(1)) && realpath --no-symlinks --relative-to=. "$$found")
SDK_12 := $(call tool,cuda-sdk 12.9)
SDK_13 := $(call tool,cuda-sdk 13.0)
JDK := $(call tool,find-jdk 17)
AMD_HEADERS := $(call tool,rocm-headers)
ifneq ($(words $(SDK_12) $(SDK_13) $(JDK) $(AMD_HEADERS)),4)
$(error The set-up failed; see above)
endif

# The signatures of CUDA, NVTX and JNI functions are given, so unused parameters are no fault.
CFLAGS := -std=gnu11 -O2 -g -D_GNU_SOURCE -pthread -Wall -Wextra -Werror -Wno-unused-parameter
LIBRARY = mkdir -p $(@D) && $(CC) $(CFLAGS) -shared -fPIC -Wl,-soname,$(@F) -o $@ $(filter %.c,$^)
CUDA := -isystem $(SDK_13)/include
JNI := -isystem $(JDK)/include -isystem $(JDK)/include/linux
FAKE_DRIVER := $(OUT)/fake-13/driver/libcuda.so.1
FAKE_CUPTI := $(OUT)/fake-13/cupti/libcupti.so.13
DEVICE := tests/native/device.c tests/native/device.h $(OUT)/kernels.cubin

.DELETE_ON_ERROR:
.PHONY: all
all: $(addprefix $(OUT)/,libbridge.so launch-loop libnvtx_user.so libnvtx_listener.so libother_profiler.so libkernel_floor.so)

all: $(OUT)/libitt_listener.so $(OUT)/strange-torch/libtorch_cpu.so $(addprefix $(OUT)/,liblaunches.so libpc_sampler.so libmalloc_counter.so)

all: $(OUT)/libkill_at.so $(OUT)/count-records

define fake
all: $(OUT)/fake-$(1)/driver/libcuda.so.1 $(OUT)/fake-$(1)/cupti/libcupti.so.$(1)

$(OUT)/fake-$(1)/driver/libcuda.so.1: $(wildcard tests/fake-cuda/*.h tests/fake-cuda/driver/*)
	$$(LIBRARY) -isystem $(SDK_$(1))/include -ldl

all: $(OUT)/fake-$(1)/driver/libnvidia-ml.so.1
$(OUT)/fake-$(1)/driver/libnvidia-ml.so.1: $(wildcard tests/fake-cuda/*.h tests/fake-cuda/driver/*.h tests/fake-cuda/nvml/*)
	$$(LIBRARY) -isystem $(SDK_$(1))/include -ldl

# The worker thread never ends, so the library must not be unloaded.
$(OUT)/fake-$(1)/cupti/libcupti.so.$(1): $(wildcard tests/fake-cuda/*.h tests/fake-cuda/cupti/*)
	$$(LIBRARY) -isystem $(SDK_$(1))/include -isystem tests/fake-cuda/include -ldl -Wl,-z,nodelete

# Empty: the fake CUPTI only checks that they can be found.
all: $(OUT)/fake-$(1)/cupti/libnvperf_host.so $(OUT)/fake-$(1)/cupti/libnvperf_target.so
$(OUT)/fake-$(1)/cupti/libnvperf_%.so:
	$$(LIBRARY) -xc /dev/null
endef
$(foreach major,12 13,$(eval $(call fake,$(major))))

# Only a check: it shows a mistake in the PTX without a GPU.
$(OUT)/%.cubin: tests/native/%.ptx
	mkdir -p $(@D) && $(SDK_12)/bin/ptxas --warning-as-error --gpu-name sm_90 --output-file $@ $<

all: $(OUT)/dependent.cubin $(OUT)/libwall_clock.so
$(OUT)/libbridge.so: tests/native/dependent.ptx

$(OUT)/libwall_clock.so: tests/native/wall_clock.c
	$(LIBRARY) $(JNI) -ldl

# The fake lends its soname at link time. At run time the loader's path decides which driver is used.
$(OUT)/libbridge.so: $(wildcard tests/native/bridge*) $(DEVICE) | $(FAKE_DRIVER)
	$(LIBRARY) $(CUDA) $(JNI) $(FAKE_DRIVER)

$(OUT)/launch-loop: tests/native/launch_loop.c $(wildcard tests/native/launches.*) $(DEVICE) | $(FAKE_DRIVER)
	$(CC) $(CFLAGS) $(CUDA) -o $@ $(filter %.c,$^) $(FAKE_DRIVER)

$(OUT)/liblaunches.so: $(wildcard tests/native/launches.*) $(DEVICE) | $(FAKE_DRIVER)
	$(LIBRARY) $(CUDA) $(FAKE_DRIVER)

$(OUT)/libpc_sampler.so $(OUT)/libmalloc_counter.so: $(OUT)/lib%.so: tests/native/%.c
	$(LIBRARY) $(JNI) -lrt -ldl

$(OUT)/libkill_at.so: tests/native/kill_at.c
	$(LIBRARY) -ldl

# Optimised, since it must keep up with a GPU's full launch rate. A release build would compile every dependency again.
$(OUT)/count-records: native/format/examples/count_records.rs $(wildcard native/format/src/*.rs)
	cargo build --quiet --locked --package gpuprof-format --example count_records \
	  --config profile.dev.package.gpuprof-format.opt-level=3
	mkdir -p $(@D) && strip -o $@ "$${CARGO_TARGET_DIR:-target}/debug/examples/count_records"

all: $(OUT)/libbad_disk.so
$(OUT)/libbad_disk.so: tests/native/bad_disk.c
	$(LIBRARY) -ldl

$(OUT)/libnvtx_%.so: tests/native/nvtx_%.c
	$(LIBRARY) $(CUDA) $(JNI) -ldl

# Intel's headers come with its crate.
$(OUT)/libitt_listener.so: tests/native/itt_listener.c
	itt=$$(cargo metadata --locked --format-version 1 | grep -o '[^"]*/ittapi-sys-[0-9.]*/' | sed -n 1p)c-library && \
	  $(LIBRARY) -isystem "$$itt/include" -isystem "$$itt/src/ittnotify"

$(OUT)/strange-torch/libtorch_cpu.so: tests/native/strange_torch.c
	$(LIBRARY) $(JNI)

$(OUT)/libother_profiler.so $(OUT)/libkernel_floor.so: $(OUT)/lib%.so: tests/native/%.c | $(FAKE_CUPTI)
	$(LIBRARY) $(CUDA) $(FAKE_CUPTI)

# The fake AMD stack, laid out like a ROCm installation, and what uses it.
ROCM := $(OUT)/fake-rocm
AMD := -isystem $(AMD_HEADERS)
FAKE_ROCM_HEADERS := $(wildcard tests/fake-rocm/*.h) tests/native/embed.h
FAKE_SDK := $(ROCM)/lib/librocprofiler-sdk.so.1
FAKE_HIP := $(ROCM)/lib/libamdhip64.so.7
FAKE_HSA := $(ROCM)/lib/libhsa-runtime64.so.1
ZIG := $(wildcard .tools/cross/ziglang/zig)

.PHONY: rocm
all: rocm
rocm: $(addprefix $(ROCM)/lib/,librocprofiler-sdk.so librocprofiler-sdk-roctx.so libhiprtc.so.7)
rocm: $(addprefix $(OUT)/,libhip_bridge.so libother_rocm_tool.so rocm-rules)

$(ROCM)/lib/%.so: $(ROCM)/lib/%.so.1
	ln -sf $(<F) $@

$(ROCM)/hip_calls.inc: $(AMD_HEADERS)/rocprofiler-sdk/hip/runtime_api_id.h
	mkdir -p $(@D) && $(CC) -E -D__HIP_PLATFORM_AMD__ $(AMD) -include $< -xc /dev/null -o $@.i
	sed -nE 's/.*ROCPROFILER_HIP_RUNTIME_API_ID_(_*hip\w+).*/CALL(\1)/p' $@.i >$@ && rm $@.i

$(FAKE_SDK): $(FAKE_ROCM_HEADERS) $(wildcard tests/fake-rocm/sdk/*) $(ROCM)/hip_calls.inc
	$(LIBRARY) $(AMD) -I$(ROCM) -ldl -Wl,-z,nodelete

$(FAKE_HIP): $(FAKE_ROCM_HEADERS) $(wildcard tests/fake-rocm/hip/*) $(ROCM)/blits.hsaco | $(FAKE_HSA)
	$(LIBRARY) $(AMD) -Wa,-I$(ROCM) $(FAKE_HSA) -ldl -Wl,-z,nodelete,-rpath,'$$ORIGIN'

$(FAKE_HSA): $(FAKE_ROCM_HEADERS) tests/fake-rocm/hsa.c
	$(LIBRARY) $(AMD) -ldl

$(ROCM)/lib/librocprofiler-sdk-roctx.so.1: $(FAKE_ROCM_HEADERS) tests/fake-rocm/roctx.c
	$(LIBRARY) $(AMD) -ldl

$(ROCM)/lib/libhiprtc.so.7: tests/fake-rocm/hiprtc.c $(ROCM)/hip_kernels.hsaco
	$(LIBRARY) -Wa,-I$(ROCM)

# Real code objects where Zig's Clang is at hand. A library for the host has symbols and lines too.
$(ROCM)/blits.hsaco: tests/fake-rocm/blits.cpp
$(ROCM)/hip_kernels.hsaco: tests/native/hip_kernels.cpp
$(ROCM)/blits.hsaco $(ROCM)/hip_kernels.hsaco:
	mkdir -p $(@D)
ifdef ZIG
	$(ZIG) clang -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O1 -g -c -o $@.o $^
	$(ZIG) ld.lld -shared -o $@ $@.o && rm $@.o
else
	$(CXX) -O1 -g -shared -fPIC -nostdlib -o $@ $^
endif

$(OUT)/libhip_bridge.so: $(addprefix tests/native/,hip_bridge.c hip_kernels.cpp embed.h) | $(FAKE_HIP)
	$(LIBRARY) $(AMD) $(JNI) $(FAKE_HIP) -ldl

$(OUT)/libother_rocm_tool.so: tests/native/other_rocm_tool.c | $(FAKE_SDK)
	$(LIBRARY) $(AMD) $(FAKE_SDK)

$(OUT)/rocm-rules: tests/native/rocm_rules.c $(FAKE_ROCM_HEADERS) | $(FAKE_SDK) $(FAKE_HIP)
	$(CC) $(CFLAGS) $(AMD) -o $@ $< $(FAKE_SDK) $(FAKE_HIP) -Wl,-rpath-link,$(ROCM)/lib
