# SPDX-License-Identifier: GPL-2.0
#
#   make              spx, spxd, man pages, and the modules for this kernel or KDIR=DIR
#   make install      those, under PREFIX=/usr/local and DESTDIR; make uninstall
#   make deb          Debian packages
#   make demo         stock perftest across a fabric, in a guest
#   make test         unit, simulator and guest tests
#   make test-debug   guest tests under KASAN, UBSAN, lockdep and kmemleak
#   make soak         over an hour of fuzzing, failed allocations and churn; SPX_SEED=N
#   make test-stacks  UCX, MPI, NVMe and other RDMA software; KERNEL=6.1 or debug
#   make test-upstream  the kernel's own switch tests
#   make test-monitoring  a real Prometheus, and the web page in Chromium
#   make test-install  the packages and make install, in guests
#   make image        a QEMU image for CI; PACKAGES="..." adds Debian packages
#   make bench        every benchmark beside its peer
#   make experiments  published results beside ours
#   make lint         checkpatch, clang-tidy, shellcheck, sparse, -Werror
#
# BUILD=DIR moves the build folder; V=1 shows the commands.

BUILD ?= $(or $(SPX_BUILD),build)
export SPX_BUILD := $(abspath $(BUILD))

SPX_VERSION := $(shell cut -sd '"' -f2 uapi/spx_version.h)
KERNELS := 6.1 6.12
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/spx

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:

Q := $(if $(V),,@)
say = @printf '  %-7s %s\n' $(1) $(2)
# For goals that must set up first.  An explicit -j is left alone.
submake = $(MAKE) $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: all demo test test-debug soak test-stacks test-upstream test-monitoring test-install \
	image bench experiments clean
all:

include mk/programs.mk mk/fuzz.mk mk/modules.mk mk/install.mk mk/lint.mk

$(CACHE)/%/release:
	$(Q)tools/kernels $*

$(CACHE)/source:
	$(Q)tools/kernels source

demo:
	$(Q)tools/setup
	$(Q)tools/vm -- tools/demo

test:
	$(Q)tools/setup test
	$(Q)selftests/run

test-debug:
	$(Q)tools/setup test debug
	$(Q)SPX_SOAK_PERCENT=2 selftests/run --kernel debug guest soak

soak:
	$(Q)tools/setup test debug fuzz
	$(Q)selftests/run fuzz soak

test-stacks:
	$(Q)tools/setup test stacks $(filter debug,$(KERNEL))
	$(Q)selftests/run $(KERNEL:%=--kernel %) stacks

test-upstream:
	$(Q)tools/setup test upstream
	$(Q)selftests/upstream/run $(KERNEL:%=--kernel %)

test-monitoring:
	$(Q)tools/setup test monitoring
	$(Q)selftests/run monitoring

test-install:
	$(Q)tools/setup test install
	$(Q)selftests/run install

image:
	$(Q)tools/setup image
	+$(Q)$(submake) programs modules $(GUEST_TESTS) stack-programs
	$(Q)tools/image/build $(PACKAGES)

bench:
	$(Q)tools/setup test stacks
	+$(Q)$(submake) programs stack-programs modules-6.12
	$(Q)tools/bench/run

experiments:
	$(Q)tools/setup experiments
	+$(Q)$(submake) programs modules-6.12
	$(Q)experiments/run

clean:
	$(Q)rm -rf $(addprefix $(BUILD)/,spx spxd vm-relay libspx-time.so obj obj-san obj-fuzz selftests \
		modules lint logs image image-layers man deb spx*.deb install)
