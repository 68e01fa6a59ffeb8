# SPDX-License-Identifier: GPL-2.0
#
# Each selftests/fuzz/NAME.c is a libFuzzer target, but for the helpers in *_lib.c.

FUZZ_CC ?= clang
FUZZ_SRCS := $(wildcard selftests/fuzz/*.c)
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(filter-out %_lib.c,$(FUZZ_SRCS)))
FUZZED_SRCS := $(MODEL_SRCS) $(LIB_SRCS) $(filter-out %/main.c,$(SPX_SRCS)) tools/preload/servable.c \
	selftests/unit/model_rig.c

fuzz-objects = $(patsubst %.c,$(BUILD)/obj-fuzz/%.o,$(1))

.PHONY: fuzz-programs
fuzz-programs: $(FUZZERS) $(BUILD)/spx

$(BUILD)/obj-fuzz/%.o: private CC = $(FUZZ_CC)
$(FUZZERS): private CC = $(FUZZ_CC)
$(FUZZERS): private PKGS += cmocka

# Unlike GCC, clang does not define the macro by which the model knows to poison packets.
$(BUILD)/obj-fuzz/%.o: %.c mk/programs.mk mk/fuzz.mk
	$(call compile,$(SANITIZE) -D__SANITIZE_ADDRESS__ -fsanitize=fuzzer-no-link -Wno-c2x-extensions)

$(BUILD)/obj-fuzz/libspx.a: $(call fuzz-objects,$(FUZZED_SRCS)) $(PAGE_OBJECT) $(LIB_DIRS)
	$(archive)

# A target or helper that defines a file's functions takes its place.
$(FUZZERS): $(BUILD)/%: $(BUILD)/obj-fuzz/%.o $(call fuzz-objects,$(filter %_lib.c,$(FUZZ_SRCS))) \
		$(BUILD)/obj-fuzz/libspx.a
	$(call link,$(SANITIZE) -fsanitize=fuzzer)

-include $(patsubst %.o,%.d,$(call fuzz-objects,$(FUZZED_SRCS) $(FUZZ_SRCS)))
