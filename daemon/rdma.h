/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPXD_RDMA_H
#define SPXD_RDMA_H

#include "daemon/util.h"

/* Sees to it that a namespace has only its own RDMA devices. Logs a change of mode. */
bool rdma_require_exclusive(GError **error);

#endif /* SPXD_RDMA_H */
