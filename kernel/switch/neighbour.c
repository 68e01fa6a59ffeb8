// SPDX-License-Identifier: GPL-2.0
/* Mirrors the ARP and IPv6 neighbour tables into the model, and tells Linux what is in use. */
#include <linux/etherdevice.h>
#include <net/arp.h>
#include <net/ndisc.h>

#include "kernel/switch/topology.h"

/* Well below the least time for which Linux takes a neighbour as reachable. */
#define SPX_KEEP_ALIVE_PERIOD	(5 * HZ)

/* Names a neighbour to look at again. What became of it is read when applying. */
struct spx_neighbour_event {
	struct spx_event event;
	int ifindex;
	int port;		/* or -1. Its netdev may go before this is applied. */
	struct spx_ip address;
};

/* Returns a reference, or NULL. */
static struct neighbour *spx_neighbour_get(struct net_device *netdev, struct spx_ip address,
					   bool create)
{
	struct in6_addr key;

	spx_ip_store(key.s6_addr, address);
	if (spx_ip_is4(address))
		return __neigh_lookup(&arp_tbl, &key.s6_addr32[3], netdev, create);
	return __neigh_lookup(&nd_tbl, &key, netdev, create);
}

/* Has Linux find or confirm a neighbour, as if it had sent a packet there itself. */
void spx_neighbour_resolve(struct spx_swdev *sw, unsigned int interface, struct spx_ip address)
{
	struct neighbour *neighbour = NULL;
	struct net_device *netdev;

	rcu_read_lock();
	netdev = spx_interface_netdev(sw, interface);
	if (netdev && netif_running(netdev) && netif_carrier_ok(netdev))
		neighbour = spx_neighbour_get(netdev, address, true);
	if (neighbour) {
		neigh_event_send(neighbour, NULL);
		neigh_release(neighbour);
	}
	rcu_read_unlock();
}

static void spx_neighbours_schedule(struct spx_neighbours *neighbours)
{
	if (!RB_EMPTY_ROOT(&neighbours->tracked))
		queue_delayed_work(system_power_efficient_wq, &neighbours->keep_alive,
				   SPX_KEEP_ALIVE_PERIOD);
}

static void spx_neighbours_keep_alive(struct work_struct *work)
{
	struct spx_swdev *sw = container_of(work, struct spx_swdev, neighbours.keep_alive.work);
	struct spx_key *key, *next;

	spx_core_lock(sw->sdev->core);
	spx_tree_for_each(key, next, &sw->neighbours.tracked)
		if (spx_neighbour_was_used(sw->sdev->node, key->number, key->address))
			spx_neighbour_resolve(sw, key->number, key->address);
	spx_neighbours_schedule(&sw->neighbours);
	spx_core_unlock(sw->sdev->core);
}

/* Returns its state, or NUD_NONE if it has no address to forward to. */
static u8 spx_neighbour_read(struct neighbour *neighbour, u64 *mac)
{
	u8 state = NUD_NONE;

	read_lock_bh(&neighbour->lock);
	if (!neighbour->dead && is_valid_ether_addr(neighbour->ha)) {
		state = neighbour->nud_state & NUD_VALID;
		*mac = ether_addr_to_u64(neighbour->ha);
	}
	read_unlock_bh(&neighbour->lock);
	return state;
}

/* Sets the flag that `ip neighbour` shows. */
static void spx_neighbour_report(struct neighbour *neighbour, bool offloaded)
{
	write_lock_bh(&neighbour->lock);
	if (offloaded)
		neighbour->flags |= NTF_OFFLOADED;
	else
		neighbour->flags &= ~NTF_OFFLOADED;
	write_unlock_bh(&neighbour->lock);
}

/* With no @state, removes it. Returns whether the model has it: if not, its packets are trapped. */
static bool spx_neighbour_offload(struct spx_swdev *sw, unsigned int interface,
				  struct spx_ip address, u8 state, u64 mac)
{
	bool lasting = interface < SPX_MAX_SWITCH_PORTS && state & (NUD_PERMANENT | NUD_NOARP);
	struct rb_root *tracked = &sw->neighbours.tracked;
	const char *why = "out of memory";
	bool offloaded;
	int err = 0;

	if (state && !lasting &&
	    !spx_tree_get(tracked, address, interface, sizeof(struct spx_key), GFP_KERNEL))
		err = -ENOMEM;
	else if (state)
		err = spx_neighbour_set(sw->sdev->node, interface, address, mac, &why);
	offloaded = state && !err;

	/* Linux tells of any other again when it is next used. */
	if (err == -ENOMEM && state & (NUD_PERMANENT | NUD_NOARP))
		spx_router_fail(sw, why);
	else if (err)
		spx_switch_warn(sw, "drops the RDMA of the neighbour %llx: %s", mac, why);
	if (!offloaded)
		spx_neighbour_remove(sw->sdev->node, interface, address);
	if (!offloaded || lasting)
		spx_tree_delete(tracked, spx_tree_find(tracked, address, interface));
	spx_neighbours_schedule(&sw->neighbours);
	return offloaded;
}

static void spx_neighbour_apply(struct spx_swdev *sw, struct spx_event *event)
{
	struct spx_neighbour_event *change = container_of(event, struct spx_neighbour_event, event);
	int interface = change->port >= 0 ? change->port : spx_interface_id(sw, change->ifindex);
	struct neighbour *neighbour = NULL;
	struct net_device *netdev;
	u8 state = NUD_NONE;
	bool offloaded;
	u64 mac = 0;

	rcu_read_lock();
	netdev = dev_get_by_index_rcu(sw->sdev->net, change->ifindex);
	if (netdev)
		neighbour = spx_neighbour_get(netdev, change->address, false);
	rcu_read_unlock();

	if (neighbour)
		state = spx_neighbour_read(neighbour, &mac);
	offloaded = interface >= 0 &&
		    spx_neighbour_offload(sw, interface, change->address, state, mac);
	if (neighbour) {
		spx_neighbour_report(neighbour, offloaded);
		neigh_release(neighbour);
	}
}

/* Under RCU. */
void spx_neighbour_notify(struct neighbour *neighbour)
{
	struct spx_swdev *sw = spx_switch_in(dev_net(neighbour->dev));
	struct spx_neighbour_event *change;

	if (!sw || neighbour->dev->type != ARPHRD_ETHER ||
	    (neighbour->tbl != &arp_tbl && neighbour->tbl != &nd_tbl))
		return;

	change = spx_event_alloc(sw, sizeof(*change));
	if (!change)
		return;

	change->ifindex = neighbour->dev->ifindex;
	change->port = spx_netdev_switch(neighbour->dev) ? spx_netdev_port(neighbour->dev) : -1;
	change->address = spx_ip_of(neighbour->tbl->family, neighbour->primary_key);
	change->event.apply = spx_neighbour_apply;
	spx_event_queue(sw, &change->event);
}

static void spx_neighbour_replay(struct neighbour *neighbour, void *net)
{
	if (net_eq(dev_net(neighbour->dev), net) && !spx_netdev_switch(neighbour->dev))
		spx_neighbour_notify(neighbour);
}

/* Looks again at the neighbours of all devices but the ports. Needs RTNL. */
void spx_neighbours_replay(struct spx_swdev *sw)
{
	neigh_for_each(&arp_tbl, spx_neighbour_replay, sw->sdev->net);
	if (ipv6_mod_enabled())
		neigh_for_each(&nd_tbl, spx_neighbour_replay, sw->sdev->net);
}

/* For an interface that has gone, before another takes its id. */
void spx_neighbours_forget(struct spx_swdev *sw, unsigned int interface)
{
	struct spx_key *key, *next;

	spx_tree_for_each(key, next, &sw->neighbours.tracked)
		if (key->number == interface)
			spx_neighbour_offload(sw, interface, key->address, NUD_NONE, 0);
}

void spx_neighbours_init(struct spx_swdev *sw)
{
	/* Deferrable, so that it wakes no idle CPU. */
	INIT_DEFERRABLE_WORK(&sw->neighbours.keep_alive, spx_neighbours_keep_alive);
}

/* The events are closed. */
void spx_neighbours_stop(struct spx_swdev *sw)
{
	cancel_delayed_work_sync(&sw->neighbours.keep_alive);
	spx_tree_clear(&sw->neighbours.tracked);
}
