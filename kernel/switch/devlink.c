// SPDX-License-Identifier: GPL-2.0
/* The life cycle of a switch's devlink instance. */
#include "kernel/switch/devlink.h"

static int spx_devlink_info(struct devlink *devlink, struct devlink_info_req *req,
			    struct netlink_ext_ack *extack)
{
	struct spx_devlink *dl = devlink_priv(devlink);
	const struct spx_switch_spec *spec = spx_node_spec(dl->sdev->node);

	return spx_devlink_put_driver_name(req, KBUILD_MODNAME) ?:
	       devlink_info_serial_number_put(req, spx_node_name(dl->sdev->node)) ?:
	       devlink_info_version_fixed_put(req, DEVLINK_INFO_VERSION_GENERIC_BOARD_ID,
					      spec->board) ?:
	       devlink_info_version_fixed_put(req, DEVLINK_INFO_VERSION_GENERIC_ASIC_ID,
					      spec->asic);
}

static const struct devlink_ops spx_devlink_ops = {
	.info_get			= spx_devlink_info,
	.sb_pool_get			= spx_sb_pool_get,
	.sb_pool_set			= spx_sb_pool_set,
	.sb_port_pool_get		= spx_sb_port_pool_get,
	.sb_port_pool_set		= spx_sb_port_pool_set,
	.sb_tc_pool_bind_get		= spx_sb_bind_get,
	.sb_tc_pool_bind_set		= spx_sb_bind_set,
	.sb_occ_snapshot		= spx_sb_snapshot,
	.sb_occ_max_clear		= spx_sb_clear_peaks,
	.sb_occ_port_pool_get		= spx_sb_port_pool_occupancy,
	.sb_occ_tc_port_bind_get	= spx_sb_bind_occupancy,
	.trap_init			= spx_trap_init,
	.trap_action_set		= spx_trap_action_set,
	.trap_drop_counter_get		= spx_trap_drops_get,
	.trap_group_init		= spx_trap_group_init,
	.trap_group_set			= spx_trap_group_set,
	.trap_policer_init		= spx_policer_init,
	.trap_policer_set		= spx_policer_set,
	.trap_policer_counter_get	= spx_policer_drops_get,
	SPX_DEVLINK_SPLIT_OPS(spx_devlink_split, spx_devlink_unsplit)
};

/* A devlink port outlives its netdev, so this comes after the core has removed those. */
static void spx_devlink_destroy(void *data)
{
	struct spx_devlink *dl = data;

	devl_lock(dl->devlink);
	spx_ports_free(dl);
	devl_unlock(dl->devlink);
	devlink_free(dl->devlink);
}

/* The instance lasts as long as @sw. */
int spx_devlink_create(struct spx_swdev *sw)
{
	struct spx_device *sdev = sw->sdev;
	struct devlink *devlink;
	struct spx_devlink *dl;
	int err;

	devlink = devlink_alloc_ns(&spx_devlink_ops, struct_size(dl, ports, sdev->port_count),
				   sdev->net, &sdev->dev);
	if (!devlink)
		return -ENOMEM;

	dl = devlink_priv(devlink);
	dl->devlink = devlink;
	dl->sw = sw;
	dl->sdev = sdev;
	spin_lock_init(&dl->traps.lock);
	err = devm_add_action_or_reset(&sdev->dev, spx_devlink_destroy, dl);
	if (!err)
		sw->devlink = dl;
	return err;
}

static int spx_devlink_add_objects(struct spx_devlink *dl, struct netlink_ext_ack *extack)
{
	int err;

	err = spx_traps_register(dl);
	if (err)
		return err;

	err = spx_sb_register(dl);
	if (err)
		goto unregister_traps;

	err = spx_ports_add(dl, extack);
	if (err)
		goto detach_ports;
	return 0;

detach_ports:
	spx_ports_detach(dl);
	spx_sb_unregister(dl);
unregister_traps:
	spx_traps_unregister(dl);
	return err;
}

/* Adds the ports, with their netdevs, and shows the instance to users. */
int spx_devlink_register(struct spx_devlink *dl, struct netlink_ext_ack *extack)
{
	int err;

	devl_lock(dl->devlink);
	err = spx_devlink_add_objects(dl, extack);
	devl_unlock(dl->devlink);
	if (err)
		return err;

	devlink_register(dl->devlink);
	dl->registered = true;
	return 0;
}

void spx_devlink_unregister(struct spx_devlink *dl)
{
	if (!dl->registered)
		return;

	cancel_work_sync(&dl->sb_work);
	devlink_unregister(dl->devlink);
	devl_lock(dl->devlink);
	spx_ports_detach(dl);
	spx_sb_unregister(dl);
	spx_traps_unregister(dl);
	devl_unlock(dl->devlink);
}
