// SPDX-License-Identifier: GPL-2.0
#include "kernel/model/domain.h"

/* Hosts choose their MACs, so they must not know which collide. No result depends on the key. */
static u64 mac_key(const struct spx_switch *sw, u32 domain, u64 address)
{
	return spx_mix2((unsigned long)sw + domain, address);
}

struct spx_mac *spx_mac_find(struct spx_switch *sw, u32 domain, u64 address)
{
	struct spx_entry *entry = spx_table_find(&sw->macs, mac_key(sw, domain, address));

	for (; entry; entry = spx_table_next(entry)) {
		struct spx_mac *mac = (struct spx_mac *)entry;

		if (mac->address == address && mac->port->domain->id == domain)
			return mac;
	}
	return NULL;
}

static void free_mac(struct spx_switch *sw, struct spx_mac *mac)
{
	spx_list_remove(&mac->link);
	spx_table_remove(&sw->macs, &mac->entry);
	spx_switch_ops(sw)->free(mac);
}

static int place_mac(struct spx_switch *sw, struct spx_bridge_port *port, u64 address, u32 remote,
		     bool sticky, const char **why)
{
	struct spx_mac *mac = spx_mac_find(sw, port->domain->id, address);

	if (!mac) {
		if (sw->macs.count == SPX_MAX_MACS)
			return spx_refuse(why, -ENOSPC, "a switch has at most 131072 MACs");
		mac = spx_switch_ops(sw)->alloc(sizeof(*mac));
		if (!mac)
			return spx_no_memory(why);
		mac->address = address;
		spx_table_add(spx_switch_ops(sw), &sw->macs, &mac->entry,
			      mac_key(sw, port->domain->id, address));
	}
	spx_list_remove(&mac->link);
	spx_list_append(&port->macs, &mac->link);
	mac->port = port;
	mac->remote = remote;
	mac->sticky = sticky;
	return 0;
}

void spx_mac_learn(struct spx_switch *sw, struct spx_bridge_port *port, u64 address, u32 remote)
{
	struct spx_mac *mac = spx_mac_find(sw, port->domain->id, address);
	const struct spx_node_ops *ops = sw->node.ops;
	const char *why;

	if (mac && mac->port == port && mac->remote == remote) {
		mac->used = true;
		return;
	}
	if (!port->config.learning || !address || (mac && mac->sticky) ||
	    place_mac(sw, port, address, remote, false, &why))
		return;
	if (ops && ops->learned)
		ops->learned(sw->node.driver, port->domain->id, address, port->at, remote);
}

int spx_mac_set(struct spx_node *node, struct spx_attachment at, u64 mac, u32 remote, bool sticky,
		const char **why)
{
	struct spx_bridge_port *port;

	if (spx_need_switch(node, why))
		return -EINVAL;
	port = spx_bridge_port_find(spx_switch_of(node), at.port, at.tag);
	if (!port)
		return spx_refuse(why, -ENOENT, "there is no such bridge port");
	return place_mac(spx_switch_of(node), port, mac, remote, sticky, why);
}

void spx_mac_remove(struct spx_node *node, u32 domain, u64 address)
{
	struct spx_mac *mac = spx_mac_find(spx_switch_of(node), domain, address);

	if (mac)
		free_mac(spx_switch_of(node), mac);
}

bool spx_mac_was_used(struct spx_node *node, u32 domain, u64 address)
{
	struct spx_mac *mac = spx_mac_find(spx_switch_of(node), domain, address);

	return mac && spx_take_flag(&mac->used);
}

static struct spx_domain *get_domain(struct spx_switch *sw, u32 id)
{
	struct spx_domain *domain = spx_domain_find(sw, id);

	if (domain)
		return domain;
	domain = spx_switch_ops(sw)->alloc(sizeof(*domain));
	if (!domain)
		return NULL;
	domain->id = id;
	spx_list_init(&domain->ports);
	spx_table_add(spx_switch_ops(sw), &sw->domains, &domain->entry, spx_mix(id));
	return domain;
}

static void leave_domain(struct spx_switch *sw, struct spx_bridge_port *port)
{
	while (!spx_list_empty(&port->macs))
		free_mac(sw, container_of(port->macs.next, struct spx_mac, link));
	spx_list_remove(&port->link);
	if (port->domain && spx_list_empty(&port->domain->ports)) {
		spx_table_remove(&sw->domains, &port->domain->entry);
		spx_switch_ops(sw)->free(port->domain);
	}
}

/* Keeps what a physical port knows of its untagged frames. */
static void tell_port(struct spx_switch *sw, struct spx_bridge_port *port, bool present)
{
	struct spx_port *physical = spx_node_port(&sw->node, port->at.port);

	if (!physical)
		return;
	if (!port->at.tag)
		spx_port_extra(physical)->whole = present ? port : NULL;
	else if (present && port->config.pvid)
		spx_port_extra(physical)->native = port;
	else if (physical->extra->native == port)
		spx_port_extra(physical)->native = NULL;
	spx_port_review(physical);
}

static bool is_attachment(const struct spx_node *node, struct spx_attachment at, u32 domain)
{
	if (at.port == SPX_CPU)
		return at.tag == domain;
	if (at.port == SPX_TUNNEL)
		return at.tag <= SPX_MAX_VNI;
	return at.port < node->port_count && at.tag < SPX_VID;
}

int spx_bridge_port_set(struct spx_node *node, struct spx_attachment at,
			const struct spx_bridge_port_config *config, const char **why)
{
	const struct spx_fabric_ops *ops = node->fabric->ops;
	struct spx_switch *sw = spx_switch_of(node);
	struct spx_bridge_port *port, *fresh = NULL;
	struct spx_domain *domain;

	if (spx_need_switch(node, why))
		return -EINVAL;
	if (!is_attachment(node, at, config->domain))
		return spx_refuse(why, -EINVAL, "there is no such port, VLAN or VNI");
	port = spx_bridge_port_find(sw, at.port, at.tag);
	if (!port && sw->bridge_ports.count == SPX_MAX_BRIDGE_PORTS)
		return spx_refuse(why, -ENOSPC, "a switch has at most 262144 VLANs on its ports");
	if (!port)
		fresh = ops->alloc(sizeof(*fresh));
	domain = port || fresh ? get_domain(sw, config->domain) : NULL;
	if (!domain) {
		ops->free(fresh);
		return spx_no_memory(why);
	}

	if (!port) {
		port = fresh;
		port->at = at;
		spx_list_init(&port->macs);
		spx_table_add(ops, &sw->bridge_ports, &port->entry, spx_attachment_key(at));
	}
	if (port->domain != domain) {
		leave_domain(sw, port);
		port->domain = domain;
		spx_list_append(&domain->ports, &port->link);
	}
	port->config = *config;
	tell_port(sw, port, true);
	return 0;
}

static void free_port(struct spx_switch *sw, struct spx_bridge_port *port)
{
	tell_port(sw, port, false);
	leave_domain(sw, port);
	spx_table_remove(&sw->bridge_ports, &port->entry);
	spx_switch_ops(sw)->free(port->remotes);
	spx_switch_ops(sw)->free(port);
}

void spx_bridge_port_remove(struct spx_node *node, struct spx_attachment at)
{
	struct spx_bridge_port *port = spx_bridge_port_find(spx_switch_of(node), at.port, at.tag);

	if (port)
		free_port(spx_switch_of(node), port);
}

void spx_port_filter_vlans(struct spx_port *port, bool filtering)
{
	spx_port_extra(port)->filters_vlans = filtering;
	spx_port_review(port);
}

int spx_tunnel_set_flood(struct spx_node *node, u32 vni, const u32 *remotes, unsigned int count,
			 const char **why)
{
	const struct spx_fabric_ops *ops = node->fabric->ops;
	struct spx_bridge_port *port;
	u32 *copy = NULL;

	if (spx_need_switch(node, why))
		return -EINVAL;
	port = spx_bridge_port_find(spx_switch_of(node), SPX_TUNNEL, vni);
	if (!port)
		return spx_refuse(why, -ENOENT, "there is no such tunnel");
	if (count > SPX_MAX_FLOOD_REMOTES)
		return spx_refuse(why, -ENOSPC, "a tunnel floods to at most 4096 VTEPs");
	if (count) {
		copy = ops->alloc(count * sizeof(*copy));
		if (!copy)
			return spx_no_memory(why);
		memcpy(copy, remotes, count * sizeof(*copy));
	}
	ops->free(port->remotes);
	port->remotes = copy;
	port->remote_count = count;
	return 0;
}

void spx_domains_destroy(struct spx_switch *sw)
{
	struct spx_entry *entry, *next;

	for (entry = spx_table_after(&sw->bridge_ports, NULL); entry; entry = next) {
		next = spx_table_after(&sw->bridge_ports, entry);
		free_port(sw, (struct spx_bridge_port *)entry);
	}
	spx_table_destroy(spx_switch_ops(sw), &sw->bridge_ports);
	spx_table_destroy(spx_switch_ops(sw), &sw->domains);
	spx_table_destroy(spx_switch_ops(sw), &sw->macs);
}
