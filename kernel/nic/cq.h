/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPX_NIC_CQ_H
#define SPX_NIC_CQ_H

#include "kernel/nic/nic.h"
#include "kernel/nic/ring.h"

struct spx_ib_cq {
	struct ib_cq ibcq;
	struct spx_ring ring;	/* of struct ib_uverbs_wc, or for the kernel struct ib_wc */
	atomic_t armed;		/* IB_CQ_SOLICITED, IB_CQ_NEXT_COMP */
	bool overrun;		/* under the lock; there is no way back */
	spinlock_t poll_lock;	/* among kernel users */
	u32 polled;
};

extern const struct ib_device_ops spx_ib_cq_ops;

/* False if the CQ has overrun, now or before. Needs the lock. */
bool spx_ib_cq_add(struct ib_cq *ibcq, const struct ib_wc *wc, bool solicited);

#endif /* SPX_NIC_CQ_H */
