# SPDX-License-Identifier: GPL-2.0
#
# Static checks.  Each lint-* goal also works alone.

LINTERS := lint-checkpatch lint-shell lint-tidy lint-werror $(KERNELS:%=lint-modules-%)

tree = $(shell find $(wildcard .ci daemon experiments kernel packaging selftests tools uapi) -type f $(1))
SCRIPTS = $(sort $(call tree,-name '*.*sh') \
		 $(shell grep -lIE '^\#!/.*[/ ](ba)?sh$$' $(call tree,! -name '*.md')))

CHECKPATCH := $(CACHE)/source/scripts/checkpatch.pl --no-tree --strict --terse --show-types \
	--no-summary --quiet --file
# These ask for what exists only inside the kernel, or object to libraries' names.
CHECKPATCH_USER := --ignore CAMELCASE,NEW_TYPEDEFS,PREFER_KERNEL_TYPES,BIT_MACRO,VOLATILE \
	--ignore PREFER_DEFINED_ATTRIBUTE_MACRO,PREFER_FALLTHROUGH,ARRAY_SIZE,SSCANF_TO_KSTRTO \
	--ignore STRCPY,STRNCPY,STRLCPY,SPLIT_STRING,PREFER_ETHER_ADDR_COPY,PREFER_ETH_ZERO_ADDR \
	--ignore PREFER_ETHER_ADDR_EQUAL,PREFER_ETH_BROADCAST_ADDR,MACRO_ARG_PRECEDENCE \
	--typedefsfile mk/checkpatch-types

kernel-only = $(filter-out kernel/model/%,$(filter kernel/%,$(1)))

C_FILES := $(call tree,-name '*.[ch]')
CHECKPATCH_STAMPS := $(C_FILES:%=$(BUILD)/lint/%.checkpatch)
TIDY_STAMPS := $(patsubst %,$(BUILD)/lint/%.tidy,$(USER_SRCS) $(STACK_SRCS) $(FUZZ_SRCS))

.PHONY: lint $(LINTERS)
lint:
	$(Q)tools/setup lint
	+$(Q)$(submake) -k $(LINTERS)

lint-checkpatch: $(CHECKPATCH_STAMPS)
lint-tidy: $(TIDY_STAMPS)

# A row of parameters is a list of initialisers.
$(BUILD)/lint/kernel/model/param.c.checkpatch: CHECKPATCH += --ignore COMPLEX_MACRO

# Each expands the list of commands.
$(BUILD)/lint/tools/lib/commands/command.%.checkpatch: \
	CHECKPATCH += --ignore COMPLEX_MACRO,TRAILING_SEMICOLON

# The model defines these symbols, and cannot export them itself.
$(BUILD)/lint/kernel/core/exports.c.checkpatch: CHECKPATCH += --ignore EXPORT_SYMBOL

$(BUILD)/lint/%.checkpatch: % .checkpatch.conf mk/lint.mk $(wildcard mk/checkpatch-*) \
		| $(CACHE)/source
	@mkdir -p $(@D) && sed -E -f mk/checkpatch-view.sed $< >$(BUILD)/lint/$<
	$(Q)$(CHECKPATCH) $(if $(call kernel-only,$<),$<,$(CHECKPATCH_USER) $(BUILD)/lint/$<)
	@touch $@

$(BUILD)/lint/%.tidy: private PKGS += $(DAEMON_PKGS)
$(STACK_SRCS:%=$(BUILD)/lint/%.tidy): private PKGS += ompi-c
$(BUILD)/lint/%.tidy: % $(filter %.h,$(C_FILES)) .clang-tidy | $(CACHE)/source
	$(call say,TIDY,$<)
	$(Q)clang-tidy --quiet $< -- $(SPX_CFLAGS) -isystem $(KSELFTEST) -fno-caret-diagnostics
	@mkdir -p $(@D) && touch $@

lint-shell:
	$(Q)shellcheck --external-sources --source-path=SCRIPTDIR $(SCRIPTS)

lint-werror:
	+$(Q)$(MAKE) BUILD=$(BUILD)/lint CPPFLAGS=-Werror programs test-programs \
		$(FUZZ_SRCS:%.c=$(BUILD)/lint/obj/%.o)

$(KERNELS:%=lint-modules-%): lint-modules-%: $(CACHE)/%/release
	$(call kbuild,$(CACHE)/$*/headers,$(BUILD)/lint/modules/$*,-s W=1 KCFLAGS=-Werror C=2 CF=-Wsparse-error)
