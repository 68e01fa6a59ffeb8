// SPDX-License-Identifier: GPL-2.0
/* The policers that limit what a group of traps gives to Linux. */
#include "kernel/switch/devlink.h"

#define SPX_POLICER_MAX_RATE	2000000000ULL
#define SPX_POLICER_MAX_BURST	BIT_ULL(25)

#define POLICER(id, rate, burst)							\
	DEVLINK_TRAP_POLICER(SPX_POLICER_##id, rate, burst, SPX_POLICER_MAX_RATE, 1,	\
			     SPX_POLICER_MAX_BURST, 1)

/*
 * A fabric that slips delivers in bursts, and Linux's own hosts are faster than a
 * switch's CPU. So only what is dropped anyway starts with a limit that is likely to bite.
 */
#define PROTOCOL_POLICER(id)	POLICER(id, 100000, 16384)
#define TRAFFIC_POLICER(id)	POLICER(id, 2000000, 65536)

static const struct devlink_trap_policer spx_policers[] = {
	POLICER(DROPS, 10240, 4096),
	TRAFFIC_POLICER(EXCEPTIONS),
	PROTOCOL_POLICER(STP),
	PROTOCOL_POLICER(LACP),
	PROTOCOL_POLICER(LLDP),
	PROTOCOL_POLICER(NEIGH_DISCOVERY),
	PROTOCOL_POLICER(BFD),
	PROTOCOL_POLICER(BGP),
	PROTOCOL_POLICER(IPV6),
	TRAFFIC_POLICER(UC_LOOPBACK),
	TRAFFIC_POLICER(LOCAL),
	TRAFFIC_POLICER(EXTERNAL),
	TRAFFIC_POLICER(ACL),
};

static bool spx_policer_take(struct spx_trap_policer *policer)
{
	u64 now = ktime_get_ns(), elapsed = now - policer->filled_at;

	policer->filled_at = now;
	if (elapsed > (policer->depth - policer->tokens) / policer->rate)
		policer->tokens = policer->depth;
	else
		policer->tokens += elapsed * policer->rate;

	if (policer->tokens < NSEC_PER_SEC) {
		policer->drops++;
		return false;
	}
	policer->tokens -= NSEC_PER_SEC;
	return true;
}

/* For one packet of @group. From NAPI. */
bool spx_policer_admits(struct spx_traps *traps, u16 group)
{
	enum spx_policer_id id;
	bool admitted;

	spin_lock(&traps->lock);
	id = traps->group_policers[group];
	admitted = id == SPX_POLICER_NONE || spx_policer_take(&traps->policers[id]);
	spin_unlock(&traps->lock);
	return admitted;
}

int spx_policer_set(struct devlink *devlink, const struct devlink_trap_policer *policer, u64 rate,
		    u64 burst, struct netlink_ext_ack *extack)
{
	struct spx_devlink *dl = devlink_priv(devlink);
	struct spx_trap_policer *bucket = &dl->traps.policers[policer->id];

	spin_lock_bh(&dl->traps.lock);
	bucket->rate = rate;
	bucket->depth = burst * NSEC_PER_SEC;
	bucket->tokens = bucket->depth;
	spin_unlock_bh(&dl->traps.lock);
	return 0;
}

int spx_policer_init(struct devlink *devlink, const struct devlink_trap_policer *policer)
{
	return spx_policer_set(devlink, policer, policer->init_rate, policer->init_burst, NULL);
}

int spx_policer_drops_get(struct devlink *devlink, const struct devlink_trap_policer *policer,
			  u64 *drops)
{
	struct spx_devlink *dl = devlink_priv(devlink);

	spin_lock_bh(&dl->traps.lock);
	*drops = dl->traps.policers[policer->id].drops;
	spin_unlock_bh(&dl->traps.lock);
	return 0;
}

int spx_policers_register(struct spx_devlink *dl)
{
	return devl_trap_policers_register(dl->devlink, spx_policers, ARRAY_SIZE(spx_policers));
}

void spx_policers_unregister(struct spx_devlink *dl)
{
	devl_trap_policers_unregister(dl->devlink, spx_policers, ARRAY_SIZE(spx_policers));
}
