# SPDX-License-Identifier: GPL-2.0
#
# The modules, for each of the cached test kernels.

MODULE_DIRS := $(wildcard kernel uapi)
MODULE_INPUTS := Kbuild $(if $(MODULE_DIRS),$(shell find $(MODULE_DIRS)))

# $(call kbuild,HEADERS,FOLDER,ARGUMENTS)
# Before 6.13 kbuild writes its objects beside the sources, so it is given a
# tree of links to them.  BTF would need pahole and nothing here uses it.
define kbuild
	@mkdir -p $(2)
	$(Q)find $(2) -xtype l -delete
	$(Q)cp -rsf $(abspath Kbuild $(MODULE_DIRS)) $(2)
	+$(Q)flock $(2) $(MAKE) -C $(1)/ M=$(abspath $(2)) \
		CONFIG_DEBUG_INFO_BTF_MODULES= $(3) modules
endef

# A debug kernel is named after its source and options: see tools/kernels.
BUILT_KERNELS := $(KERNELS) $(patsubst $(CACHE)/%/release,%,$(wildcard $(CACHE)/debug-*/release))

.PHONY: modules modules-debug $(BUILT_KERNELS:%=modules-%)
modules: $(KERNELS:%=modules-%)
$(BUILT_KERNELS:%=modules-%): modules-%: $(BUILD)/modules/%/.built

modules-debug:
	+$(Q)kernel=$$(tools/kernels debug) && $(MAKE) modules-$$kernel

$(BUILT_KERNELS:%=$(BUILD)/modules/%/.built): $(BUILD)/modules/%/.built: \
		$(MODULE_INPUTS) $(CACHE)/%/release tools/guest/index-modules
	@mkdir -p $(@D) && touch $@.start
	$(call kbuild,$(CACHE)/$*/headers,$(@D))
	$(Q)flock $(@D) tools/guest/index-modules $(CACHE)/$* $(@D)
	@touch -r $@.start $@
