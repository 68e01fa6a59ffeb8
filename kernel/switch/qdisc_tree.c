// SPDX-License-Identifier: GPL-2.0
/*
 * The copy of a port's qdiscs. Linux announces a new qdisc before it deletes the one
 * that this replaces, so for a moment both are here. It also keeps a qdisc that the
 * driver turns down, for its own frames, and so does the copy: a change can mend it.
 */
#include "kernel/switch/qdisc.h"

struct spx_qdiscs *spx_qdiscs_of(const struct net_device *netdev)
{
	return xa_load(&spx_netdev_switch(netdev)->qdiscs, spx_netdev_port(netdev));
}

bool spx_port_has_qdisc(const struct net_device *netdev)
{
	struct spx_qdiscs *qdiscs = spx_qdiscs_of(netdev);

	return qdiscs && qdiscs->overlay.present[SPX_PARAM_PRIO_BUFFERS];
}

static struct spx_qdiscs *spx_qdiscs_create(struct net_device *netdev)
{
	struct spx_qdiscs *qdiscs = kzalloc(sizeof(*qdiscs), GFP_KERNEL);
	struct spx_swdev *sw = spx_netdev_switch(netdev);

	if (!qdiscs)
		return NULL;

	qdiscs->netdev = netdev;
	INIT_LIST_HEAD(&qdiscs->list);
	if (xa_insert(&sw->qdiscs, spx_netdev_port(netdev), qdiscs, GFP_KERNEL)) {
		kfree(qdiscs);
		return NULL;
	}
	return qdiscs;
}

/* Takes the handle of one of its classes too. @qdiscs may be NULL. */
struct spx_qdisc *spx_qdisc_find(const struct spx_qdiscs *qdiscs, u32 handle)
{
	struct spx_qdisc *qdisc;

	if (!qdiscs)
		return NULL;
	list_for_each_entry(qdisc, &qdiscs->list, entry)
		if (qdisc->handle == TC_H_MAJ(handle))
			return qdisc;
	return NULL;
}

static bool spx_qdisc_is_port_shaper(const struct spx_qdisc *qdisc)
{
	return qdisc->config.kind == SPX_QDISC_TBF && !qdisc->parent;
}

/* Why the model cannot do @qdisc at its place in the tree, or NULL. */
static const char *spx_qdisc_fault(const struct spx_qdisc *qdisc)
{
	enum spx_qdisc_kind kind = qdisc->config.kind;

	if (qdisc->moved)
		return "it was linked to another class; add a new one there";
	if (!qdisc->classes)
		return "a port has 8 traffic classes; use one of the first 8 bands";

	for (const struct spx_qdisc *above = qdisc->parent; above; above = above->parent) {
		if (spx_qdisc_is_port_shaper(above))
			break;
		if (kind == SPX_QDISC_BANDS)
			return "ets and prio must be the root, or the child of a root tbf";
		if (kind == above->config.kind)
			return "a traffic class takes one red and one tbf";
	}
	return qdisc->config.fault;
}

/* @qdisc may be NULL. */
bool spx_qdisc_offloaded(const struct spx_qdisc *qdisc)
{
	if (!qdisc)
		return false;
	for (; qdisc; qdisc = qdisc->parent)
		if (spx_qdisc_fault(qdisc))
			return false;
	return true;
}

unsigned long spx_qdisc_classes_under(const struct spx_qdisc *qdisc, u32 class_id)
{
	unsigned int band = TC_H_MIN(class_id) - 1;

	if (qdisc->config.kind != SPX_QDISC_BANDS)
		return qdisc->classes;
	return band < SPX_CLASSES ? BIT(spx_band_class(band)) : 0;
}

/* Linux ignores the result, so the log is all that a user gets. */
static int spx_qdisc_turn_down(const struct net_device *netdev, u32 handle, const char *why)
{
	char message[160];

	snprintf(message, sizeof(message),
		 "qdisc %x: is not offloaded, and sees only Linux's own frames: %s",
		 handle >> 16, why);
	spx_netdev_refuse(netdev, message);
	return -EOPNOTSUPP;
}

static struct spx_qdisc *spx_qdisc_create(struct net_device *netdev, u32 handle,
					  struct spx_qdisc *parent, u32 parent_class,
					  enum spx_qdisc_kind kind)
{
	struct spx_qdisc *qdisc = kzalloc(sizeof(*qdisc), GFP_KERNEL);
	struct spx_qdiscs *qdiscs;

	if (!qdisc)
		return NULL;

	qdiscs = spx_qdiscs_of(netdev) ?: spx_qdiscs_create(netdev);
	if (!qdiscs) {
		kfree(qdisc);
		return NULL;
	}

	qdisc->handle = handle;
	qdisc->parent = parent;
	qdisc->parent_class = parent_class;
	qdisc->classes = parent ? spx_qdisc_classes_under(parent, parent_class) : SPX_ALL_CLASSES;
	qdisc->config.kind = kind;
	spx_qdisc_stats_start(qdiscs, qdisc);
	list_add_tail(&qdisc->entry, &qdiscs->list);
	return qdisc;
}

int spx_qdisc_replace(struct net_device *netdev, u32 handle, u32 parent_class,
		      const struct spx_qdisc_config *config)
{
	struct spx_qdisc *qdisc = spx_qdisc_find(spx_qdiscs_of(netdev), handle);
	struct spx_qdisc *parent = NULL;
	const char *fault;

	/* A qdisc with no handle is one of Linux's defaults, and sets nothing. */
	if (!handle)
		return 0;
	if (parent_class != TC_H_ROOT) {
		parent = spx_qdisc_find(spx_qdiscs_of(netdev), parent_class);
		if (!parent)
			return spx_qdisc_turn_down(netdev, handle, "its parent is not");
	}

	if (!qdisc)
		qdisc = spx_qdisc_create(netdev, handle, parent, parent_class, config->kind);
	if (!qdisc)
		return spx_qdisc_turn_down(netdev, handle, "out of memory");

	qdisc->config = *config;
	if (spx_qdiscs_apply(spx_qdiscs_of(netdev)))
		qdisc->config.fault = "out of memory";

	fault = spx_qdisc_fault(qdisc);
	if (!fault && !spx_qdisc_offloaded(qdisc))
		fault = "its parent is not";
	return fault ? spx_qdisc_turn_down(netdev, handle, fault) : 0;
}

/* For red and tbf, all class ids name the one class. */
static bool spx_qdisc_sits_in(const struct spx_qdisc *qdisc, u32 class_id)
{
	if (qdisc->parent && qdisc->parent->config.kind != SPX_QDISC_BANDS)
		return qdisc->parent->handle == TC_H_MAJ(class_id);
	return qdisc->parent_class == class_id;
}

/* If this fails below an offloaded qdisc, tc prints a warning. */
int spx_qdisc_graft(struct net_device *netdev, u32 class_id, u32 child)
{
	struct spx_qdiscs *qdiscs = spx_qdiscs_of(netdev);
	struct spx_qdisc *qdisc = spx_qdisc_find(qdiscs, child);

	if (!child)
		return 0;
	if (!qdisc)
		return spx_qdisc_turn_down(netdev, child,
					   "use only ets, prio, red, tbf, pfifo and bfifo");

	if (!spx_qdisc_sits_in(qdisc, class_id)) {
		qdisc->moved = true;
		spx_qdiscs_apply(qdiscs);
		return spx_qdisc_turn_down(netdev, child, spx_qdisc_fault(qdisc));
	}
	return spx_qdisc_offloaded(qdisc) ? 0 : -EOPNOTSUPP;
}

static bool spx_qdisc_within(const struct spx_qdisc *qdisc, u32 handle)
{
	while (qdisc && qdisc->handle != handle)
		qdisc = qdisc->parent;
	return qdisc;
}

/* Takes all below it too, which Linux announces only afterwards. */
int spx_qdisc_destroy(struct net_device *netdev, u32 handle)
{
	struct spx_qdiscs *qdiscs = spx_qdiscs_of(netdev);
	struct spx_qdisc *qdisc, *older;

	if (!spx_qdisc_find(qdiscs, handle))
		return 0;

	list_for_each_entry_safe_reverse(qdisc, older, &qdiscs->list, entry) {
		if (spx_qdisc_within(qdisc, handle)) {
			list_del(&qdisc->entry);
			kfree(qdisc);
		}
	}
	spx_qdiscs_apply(qdiscs);

	if (list_empty(&qdiscs->list))
		kfree(xa_erase(&spx_netdev_switch(netdev)->qdiscs, spx_netdev_port(netdev)));
	return 0;
}
