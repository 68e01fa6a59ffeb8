# SPDX-License-Identifier: GPL-2.0
#
# What users build and install, and the Debian packages.  None of it needs the
# cached kernels.  See Documentation/install.md.

PREFIX ?= /usr/local
$(if $(filter ~%,$(PREFIX) $(DESTDIR)),$(error the shell left a ~ in PREFIX or DESTDIR; write $$HOME))
UNITDIR ?= $(PREFIX)/lib/systemd/system
RUNNING_KDIR := /lib/modules/$(shell uname -r)/build
KDIR ?= $(RUNNING_KDIR)

# Debian's kernel.release is not what uname prints.
KRELEASE := $(shell cut -sd '"' -f2 $(KDIR)/include/generated/utsrelease.h 2>/dev/null)
MODULES := spx_core spx_switch spx_nic
KDIR_BUILD := $(BUILD)/modules/$(or $(KRELEASE),none)
MAN_PAGES := $(addprefix $(BUILD)/man/,spx.1 spx-fabric.5 spxd.8)

# What a part needs and this machine lacks.  "make" and "make install" go on without it.
lacks-man = $(if $(shell command -v lowdown),,lowdown)
lacks-daemon = $(strip $(foreach lib,$(DAEMON_PKGS),\
	$(shell pkg-config $(lib) 2>/dev/null || echo $(lib))))
lacks-modules = $(if $(KRELEASE),,$(if $(filter $(RUNNING_KDIR),$(KDIR)),kernel headers in $(KDIR)))

PARTS := tools man daemon modules
SKIPPED := $(foreach part,$(PARTS),$(if $(lacks-$(part)),$(part)))
PRESENT := $(filter-out $(SKIPPED),$(PARTS))

.PHONY: install uninstall deb $(foreach verb,build install skip,$(PARTS:%=$(verb)-%))
all: $(PRESENT:%=build-%) $(SKIPPED:%=skip-%)
install: $(PRESENT:%=install-%) $(SKIPPED:%=skip-%)

$(PARTS:%=skip-%): skip-%:
	$(call say,SKIP,'$*: cannot find $(lacks-$*)')

build-tools: $(BUILD)/spx $(BUILD)/libspx-time.so
build-man: $(MAN_PAGES)
build-daemon: $(BUILD)/spxd
build-modules: $(KDIR_BUILD)/.built

$(KDIR_BUILD)/.built: $(MODULE_INPUTS)
	$(if $(KRELEASE),,$(error KDIR=$(KDIR) has no headers of a configured kernel))
	$(call kbuild,$(KDIR),$(@D))
	@touch $@

$(BUILD)/man/spx.1: $(BUILD)/spx
$(MAN_PAGES): packaging/man-page Documentation/commands.md Documentation/daemon.md \
		uapi/spx_version.h
	$(call say,MAN,$@)
	@mkdir -p $(@D)
	$(Q)packaging/man-page $(@F) $(SPX_VERSION) >$@

# spx looks for its library in ../lib/spx, so these follow PREFIX alone.
BIN = $(DESTDIR)$(PREFIX)/bin
SBIN = $(DESTDIR)$(PREFIX)/sbin
LIB = $(DESTDIR)$(PREFIX)/lib/spx
SHARE = $(DESTDIR)$(PREFIX)/share
DOC = $(SHARE)/doc/spx
COMPLETION = $(SHARE)/bash-completion/completions/spx
UNIT = $(DESTDIR)$(UNITDIR)/spxd.service
updates = $(DESTDIR)/lib/modules/$(1)/updates
# The kernels that have the modules, which may no longer run or have headers.
KERNEL_LIST = $(LIB)/kernels

# $(call put,MODE,FILES,FOLDER)
define put
	$(call say,INSTALL,"$(3)")
	$(Q)install -D -m $(1) -t "$(3)" $(2)
endef

depmod = $(if $(DESTDIR),,PATH=$$PATH:/usr/sbin:/sbin depmod $(1))

install-tools: build-tools
	$(call put,755,$(BUILD)/spx,$(BIN))
	$(call put,644,$(BUILD)/libspx-time.so,$(LIB))
	$(call put,644,tools/monitoring/*,$(SHARE)/spx/monitoring)
	$(call put,644,examples/*,$(DOC)/examples)
	$(call put,644,README.md CHANGELOG.md,$(DOC))
	$(call put,644,Documentation/*.md Documentation/*.png,$(DOC)/Documentation)
	$(call put,644,Documentation/ci/*,$(DOC)/Documentation/ci)
	$(call put,644,Documentation/plots/*,$(DOC)/Documentation/plots)
	$(call say,INSTALL,"$(COMPLETION)")
	$(Q)install -D -m 644 packaging/completion.bash "$(COMPLETION)"

install-man: build-man
	$(call put,644,$(BUILD)/man/*.1,$(SHARE)/man/man1)
	$(call put,644,$(BUILD)/man/*.5,$(SHARE)/man/man5)
	$(call put,644,$(BUILD)/man/*.8,$(SHARE)/man/man8)

install-daemon: build-daemon
	$(call put,755,$(BUILD)/spxd,$(SBIN))
	$(call say,INSTALL,"$(UNIT)")
	$(Q)sed 's|@PREFIX@|$(PREFIX)|' packaging/spxd.service.in | install -D -m 644 /dev/stdin "$(UNIT)"

install-modules: build-modules
	$(Q)mkdir -p "$(LIB)" && echo $(KRELEASE) >>"$(KERNEL_LIST)"
	$(call put,644,$(MODULES:%=$(KDIR_BUILD)/%.ko),$(call updates,$(KRELEASE)))
	$(Q)strip --strip-debug $(MODULES:%="$(call updates,$(KRELEASE))/%.ko")
	$(Q)$(call depmod,$(KRELEASE))

uninstall:
	$(Q)[ ! -e "$(KERNEL_LIST)" ] || for release in $$(sort -u "$(KERNEL_LIST)"); do \
		[ -d "$(call updates,$$release)" ] || continue; \
		rm -f $(MODULES:%="$(call updates,$$release)/%.ko") && \
			$(or $(call depmod,$$release),true) || exit; \
	done
	$(Q)rm -f "$(BIN)/spx" "$(SBIN)/spxd" "$(UNIT)" "$(COMPLETION)" \
		$(foreach page,$(notdir $(MAN_PAGES)),"$(SHARE)/man/man$(subst .,,$(suffix $(page)))/$(page)")
	$(Q)rm -rf "$(LIB)" "$(SHARE)/spx" "$(DOC)"

deb:
	$(Q)tools/setup deb
	$(Q)packaging/make-deb $(SPX_VERSION)
