# SPDX-License-Identifier: GPL-2.0

spx-objects = $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(src)/kernel/$(1)/*.c)))

ccflags-y := -I$(src)

spx_core-y := $(call spx-objects,core) $(call spx-objects,model)
spx_switch-y := $(call spx-objects,switch)
spx_nic-y := $(call spx-objects,nic)

obj-m := $(foreach part,core switch nic,$(if $(call spx-objects,$(part)),spx_$(part).o))
