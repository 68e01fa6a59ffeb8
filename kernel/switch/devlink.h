/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A switch's devlink instance: ports, shared buffer and traps. The instance's lock
 * guards all state here that names no other, and nests between the core's lock on
 * a fabric's nodes and RTNL.
 */
#ifndef SPX_SWITCH_DEVLINK_H
#define SPX_SWITCH_DEVLINK_H

#include <net/devlink.h>

#include "kernel/compat.h"
#include "kernel/model/buffer.h"
#include "kernel/model/panel.h"
#include "kernel/switch/switch.h"

#define SPX_EGRESS_CLASSES	(2 * SPX_CLASSES)	/* unicast, then flooded */

struct spx_occupancy {
	u32 bytes;
	u32 peak;
};

struct spx_devlink_port {
	struct devlink_port devlink_port;
	struct spx_port *port;		/* NULL for the CPU's */

	/* As of the last snapshot */
	struct spx_occupancy buffers[SPX_CLASSES];
	struct spx_occupancy classes[SPX_EGRESS_CLASSES];
	struct spx_occupancy pools[__SPX_POOL_COUNT];
};

enum spx_policer_id {
	SPX_POLICER_NONE,
	SPX_POLICER_DROPS,
	SPX_POLICER_EXCEPTIONS,
	SPX_POLICER_STP,
	SPX_POLICER_LACP,
	SPX_POLICER_LLDP,
	SPX_POLICER_NEIGH_DISCOVERY,
	SPX_POLICER_BFD,
	SPX_POLICER_BGP,
	SPX_POLICER_IPV6,
	SPX_POLICER_UC_LOOPBACK,
	SPX_POLICER_LOCAL,
	SPX_POLICER_EXTERNAL,
	SPX_POLICER_ACL,
	__SPX_POLICER_COUNT
};

/* A token bucket, on the wall clock: it protects the CPU. */
struct spx_trap_policer {
	u64 rate;		/* packets per second */
	u64 depth;		/* as @tokens, in billionths of a packet */
	u64 tokens;
	u64 filled_at;
	u64 drops;
};

struct spx_traps {
	/* By reason. NAPI reads these two under RCU. */
	bool enabled[__SPX_REASON_COUNT];
	void *contexts[__SPX_REASON_COUNT];	/* devlink's; valid while the trap is enabled */

	spinlock_t lock;	/* the rest */
	u8 group_policers[__DEVLINK_TRAP_GROUP_GENERIC_ID_MAX];
	struct spx_trap_policer policers[__SPX_POLICER_COUNT];
};

struct spx_devlink {
	struct devlink *devlink;
	struct spx_swdev *sw;
	struct spx_device *sdev;
	bool registered;

	struct spx_traps traps;

	bool has_sb;
	u32 sb_size;		/* that devlink is to show; under the fabric's lock */
	struct work_struct sb_work;

	bool has_cpu_port;
	struct spx_devlink_port cpu_port;
	struct spx_devlink_port *ports[];	/* NULL for a slot that is not in use */
};

static inline struct spx_devlink_port *spx_devlink_port_of(struct devlink_port *devlink_port)
{
	return container_of(devlink_port, struct spx_devlink_port, devlink_port);
}

static inline struct spx_port *spx_devlink_model_port(struct devlink_port *devlink_port)
{
	return spx_devlink_port_of(devlink_port)->port;
}

/* devlink.c */
int spx_devlink_create(struct spx_swdev *sw);
int spx_devlink_register(struct spx_devlink *dl, struct netlink_ext_ack *extack);
void spx_devlink_unregister(struct spx_devlink *dl);

/* devlink_port.c. All but spx_switch_split() have the instance's lock. */
int spx_ports_add(struct spx_devlink *dl, struct netlink_ext_ack *extack);
void spx_ports_detach(struct spx_devlink *dl);
void spx_ports_free(struct spx_devlink *dl);
int spx_switch_split(struct spx_device *sdev, unsigned int port, unsigned int parts,
		     struct netlink_ext_ack *extack);
int spx_devlink_split(struct devlink *devlink, struct devlink_port *devlink_port,
		      unsigned int count, struct netlink_ext_ack *extack);
int spx_devlink_unsplit(struct devlink *devlink, struct devlink_port *devlink_port,
			struct netlink_ext_ack *extack);

/* devlink_sb.c */
int spx_sb_register(struct spx_devlink *dl);
void spx_sb_unregister(struct spx_devlink *dl);
void spx_sb_follow_size(struct spx_devlink *dl);
int spx_sb_pool_get(struct devlink *devlink, unsigned int sb, u16 pool,
		    struct devlink_sb_pool_info *info);
int spx_sb_pool_set(struct devlink *devlink, unsigned int sb, u16 pool, u32 size,
		    enum devlink_sb_threshold_type type, struct netlink_ext_ack *extack);
int spx_sb_port_pool_get(struct devlink_port *devlink_port, unsigned int sb, u16 pool,
			 u32 *threshold);
int spx_sb_port_pool_set(struct devlink_port *devlink_port, unsigned int sb, u16 pool,
			 u32 threshold, struct netlink_ext_ack *extack);
int spx_sb_bind_get(struct devlink_port *devlink_port, unsigned int sb, u16 tc,
		    enum devlink_sb_pool_type type, u16 *pool, u32 *threshold);
int spx_sb_bind_set(struct devlink_port *devlink_port, unsigned int sb, u16 tc,
		    enum devlink_sb_pool_type type, u16 pool, u32 threshold,
		    struct netlink_ext_ack *extack);
int spx_sb_snapshot(struct devlink *devlink, unsigned int sb);
int spx_sb_clear_peaks(struct devlink *devlink, unsigned int sb);
int spx_sb_port_pool_occupancy(struct devlink_port *devlink_port, unsigned int sb, u16 pool,
			       u32 *bytes, u32 *peak);
int spx_sb_bind_occupancy(struct devlink_port *devlink_port, unsigned int sb, u16 tc,
			  enum devlink_sb_pool_type type, u32 *bytes, u32 *peak);

/* devlink_trap.c */
void spx_traps_init(void);
int spx_traps_register(struct spx_devlink *dl);
void spx_traps_unregister(struct spx_devlink *dl);
bool spx_switch_trapped(struct spx_device *sdev, unsigned int port, struct sk_buff *skb,
			enum spx_reason reason, bool dropped);
int spx_trap_init(struct devlink *devlink, const struct devlink_trap *trap, void *context);
int spx_trap_action_set(struct devlink *devlink, const struct devlink_trap *trap,
			enum devlink_trap_action action, struct netlink_ext_ack *extack);
int spx_trap_drops_get(struct devlink *devlink, const struct devlink_trap *trap, u64 *drops);
int spx_trap_group_init(struct devlink *devlink, const struct devlink_trap_group *group);
int spx_trap_group_set(struct devlink *devlink, const struct devlink_trap_group *group,
		       const struct devlink_trap_policer *policer, struct netlink_ext_ack *extack);

/* devlink_policer.c */
int spx_policers_register(struct spx_devlink *dl);
void spx_policers_unregister(struct spx_devlink *dl);
bool spx_policer_admits(struct spx_traps *traps, u16 group);
int spx_policer_init(struct devlink *devlink, const struct devlink_trap_policer *policer);
int spx_policer_set(struct devlink *devlink, const struct devlink_trap_policer *policer, u64 rate,
		    u64 burst, struct netlink_ext_ack *extack);
int spx_policer_drops_get(struct devlink *devlink, const struct devlink_trap_policer *policer,
			  u64 *drops);

#endif /* SPX_SWITCH_DEVLINK_H */
