// SPDX-License-Identifier: GPL-2.0
/* Router interfaces, by their ids and by where they are attached. */
#include "kernel/model/switch.h"

struct spx_interface *spx_interface_find(struct spx_switch *sw, unsigned int id)
{
	return (struct spx_interface *)spx_table_find(&sw->interfaces, id);
}

struct spx_interface *spx_interface_at(struct spx_switch *sw, struct spx_attachment at)
{
	struct spx_entry *entry = spx_table_find(&sw->placed_interfaces, spx_attachment_key(at));

	return entry ? container_of(entry, struct spx_interface, placed) : NULL;
}

static void set_own(struct spx_port *port, struct spx_interface *interface)
{
	spx_port_extra(port)->interface = interface;
	spx_port_review(port);
}

void spx_interface_remove(struct spx_node *node, unsigned int id)
{
	struct spx_switch *sw = spx_switch_of(node);
	struct spx_interface *interface = spx_interface_find(sw, id);

	if (!interface)
		return;
	if (id < SPX_MAX_SWITCH_PORTS)
		set_own(&node->ports[id], NULL);
	else
		spx_table_remove(&sw->placed_interfaces, &interface->placed);
	spx_table_remove(&sw->interfaces, &interface->entry);
	spx_vrf_put(sw, interface->vrf);
	spx_switch_ops(sw)->free(interface);
}

static bool has_place(const struct spx_node *node, unsigned int id, struct spx_attachment at)
{
	if (id < SPX_MAX_SWITCH_PORTS)
		return id < node->port_count;
	return at.port == SPX_CPU || (at.port < node->port_count && at.tag && at.tag < SPX_VID);
}

int spx_interface_set(struct spx_node *node, unsigned int id,
		      const struct spx_interface_config *config, const char **why)
{
	struct spx_switch *sw = spx_switch_of(node);
	const struct spx_fabric_ops *ops = node->fabric->ops;
	struct spx_interface *interface;
	int err;

	if (spx_need_switch(node, why))
		return -EINVAL;
	if (id >= SPX_MAX_INTERFACES)
		return spx_refuse(why, -ENOSPC, "a switch has at most 8192 router interfaces");
	if (!has_place(node, id, config->at))
		return spx_refuse(why, -EINVAL, "an interface is a port, its VLAN, or a bridge");
	interface = ops->alloc(sizeof(*interface));
	if (!interface)
		return spx_no_memory(why);
	err = spx_vrf_get(sw, config->table, &interface->vrf, why);
	if (err) {
		ops->free(interface);
		return err;
	}

	spx_interface_remove(node, id);
	interface->id = id;
	interface->config = *config;
	spx_table_add(ops, &sw->interfaces, &interface->entry, id);
	if (id < SPX_MAX_SWITCH_PORTS)
		set_own(&node->ports[id], interface);
	else
		spx_table_add(ops, &sw->placed_interfaces, &interface->placed,
			      spx_attachment_key(config->at));
	return 0;
}
