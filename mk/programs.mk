# SPDX-License-Identifier: GPL-2.0
#
# Userspace: spx, spxd and the test programs.

CFLAGS ?= -O2 -g -flto=auto
SANITIZE := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -Wmissing-prototypes

pkg-cflags = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(1)))
pkg-libs = $(shell pkg-config --libs $(1))

# Expanded late, because the packages may not be installed yet.
PKGS = glib-2.0 jansson zlib
DAEMON_PKGS := gio-unix-2.0 libmicrohttpd libmnl libnl-route-3.0 libsystemd
KSELFTEST := $(CACHE)/source/tools/testing/selftests
SPX_CFLAGS = -std=gnu11 -D_GNU_SOURCE -I. $(WARNINGS) $(call pkg-cflags,$(PKGS)) $(CPPFLAGS)
SPX_LIBS = $(call pkg-libs,$(PKGS)) -lm $(LDLIBS)

MODEL_SRCS := $(wildcard kernel/model/*.c)
LIB_SRCS := $(wildcard tools/lib/*.c tools/lib/*/*.c)
SPX_SRCS := $(wildcard tools/spx/*.c tools/ranks/*.c)
PRELOAD_SRCS := $(wildcard tools/preload/*.c)
DAEMON_SRCS := $(wildcard daemon/*.c)
RELAY_SRCS := tools/guest/relay.c
UNIT_SRCS := $(wildcard selftests/unit/*.c)
GUEST_SRCS := $(wildcard selftests/guest/*.c selftests/soak/*.c)
# Not in USER_SRCS, because make test does not install their headers.
STACK_SRCS := $(wildcard selftests/stacks/*.c tools/bench/*.c)
USER_SRCS := $(MODEL_SRCS) $(LIB_SRCS) $(SPX_SRCS) $(DAEMON_SRCS) $(UNIT_SRCS) $(GUEST_SRCS) \
	$(PRELOAD_SRCS) $(RELAY_SRCS)

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
san-objects = $(patsubst %.c,$(BUILD)/obj-san/%.o,$(1))

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(filter %_test.c,$(UNIT_SRCS)))
GUEST_TESTS := $(patsubst %.c,$(BUILD)/%,$(GUEST_SRCS))
STACK_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(STACK_SRCS))

.PHONY: programs test-programs soak-programs stack-programs
programs: $(BUILD)/spx $(BUILD)/spxd $(BUILD)/libspx-time.so $(BUILD)/vm-relay
test-programs: $(UNIT_TESTS) $(GUEST_TESTS)
soak-programs: $(filter $(BUILD)/selftests/soak/%,$(GUEST_TESTS))
stack-programs: $(STACK_PROGRAMS)

$(BUILD)/spxd $(call objects,$(DAEMON_SRCS)): private PKGS += $(DAEMON_PKGS)
$(BUILD)/vm-relay: private SPX_LIBS = -pthread
$(UNIT_TESTS) $(call san-objects,$(UNIT_SRCS)): private PKGS += cmocka
$(GUEST_TESTS) $(call objects,$(GUEST_SRCS)): private PKGS = libibverbs libmnl
# The fuzzers draw parameters from the model's table, and compute ICRCs.
$(BUILD)/selftests/soak/netlink: $(BUILD)/obj/libspx.a
$(addprefix $(BUILD)/selftests/soak/,netlink uplink): private PKGS += zlib
$(call objects,$(GUEST_SRCS)): private SPX_CFLAGS += -isystem $(KSELFTEST) -Wno-missing-prototypes
$(call objects,$(GUEST_SRCS)): | $(CACHE)/source
$(BUILD)/%/stacks/mpi_check $(BUILD)/%/stacks/mpi_check.o: private PKGS = ompi-c
$(BUILD)/%/stacks/mpi_time $(BUILD)/%/stacks/mpi_time.o: private PKGS = ompi-c
$(BUILD)/%/bench/setup $(BUILD)/%/bench/setup.o: private PKGS = libibverbs
$(BUILD)/%/stacks/srq_churn $(BUILD)/%/stacks/srq_churn.o: private PKGS = librdmacm libibverbs

define compile
	$(call say,CC,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(SPX_CFLAGS) $(1) -MMD -MP -c -o $@ $<
endef

define link
	$(call say,LD,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(1) $(LDFLAGS) -o $@ $^ $(SPX_LIBS)
endef

define archive
	@mkdir -p $(@D)
	$(Q)rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)
endef

$(BUILD)/obj/%.o: %.c mk/programs.mk
	$(call compile,$(CFLAGS))

$(BUILD)/obj-san/%.o: %.c mk/programs.mk
	$(call compile,$(SANITIZE))

PAGE_OBJECT := $(BUILD)/obj/tools/lib/monitor/page_files.o

$(PAGE_OBJECT): tools/lib/monitor/page_files.S $(wildcard tools/web/*)
	$(call compile,)

# The folders are prerequisites so that a deleted source leaves the archive.
LIB_DIRS := $(sort $(dir $(MODEL_SRCS) $(LIB_SRCS)))

$(BUILD)/obj/libspx.a: $(call objects,$(LIB_SRCS) $(MODEL_SRCS)) $(PAGE_OBJECT) $(LIB_DIRS)
	$(archive)

$(BUILD)/obj-san/libspx.a: $(call san-objects,$(LIB_SRCS) $(MODEL_SRCS)) $(LIB_DIRS)
	$(archive)

# It is loaded into every program, so it links to libc alone, and starts first.
$(call objects,$(PRELOAD_SRCS)): private SPX_CFLAGS += -fPIC -fvisibility=hidden
$(BUILD)/libspx-time.so: private SPX_LIBS =
$(BUILD)/libspx-time.so: $(call objects,$(PRELOAD_SRCS))
	$(call link,$(CFLAGS) -shared -z initfirst -z now -z defs)

$(BUILD)/spx: $(call objects,$(SPX_SRCS) tools/preload/servable.c) $(BUILD)/obj/libspx.a
	$(call link,$(CFLAGS))

$(BUILD)/spxd: $(call objects,$(DAEMON_SRCS)) $(BUILD)/obj/libspx.a
	$(call link,$(CFLAGS))

$(BUILD)/vm-relay: $(call objects,$(RELAY_SRCS))
	$(call link,$(CFLAGS))

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj-san/%.o \
		$(call san-objects,$(filter-out %_test.c,$(UNIT_SRCS))) $(BUILD)/obj-san/libspx.a
	$(call link,$(SANITIZE))

$(GUEST_TESTS) $(STACK_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o
	$(call link,$(CFLAGS))

-include $(patsubst %.o,%.d,$(call objects,$(USER_SRCS)) $(call san-objects,$(USER_SRCS)))
