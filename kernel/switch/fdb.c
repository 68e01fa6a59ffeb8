// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the bridges' MACs the same in Linux and in the model.
 *
 * Both learn: Linux from the frames that are trapped, and on foreign members.
 * Whatever either learns on a member of ours is adopted. Linux then shows it as
 * extern_learn, and it is aged here, since only the model sees all its frames.
 *
 * Linux does not say whether a user's entry may roam. So the model never moves
 * one, and follows if Linux does, on seeing a broadcast from the new place.
 *
 * News waits in trees, where the latest of each MAC replaces the earlier, so a
 * loop that makes MACs flap cannot fill the memory.
 */
#include <linux/etherdevice.h>

#include "kernel/switch/topology.h"

#define SPX_AGEING_PERIOD	(2 * HZ)

enum spx_mac_kind {
	SPX_MAC_DYNAMIC,
	SPX_MAC_STATIC,
	/* Only as news: */
	SPX_MAC_GONE,
	SPX_MAC_REMOTE,		/* its VTEP has changed; the key has the tunnel's ifindex */
};

/* The key is the VLAN, the MAC, and the bridge's ifindex. */
struct spx_fdb_mac {
	struct spx_key key;
	enum spx_mac_kind kind;
	int member;		/* an ifindex; the bridge's for its own MACs */
	bool adopted;
	unsigned long used;	/* in jiffies */
};

/* The key is the domain and the MAC. */
struct spx_learned {
	struct spx_key key;
	struct spx_attachment at;
	u32 remote;
};

/* What a key and a member stand for just now. */
struct spx_mac_place {
	u8 address[ETH_ALEN] __aligned(2);
	u64 mac;
	u16 vid;
	u32 domain;
	struct net_device *bridge;	/* NULL unless it is the model's */
	struct net_device *member;	/* NULL unless it is in the bridge */
	struct spx_brport *port;	/* NULL unless the member is in the domain */
};

static struct spx_mac_place spx_mac_locate(struct spx_swdev *sw, const struct spx_fdb_mac *entry)
{
	struct spx_mac_place place = { .vid = entry->key.address.high };
	int interface = spx_interface_id(sw, entry->key.number);
	struct net_device *member;
	struct spx_brport *port;

	place.mac = entry->key.address.low;
	u64_to_ether_addr(place.mac, place.address);
	if (interface < 0)
		return place;

	place.bridge = __dev_get_by_index(sw->sdev->net, entry->key.number);
	place.domain = spx_domain(interface, place.vid);
	member = __dev_get_by_index(sw->sdev->net, entry->member);
	if (!place.bridge || !member ||
	    (member != place.bridge && netdev_master_upper_dev_get(member) != place.bridge))
		return place;

	place.member = member;
	port = spx_brport_find(sw, spx_member_attachment(sw, member, place.domain));
	if (port && port->config.domain == place.domain)
		place.port = port;
	return place;
}

static void spx_mac_report(const struct spx_mac_place *place, unsigned long type, bool offloaded)
{
	struct switchdev_notifier_fdb_info info = {
		.addr = place->address,
		.vid = place->vid,
		.offloaded = offloaded,
	};

	call_switchdev_notifiers(type, place->member, &info.info, NULL);
}

static u32 spx_mac_remote(const struct spx_mac_place *place)
{
	if (!place->member || !netif_is_vxlan(place->member) || spx_tunnel_refusal(place->member))
		return 0;
	return spx_tunnel_find_remote(place->member, place->address);
}

/* An adopted MAC is leaving its member. A VTEP that was adopted with it would never age. */
static void spx_mac_disown(struct spx_fdb_mac *entry, const struct spx_mac_place *place)
{
	u32 remote = entry->adopted ? spx_mac_remote(place) : 0;

	if (remote)
		spx_tunnel_report(place->member, place->address, remote,
				  SWITCHDEV_VXLAN_FDB_DEL_TO_BRIDGE);
	entry->adopted = false;
}

static void spx_mac_delete(struct spx_swdev *sw, struct spx_fdb_mac *entry)
{
	struct spx_mac_place place = spx_mac_locate(sw, entry);

	spx_mac_disown(entry, &place);
	if (place.bridge)
		spx_mac_remove(sw->sdev->node, place.domain, place.mac);
	spx_tree_delete(&sw->topology.macs, &entry->key);
}

static void spx_mac_expire(struct spx_swdev *sw, struct spx_fdb_mac *entry,
			   const struct spx_mac_place *place)
{
	if (place->member)
		spx_mac_report(place, SWITCHDEV_FDB_DEL_TO_BRIDGE, false);
	spx_mac_delete(sw, entry);
}

static void spx_mac_adopt(struct spx_swdev *sw, struct spx_fdb_mac *entry,
			  const struct spx_mac_place *place, u32 remote)
{
	if (remote)
		spx_tunnel_report(place->member, place->address, remote,
				  SWITCHDEV_VXLAN_FDB_ADD_TO_BRIDGE);
	spx_mac_report(place, SWITCHDEV_FDB_ADD_TO_BRIDGE, true);

	if (!entry->adopted)
		entry->used = jiffies;
	entry->adopted = true;
	queue_delayed_work(system_power_efficient_wq, &sw->topology.ageing, SPX_AGEING_PERIOD);
}

/* Brings the model in line with an entry, which this may delete. */
static void spx_mac_offload(struct spx_swdev *sw, struct spx_fdb_mac *entry)
{
	struct spx_mac_place place = spx_mac_locate(sw, entry);
	u32 remote = spx_mac_remote(&place);
	bool offloaded = false;
	const char *why;

	if (!place.member) {
		spx_mac_delete(sw, entry);
		return;
	}

	if (!place.port) {
		spx_mac_remove(sw->sdev->node, place.domain, place.mac);
	} else if (spx_mac_set(sw->sdev->node, place.port->at, place.mac, remote,
			       entry->kind == SPX_MAC_STATIC, &why)) {
		spx_switch_warn(sw, "floods to %pM: %s", place.address, why);
	} else {
		offloaded = place.port->at.port != SPX_CPU;
	}

	if (entry->adopted && !offloaded) {
		spx_mac_expire(sw, entry, &place);
		return;
	}

	/* Linux may have moved or dropped it since, and then more news follows. */
	if (offloaded && entry->kind == SPX_MAC_DYNAMIC &&
	    br_fdb_find_port(place.bridge, place.address, place.vid) == place.member)
		spx_mac_adopt(sw, entry, &place, remote);
	else if (place.member != place.bridge)
		spx_mac_report(&place, SWITCHDEV_FDB_OFFLOADED, offloaded);
	if (offloaded && remote)
		spx_tunnel_report(place.member, place.address, remote,
				  SWITCHDEV_VXLAN_FDB_OFFLOADED);
}

/* Finds or adds an entry, and gives it a place. NULL for want of memory. */
static struct spx_fdb_mac *spx_mac_move(struct spx_swdev *sw, const struct spx_fdb_mac *news)
{
	struct spx_fdb_mac *entry = spx_tree_get(&sw->topology.macs, news->key.address,
						 news->key.number, sizeof(*entry), GFP_KERNEL);

	if (!entry) {
		spx_events_lose(sw);
		return NULL;
	}

	if (entry->member != news->member || entry->kind != news->kind) {
		struct spx_mac_place place = spx_mac_locate(sw, entry);

		spx_mac_disown(entry, &place);
	}
	entry->kind = news->kind;
	entry->member = news->member;
	entry->used = jiffies;
	return entry;
}

/* The entry that a tunnel's own is for, if any. */
static struct spx_fdb_mac *spx_mac_find_in_tunnel(struct spx_swdev *sw, const struct spx_key *key)
{
	struct net_device *tunnel = __dev_get_by_index(sw->sdev->net, key->number), *bridge;
	struct spx_ip address = key->address;

	if (!tunnel || spx_role_of(tunnel) != SPX_ROLE_TUNNEL)
		return NULL;

	bridge = netdev_master_upper_dev_get(tunnel);
	address.high = br_vlan_enabled(bridge) ? spx_native_vlan(tunnel) : 0;
	return spx_tree_find(&sw->topology.macs, address, bridge->ifindex);
}

static void spx_fdb_apply_told(struct spx_swdev *sw, const struct spx_fdb_mac *news)
{
	struct spx_fdb_mac *entry;

	if (news->kind == SPX_MAC_GONE)
		entry = spx_tree_find(&sw->topology.macs, news->key.address, news->key.number);
	else if (news->kind == SPX_MAC_REMOTE)
		entry = spx_mac_find_in_tunnel(sw, &news->key);
	else
		entry = spx_mac_move(sw, news);

	if (entry && news->kind == SPX_MAC_GONE)
		spx_mac_delete(sw, entry);
	else if (entry)
		spx_mac_offload(sw, entry);
}

static void spx_fdb_apply_learned(struct spx_swdev *sw, const struct spx_learned *learned)
{
	struct spx_brport *port = spx_brport_find(sw, learned->at), *cpu;
	u32 domain = learned->key.address.high;
	u64 mac = learned->key.address.low;
	struct spx_fdb_mac news = { .key.address = { spx_domain_vid(domain), mac } };
	struct spx_mac_place place;
	struct spx_fdb_mac *entry;

	/* With its last bridge port, the domain has lost its MACs. */
	cpu = spx_brport_find(sw, (struct spx_attachment){ SPX_CPU, domain });
	if (!cpu)
		return;

	news.key.number = cpu->member;
	news.member = port ? port->member : 0;
	place = spx_mac_locate(sw, &news);
	entry = spx_tree_find(&sw->topology.macs, news.key.address, news.key.number);

	/* The settings may have changed since the model learned it. */
	if (place.port && port->config.learning && port->config.state != SPX_STP_BLOCKING &&
	    is_valid_ether_addr(place.address) && (!entry || entry->kind == SPX_MAC_DYNAMIC)) {
		entry = spx_mac_move(sw, &news);
		if (entry)
			spx_mac_adopt(sw, entry, &place, learned->remote);
	}

	if (entry)
		spx_mac_offload(sw, entry);
	else
		spx_mac_remove(sw->sdev->node, domain, mac);
}

/* Needs RTNL and the fabric's lock. Linux's news comes first, lest a user's entry be moved. */
void spx_fdb_update(struct spx_swdev *sw, bool ports_changed)
{
	struct spx_topology *topology = &sw->topology;
	struct spx_learned *learned, *next_learned;
	struct spx_fdb_mac *entry, *next;
	struct rb_root told;

	spin_lock_bh(&topology->lock);
	told = topology->told;
	topology->told = RB_ROOT;
	spin_unlock_bh(&topology->lock);

	spx_tree_for_each(entry, next, &told) {
		spx_fdb_apply_told(sw, entry);
		cond_resched();
	}
	spx_tree_clear(&told);

	spx_tree_for_each(learned, next_learned, &topology->learned) {
		spx_fdb_apply_learned(sw, learned);
		cond_resched();
	}
	spx_tree_clear(&topology->learned);

	if (!ports_changed)
		return;
	spx_tree_for_each(entry, next, &topology->macs) {
		spx_mac_offload(sw, entry);
		cond_resched();
	}
}

static void spx_mac_age(struct spx_swdev *sw, struct spx_fdb_mac *entry)
{
	struct spx_mac_place place = spx_mac_locate(sw, entry);

	if (!place.bridge)
		return;

	if (spx_mac_was_used(sw->sdev->node, place.domain, place.mac))
		entry->used = jiffies;
	if (time_is_before_jiffies(entry->used +
				   clock_t_to_jiffies(br_get_ageing_time(place.bridge))))
		spx_mac_expire(sw, entry, &place);
	else
		queue_delayed_work(system_power_efficient_wq, &sw->topology.ageing,
				   SPX_AGEING_PERIOD);
}

static void spx_fdb_age(struct work_struct *work)
{
	struct spx_swdev *sw = container_of(work, struct spx_swdev, topology.ageing.work);
	struct spx_fdb_mac *entry, *next;

	rtnl_lock();
	spx_core_lock(sw->sdev->core);
	/* A user may have just taken an entry over. */
	spx_fdb_update(sw, false);
	spx_tree_for_each(entry, next, &sw->topology.macs) {
		if (entry->adopted)
			spx_mac_age(sw, entry);
		cond_resched();
	}
	spx_core_unlock(sw->sdev->core);
	rtnl_unlock();
}

/* From inside the model. */
void spx_fdb_learned(struct spx_swdev *sw, u32 domain, u64 mac, struct spx_attachment at,
		     u32 remote)
{
	struct spx_learned *learned = spx_tree_get(&sw->topology.learned,
						   (struct spx_ip){ domain, mac }, 0,
						   sizeof(*learned), GFP_KERNEL);

	if (!learned) {
		spx_events_lose(sw);
		return;
	}

	learned->at = at;
	learned->remote = remote;
	spx_topology_wake(sw, false);
}

static void spx_fdb_tell(struct spx_swdev *sw, const struct net_device *owner, u16 vid,
			 const u8 *address, const struct net_device *member, enum spx_mac_kind kind)
{
	struct spx_topology *topology = &sw->topology;
	struct spx_fdb_mac *news = NULL;

	spin_lock_bh(&topology->lock);
	if (!topology->closed)
		news = spx_tree_get(&topology->told,
				    (struct spx_ip){ vid, ether_addr_to_u64(address) },
				    owner->ifindex, sizeof(*news), GFP_ATOMIC | __GFP_NOWARN);
	if (news) {
		news->kind = kind;
		news->member = member->ifindex;
	}
	spin_unlock_bh(&topology->lock);

	if (news)
		spx_topology_wake(sw, false);
	else
		spx_events_lose(sw);
}

static void spx_fdb_notify_bridge(struct spx_swdev *sw, struct switchdev_notifier_fdb_info *entry,
				  bool added)
{
	struct net_device *member = entry->info.dev, *bridge = member;
	enum spx_mac_kind kind = SPX_MAC_GONE;

	if (!netif_is_bridge_master(member))
		bridge = netdev_master_upper_dev_get_rcu(member);
	if (added)
		kind = entry->added_by_user || entry->is_local ? SPX_MAC_STATIC : SPX_MAC_DYNAMIC;
	if (bridge && is_valid_ether_addr(entry->addr))
		spx_fdb_tell(sw, bridge, entry->vid, entry->addr, member, kind);
}

static int spx_fdb_notify_tunnel(struct spx_swdev *sw,
				 struct switchdev_notifier_vxlan_fdb_info *entry, bool added)
{
	struct net_device *tunnel = entry->info.dev;
	const char *why;

	if (!netif_is_bridge_port(tunnel))
		return NOTIFY_DONE;

	why = added ? spx_tunnel_entry_refusal(entry) : NULL;
	if (why)
		return spx_veto(entry->info.extack, -EOPNOTSUPP, why);

	if (is_zero_ether_addr(entry->eth_addr))
		spx_topology_wake(sw, true);
	else
		spx_fdb_tell(sw, tunnel, 0, entry->eth_addr, tunnel, SPX_MAC_REMOTE);
	return NOTIFY_DONE;
}

/* Takes any of switchdev's events. Those of an FDB come under RCU. */
int spx_fdb_notify(struct spx_swdev *sw, unsigned long type, struct switchdev_notifier_info *info)
{
	void *entry = info;

	switch (type) {
	case SWITCHDEV_FDB_ADD_TO_DEVICE:
	case SWITCHDEV_FDB_DEL_TO_DEVICE:
		spx_fdb_notify_bridge(sw, entry, type == SWITCHDEV_FDB_ADD_TO_DEVICE);
		break;
	case SWITCHDEV_VXLAN_FDB_ADD_TO_DEVICE:
	case SWITCHDEV_VXLAN_FDB_DEL_TO_DEVICE:
		return spx_fdb_notify_tunnel(sw, entry, type == SWITCHDEV_VXLAN_FDB_ADD_TO_DEVICE);
	}
	return NOTIFY_DONE;
}

void spx_fdb_init(struct spx_swdev *sw)
{
	INIT_DELAYED_WORK(&sw->topology.ageing, spx_fdb_age);
}

/* The topology is closed, and the model calls no more. */
void spx_fdb_stop(struct spx_swdev *sw)
{
	struct spx_topology *topology = &sw->topology;

	cancel_delayed_work_sync(&topology->ageing);
	spx_tree_clear(&topology->told);
	spx_tree_clear(&topology->learned);
	spx_tree_clear(&topology->macs);
}
