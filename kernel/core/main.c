// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <net/genetlink.h>

#include "kernel/core/netdev.h"
#include "kernel/core/pace.h"
#include "uapi/spx_version.h"

static int __init spx_core_init(void)
{
	int err;

	err = spx_bus_register();
	if (err)
		return err;

	err = spx_uplink_notifier_register();
	if (err)
		goto unregister_bus;

	err = spx_pace_register();
	if (err)
		goto unregister_notifier;

	err = spx_netlink_register();
	if (err)
		goto unregister_pace;
	return 0;

unregister_pace:
	spx_pace_unregister();
unregister_notifier:
	spx_uplink_notifier_unregister();
unregister_bus:
	spx_bus_unregister();
	return err;
}

/* Each fabric pins the module, so there is none left. */
static void __exit spx_core_exit(void)
{
	spx_netlink_unregister();
	spx_pace_unregister();
	spx_uplink_notifier_unregister();
	spx_bus_unregister();
}

module_init(spx_core_init);
module_exit(spx_core_exit);

MODULE_DESCRIPTION("Model of a Spectrum-X fabric");
MODULE_LICENSE("GPL");
MODULE_VERSION(SPX_VERSION);
MODULE_ALIAS_GENL_FAMILY(SPX_GENL_NAME);
MODULE_SOFTDEP("post: spx_switch spx_nic");
