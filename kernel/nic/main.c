// SPDX-License-Identifier: GPL-2.0
/* The driver of a host node: one netdev and one RDMA device over all its planes. */
#include <linux/idr.h>
#include <linux/module.h>

#include "kernel/nic/qp.h"
#include "uapi/spx_version.h"

struct spx_nic {
	struct spx_device *sdev;
	struct net_device *netdev;
	struct list_head entry;
	unsigned int number;
	/* Set under both nics_lock and the fabric's. NULL while there is none. */
	struct spx_ib_dev *rdma;
};

static DEFINE_IDA(nic_numbers);
static DEFINE_MUTEX(nics_lock);
static LIST_HEAD(nics);

static int add_rdma(struct spx_nic *nic)
{
	char name[IB_DEVICE_NAME_MAX];
	struct spx_ib_dev *rdma;

	snprintf(name, sizeof(name), "spx_%u", nic->number);
	rdma = spx_ib_dev_add(nic->sdev, nic->netdev, name);
	if (IS_ERR(rdma))
		return PTR_ERR(rdma);

	spx_core_lock(nic->sdev->core);
	nic->rdma = rdma;
	spx_ib_port_changed(rdma);
	spx_core_unlock(nic->sdev->core);
	return 0;
}

static void remove_rdma(struct spx_nic *nic)
{
	struct spx_ib_dev *rdma = nic->rdma;

	if (!rdma)
		return;

	spx_core_lock(nic->sdev->core);
	nic->rdma = NULL;
	spx_core_unlock(nic->sdev->core);
	spx_ib_dev_remove(rdma);
}

static int nic_probe(struct spx_device *sdev, struct netlink_ext_ack *extack)
{
	struct spx_nic *nic;
	int number, err;

	nic = devm_kzalloc(&sdev->dev, sizeof(*nic), GFP_KERNEL);
	if (!nic)
		return -ENOMEM;
	nic->sdev = sdev;
	dev_set_drvdata(&sdev->dev, nic);

	/* The initial namespace may have an eth0, and several hosts. */
	nic->netdev = spx_netdev_add(sdev, SPX_ANY_PORT,
				     net_eq(sdev->net, &init_net) ? "spx%d" : "eth0", NULL, extack);
	if (IS_ERR(nic->netdev))
		return PTR_ERR(nic->netdev);

	number = ida_alloc(&nic_numbers, GFP_KERNEL);
	if (number < 0)
		return number;
	nic->number = number;

	mutex_lock(&nics_lock);
	err = add_rdma(nic);
	if (!err)
		list_add_tail(&nic->entry, &nics);
	mutex_unlock(&nics_lock);

	if (err == -ENFILE)
		NL_SET_ERR_MSG(extack, "another RDMA device has the name spx_N; rename it");
	else if (err)
		NL_SET_ERR_MSG(extack, "cannot register the RDMA device; see the kernel log");
	if (err)
		ida_free(&nic_numbers, number);
	return err;
}

static void nic_remove(struct spx_device *sdev)
{
	struct spx_nic *nic = dev_get_drvdata(&sdev->dev);

	mutex_lock(&nics_lock);
	list_del(&nic->entry);
	mutex_unlock(&nics_lock);

	remove_rdma(nic);
	ida_free(&nic_numbers, nic->number);
}

static int nic_sync(struct spx_device *sdev, unsigned long deadline)
{
	struct spx_nic *nic = dev_get_drvdata(&sdev->dev);
	struct spx_ib_dev *rdma;
	int err;

	mutex_lock(&nics_lock);
	rdma = nic->rdma && ib_device_try_get(&nic->rdma->ibdev) ? nic->rdma : NULL;
	mutex_unlock(&nics_lock);
	if (!rdma)
		return 0;

	err = spx_ib_port_sync(rdma, deadline);
	ib_device_put(&rdma->ibdev);
	return err;
}

static void nic_rdma_name(struct spx_device *sdev, char name[SPX_RDMA_NAME_SIZE])
{
	struct spx_nic *nic = dev_get_drvdata(&sdev->dev);

	strscpy(name, nic->rdma ? nic->rdma->ibdev.name : "", SPX_RDMA_NAME_SIZE);
}

static void nic_port_changed(struct spx_device *sdev, unsigned int port)
{
	struct spx_nic *nic = dev_get_drvdata(&sdev->dev);

	if (nic->rdma)
		spx_ib_port_changed(nic->rdma);
}

static struct spx_driver nic_driver = {
	.driver.name = KBUILD_MODNAME,
	.kind = SPX_NODE_HOST,
	.probe = nic_probe,
	.remove = nic_remove,
	.sync = nic_sync,
	.rdma_name = nic_rdma_name,
	.port_changed = nic_port_changed,
};

/*
 * As rdma_rxe unloads, it unregisters every device that has its driver id, and
 * so ours. This runs after its exit function, and puts them back.
 */
static int module_event(struct notifier_block *block, unsigned long state, void *module)
{
	struct spx_nic *nic;

	if (state != MODULE_STATE_GOING)
		return NOTIFY_DONE;

	mutex_lock(&nics_lock);
	list_for_each_entry(nic, &nics, entry) {
		if (nic->rdma && !READ_ONCE(nic->rdma->unregistered))
			continue;
		remove_rdma(nic);
		if (add_rdma(nic))
			netdev_err(nic->netdev, "cannot restore spx_%u; add the fabric again\n",
				   nic->number);
	}
	mutex_unlock(&nics_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = {
	.notifier_call = module_event,
};

static int client_add(struct ib_device *ibdev)
{
	if (ibdev->ops.owner != THIS_MODULE)
		return -EOPNOTSUPP;
	spx_ib_addresses_add(to_spx_dev(ibdev));
	return 0;
}

static void client_remove(struct ib_device *ibdev, void *data)
{
	spx_ib_addresses_remove(to_spx_dev(ibdev));
	spx_ib_fail_user_qps(to_spx_dev(ibdev));
}

/*
 * A program that polls a CQ makes no system call, so only a flush can tell it
 * that its device is gone. Clients leave newest first: this one flushes before
 * ib_uverbs destroys the QPs, whoever it is that removes the device.
 */
static struct ib_client flush_client = {
	.name = KBUILD_MODNAME,
	.add = client_add,
	.remove = client_remove,
};

static int __init spx_nic_init(void)
{
	int err;

	err = spx_paging_init();
	if (err)
		return err;
	err = ib_register_client(&flush_client);
	if (err)
		goto exit_paging;
	err = register_module_notifier(&module_notifier);
	if (err)
		goto unregister_client;
	err = spx_driver_register(&nic_driver, THIS_MODULE);
	if (err)
		goto unregister_notifier;
	return 0;

unregister_notifier:
	unregister_module_notifier(&module_notifier);
unregister_client:
	ib_unregister_client(&flush_client);
exit_paging:
	spx_paging_exit();
	return err;
}

static void __exit spx_nic_exit(void)
{
	spx_driver_unregister(&nic_driver);
	unregister_module_notifier(&module_notifier);
	ib_unregister_client(&flush_client);
	spx_paging_exit();
	synchronize_rcu_tasks();	/* whoever dropped the last reference did so in our code */
}

module_init(spx_nic_init);
module_exit(spx_nic_exit);

MODULE_DESCRIPTION("The RDMA NIC of an spx fabric");
MODULE_LICENSE("GPL");
MODULE_VERSION(SPX_VERSION);
MODULE_ALIAS("spx:host");
