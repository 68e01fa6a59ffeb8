/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The verbs driver. It owns memory, keys, queues and completions; the transport
 * is the model's.
 *
 * "The lock" is the fabric's (see core.h). The whole data path runs under it,
 * so that path takes no reference and no other lock. Kernel users post, poll
 * and arm without it, from any context: a spinlock serialises them among
 * themselves, and they meet the engine only through the indexes of a queue.
 */
#ifndef SPX_NIC_NIC_H
#define SPX_NIC_NIC_H

#include <linux/workqueue.h>
#include <linux/xarray.h>
#include <rdma/ib_verbs.h>

#include "kernel/compat.h"
#include "kernel/core/core.h"
#include "kernel/model/rdma.h"
#include "kernel/nic/budget.h"

#define SPX_IB_PORT		1

#define SPX_IB_MAX_PD		BIT(20)
#define SPX_IB_MAX_AH		BIT(20)
#define SPX_IB_MAX_KEYS		BIT(20)	/* regions and windows together */
#define SPX_IB_MAX_FAST_PAGES	BIT(16)
#define SPX_IB_MAX_CQ		BIT(17)
#define SPX_IB_MAX_QP		BIT(16)
#define SPX_IB_MAX_SRQ		BIT(16)
#define SPX_IB_MAX_QPN		(BIT(24) - 1)
#define SPX_IB_MAX_CQE		(BIT(20) - 1)
#define SPX_IB_MAX_WR		(BIT(15) - 1)
#define SPX_IB_MAX_SGE		32
#define SPX_IB_MAX_INLINE	1024

/* RoCEv1 has no IP header, and stays in its NIC. This time to live marks its packets. */
#define SPX_IB_TTL_ROCE_V1	0

/* For sizes that a user chooses: fail rather than have a program killed. */
#define SPX_IB_GFP		(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* What the driver counts. The model counts the rest. */
enum spx_ib_counter {
	SPX_IB_RX_WRITES,
	SPX_IB_RX_READS,
	SPX_IB_RX_ATOMICS,
	SPX_IB_OUT_OF_BUFFER,
	SPX_IB_RNR_RETRY_ERRORS,
	SPX_IB_RETRY_ERRORS,
	SPX_IB_SEND_ERRORS,
	SPX_IB_SEND_FLUSHES,
	SPX_IB_SEND_ACCESS_ERRORS,
	SPX_IB_SEND_INVALID_ERRORS,
	SPX_IB_RECEIVE_ERRORS,
	SPX_IB_RECEIVE_FLUSHES,
	SPX_IB_RECEIVE_LENGTH_ERRORS,
	SPX_IB_ACCESS_ERRORS,
	SPX_IB_COUNTER_COUNT
};

/*
 * Regions and windows by key. No two keys share a slot, so the keys that a program
 * never draws show it part of those that are in use. Hence each PD has its own.
 */
struct spx_ib_keys {
	struct spx_ib_region **slots;
	u32 mask;
	u32 count;
};

struct spx_ib_dev {
	struct ib_device ibdev;
	struct spx_device *sdev;
	struct spx_core *core;
	struct net_device *netdev;
	atomic_t pd_count;
	atomic_t cq_count;
	atomic_t qp_count;
	atomic_t srq_count;
	atomic_t key_count;
	struct list_head entry;			/* address.c's */
	bool enabled;				/* the core may know of @netdev */
	bool unregistered;

	/* Under the lock: */
	struct xarray user_ahs;
	struct list_head user_qps;
	struct list_head failed_qps;		/* the user QPs that are in error */
	struct delayed_work flush_timer;	/* runs while there are any */
	bool port_active;
	u32 qkey_violations;
	u32 messages;				/* received; doorbells read it */
	u64 counters[SPX_IB_COUNTER_COUNT];
};

struct spx_ib_ucontext {
	struct ib_ucontext ibucontext;
};

struct spx_ib_pd {
	struct ib_pd ibpd;
	struct spx_ib_keys keys;	/* under the lock */
	struct spx_charge charge;
};

struct spx_ib_ah {
	struct ib_ah ibah;
	struct spx_av av;
	struct ib_global_route route;	/* as given, for queries */
	u32 number;			/* by which a user's requests name it */
	struct spx_charge charge;
};

static inline struct spx_ib_dev *to_spx_dev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct spx_ib_dev, ibdev);
}

static inline struct spx_ib_pd *to_spx_pd(const struct ib_pd *ibpd)
{
	return container_of(ibpd, struct spx_ib_pd, ibpd);
}

static inline struct spx_ib_ah *to_spx_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct spx_ib_ah, ibah);
}

/* Precedes writing what the program of @ibqp may be polling for. */
static inline void spx_ib_announce(struct ib_qp *ibqp)
{
	spx_core_arrival(to_spx_dev(ibqp->device)->core, ibqp->res.task);
}

static inline void spx_ib_count_message(struct spx_ib_dev *dev)
{
	WRITE_ONCE(dev->messages, dev->messages + 1);
}

/* Counts one more object, unless there are @limit already. */
static inline bool spx_ib_charge(atomic_t *count, int limit)
{
	return atomic_add_unless(count, 1, limit);
}

/* device.c */
struct spx_ib_dev *spx_ib_dev_add(struct spx_device *sdev, struct net_device *netdev,
				  const char *name);
void spx_ib_dev_remove(struct spx_ib_dev *dev);

/* port.c */
extern const struct ib_device_ops spx_ib_port_ops;
enum ib_mtu spx_ib_port_mtu(const struct spx_ib_dev *dev);
void spx_ib_port_changed(struct spx_ib_dev *dev);
int spx_ib_port_sync(struct spx_ib_dev *dev, unsigned long deadline);

/* ah.c */
extern const struct ib_device_ops spx_ib_ah_ops;

/* address.c */
void spx_ib_addresses_add(struct spx_ib_dev *dev);
void spx_ib_addresses_remove(struct spx_ib_dev *dev);
bool spx_ib_is_multicast(const struct rdma_ah_attr *attr);
bool spx_ib_is_beyond_uplink(const struct spx_ib_dev *dev, const union ib_gid *gid);
int spx_ib_av_init(struct spx_ib_dev *dev, struct spx_av *av, const struct rdma_ah_attr *attr);

/* counters.c */
extern const struct ib_device_ops spx_ib_counter_ops;

#endif /* SPX_NIC_NIC_H */
