// SPDX-License-Identifier: GPL-2.0
/* A switch's ports, each a devlink port and a netdev, and their splitting. */
#include <linux/slab.h>

#include "kernel/switch/devlink.h"

/* As in mlxsw, the front panel's ports follow it. */
#define SPX_CPU_PORT_INDEX	0

static const struct spx_devlink_port_ops spx_port_split_ops = {
	SPX_DEVLINK_PORT_SPLIT_OPS(spx_devlink_split, spx_devlink_unsplit)
};

static int spx_devlink_port_register(struct spx_devlink *dl, struct spx_devlink_port *port,
				     struct devlink_port_attrs *attrs, unsigned int index)
{
	__be32 id = cpu_to_be32(dl->sdev->id);

	memcpy(attrs->switch_id.id, &id, sizeof(id));
	attrs->switch_id.id_len = sizeof(id);
	devlink_port_attrs_set(&port->devlink_port, attrs);
	return spx_devl_port_register(dl->devlink, &port->devlink_port, index, &spx_port_split_ops);
}

static void spx_devlink_port_free(struct spx_devlink *dl, unsigned int index)
{
	devl_port_unregister(&dl->ports[index]->devlink_port);
	kfree(dl->ports[index]);
	dl->ports[index] = NULL;
}

static int spx_devlink_port_new(struct spx_devlink *dl, unsigned int index, unsigned int parts)
{
	struct spx_node *node = dl->sdev->node;
	unsigned int cages = spx_node_cages(node);
	struct devlink_port_attrs attrs = {
		.flavour = DEVLINK_PORT_FLAVOUR_PHYSICAL,
		.split = parts > 1,
		.splittable = parts == 1 && spx_node_slots(node) > cages,
		.lanes = spx_node_spec(node)->cage_lanes / parts,
		.phys.port_number = spx_panel_cage(cages, index) + 1,
		.phys.split_subport_number = spx_panel_part(cages, index),
	};
	struct spx_devlink_port *port;
	int err;

	port = kzalloc(sizeof(*port), GFP_KERNEL);
	if (!port)
		return -ENOMEM;

	port->port = spx_node_port(node, index);
	err = spx_devlink_port_register(dl, port, &attrs, SPX_CPU_PORT_INDEX + 1 + index);
	if (err)
		kfree(port);
	else
		dl->ports[index] = port;
	return err;
}

static void spx_port_publish(struct spx_devlink *dl, unsigned int index, struct net_device *netdev)
{
	spx_core_lock(dl->sdev->core);
	dl->sw->ports[index] = netdev;
	spx_core_unlock(dl->sdev->core);
}

static int spx_port_add(struct spx_devlink *dl, unsigned int index, unsigned int parts,
			struct netlink_ext_ack *extack)
{
	char name[SPX_PORT_NAME_SIZE];
	struct net_device *netdev;
	int err;

	err = spx_devlink_port_new(dl, index, parts);
	if (err)
		return err;

	spx_panel_name(name, spx_node_cages(dl->sdev->node), index, parts);
	netdev = spx_netdev_add(dl->sdev, index, name, &dl->ports[index]->devlink_port, extack);
	if (IS_ERR(netdev)) {
		spx_devlink_port_free(dl, index);
		return PTR_ERR(netdev);
	}
	spx_devlink_port_attach(&dl->ports[index]->devlink_port, netdev);
	spx_port_publish(dl, index, netdev);
	return 0;
}

static void spx_port_del(struct spx_devlink *dl, unsigned int index)
{
	struct net_device *netdev = dl->sw->ports[index];

	spx_devlink_port_detach(&dl->ports[index]->devlink_port);
	spx_port_publish(dl, index, NULL);
	spx_netdev_del(netdev);
	spx_devlink_port_free(dl, index);
}

/* On failure too, spx_ports_detach() and spx_ports_free() undo it. */
int spx_ports_add(struct spx_devlink *dl, struct netlink_ext_ack *extack)
{
	struct devlink_port_attrs attrs = { .flavour = DEVLINK_PORT_FLAVOUR_CPU };
	int err;

	err = spx_devlink_port_register(dl, &dl->cpu_port, &attrs, SPX_CPU_PORT_INDEX);
	dl->has_cpu_port = !err;
	for (unsigned int cage = 0; !err && cage < spx_node_cages(dl->sdev->node); cage++)
		err = spx_port_add(dl, cage, 1, extack);
	return err;
}

/* Before the core removes the netdevs */
void spx_ports_detach(struct spx_devlink *dl)
{
	for (unsigned int index = 0; index < dl->sdev->port_count; index++)
		if (dl->ports[index])
			spx_devlink_port_detach(&dl->ports[index]->devlink_port);
}

/* After it has */
void spx_ports_free(struct spx_devlink *dl)
{
	for (unsigned int index = 0; index < dl->sdev->port_count; index++)
		if (dl->ports[index])
			spx_devlink_port_free(dl, index);
	if (dl->has_cpu_port)
		devl_port_unregister(&dl->cpu_port.devlink_port);
}

/* Replaces the ports of a cage that the model allows to have @parts. */
static int spx_cage_rebuild(struct spx_devlink *dl, unsigned int cage, unsigned int parts,
			    struct netlink_ext_ack *extack)
{
	struct spx_device *sdev = dl->sdev;
	unsigned int cages = spx_node_cages(sdev->node);
	const char *why = NULL;
	struct spx_port *port;
	int err;

	for (unsigned int part = 0; part < SPX_MAX_SPLIT; part++)
		if (dl->ports[spx_panel_index(cages, cage, part)])
			spx_port_del(dl, spx_panel_index(cages, cage, part));
	/* What Linux has said of the old ports must not reach the new ones. */
	spx_events_flush(dl->sw);

	spx_core_lock(sdev->core);
	port = spx_node_port(sdev->node, cage);
	err = spx_port_parts(port) == parts ? 0 : spx_port_split(port, parts, &why);
	spx_core_unlock(sdev->core);
	spx_explain(extack, err, why);

	for (unsigned int part = 0; !err && part < parts; part++)
		err = spx_port_add(dl, spx_panel_index(cages, cage, part), parts, extack);
	return err;
}

/* Needs the core's lock on the fabric's nodes, which keeps the cage free of cables. */
static int spx_cage_split(struct spx_devlink *dl, struct spx_port *port, unsigned int parts,
			  struct netlink_ext_ack *extack)
{
	unsigned int cage = spx_panel_cage(spx_node_cages(dl->sdev->node), spx_port_index(port));
	unsigned int former_parts = spx_port_parts(port);
	const char *why = NULL;
	int err;

	spx_core_lock(dl->sdev->core);
	err = spx_port_may_split(port, parts, &why);
	spx_core_unlock(dl->sdev->core);
	if (err)
		return spx_explain(extack, err, why);

	err = spx_cage_rebuild(dl, cage, parts, extack);
	if (err && spx_cage_rebuild(dl, cage, former_parts, NULL))
		dev_err(&dl->sdev->dev, "swp%u is lost after a failed split\n", cage + 1);
	return err;
}

int spx_switch_split(struct spx_device *sdev, unsigned int port, unsigned int parts,
		     struct netlink_ext_ack *extack)
{
	struct spx_swdev *sw = dev_get_drvdata(&sdev->dev);
	int err;

	devl_lock(sw->devlink->devlink);
	err = spx_cage_split(sw->devlink, spx_node_port(sdev->node, port), parts, extack);
	devl_unlock(sw->devlink->devlink);
	return err;
}

int spx_devlink_split(struct devlink *devlink, struct devlink_port *devlink_port,
		      unsigned int count, struct netlink_ext_ack *extack)
{
	struct spx_port *port = spx_devlink_model_port(devlink_port);
	struct spx_devlink *dl = devlink_priv(devlink);
	int err;

	if (!port)
		return spx_explain(extack, -EINVAL, "the CPU's port is never split");

	err = spx_nodes_borrow(dl->sdev, extack);
	if (err)
		return err;

	err = spx_cage_split(dl, port, count, extack);
	spx_nodes_return(dl->sdev);
	return err;
}

int spx_devlink_unsplit(struct devlink *devlink, struct devlink_port *devlink_port,
			struct netlink_ext_ack *extack)
{
	return spx_devlink_split(devlink, devlink_port, 1, extack);
}
