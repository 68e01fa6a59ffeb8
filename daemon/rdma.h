/* SPDX-License-Identifier: GPL-2.0 */
/* What the RDMA core must do for a host. */
#ifndef SPXD_RDMA_H
#define SPXD_RDMA_H

#include "daemon/util.h"

/* Sees to it that a namespace has only its own RDMA devices. Logs a change of mode. */
bool rdma_require_exclusive(GError **error);
/* Moves a device from the daemon's namespace. */
bool rdma_move(const char *device, int netns_fd, GError **error);

/* Opens the sysfs folder of a device's port, as the namespace at @netns_path sees it. */
int rdma_open_port(const char *device, const char *netns_path, GError **error);
/* Whether that port has a RoCEv2 GID for @address. */
bool rdma_port_has_gid(int port_fd, u32 address);

#endif /* SPXD_RDMA_H */
