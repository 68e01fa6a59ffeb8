// SPDX-License-Identifier: GPL-2.0
/*
 * Linux's next-hop objects. Their notifier may sleep, and a bucket's needs the
 * model's answer, so these changes do not wait for the engine as events do.
 */
#include <linux/slab.h>

#include "kernel/compat.h"
#include "kernel/switch/route.h"

#define SPX_MAX_OBJECTS		65536
/* How often Linux is told which buckets are in use. */
#define SPX_ACTIVITY_MS		1000

static bool spx_route_uses_object(const struct spx_fib_route *route, const void *id)
{
	return route->object == *(const u32 *)id;
}

static void spx_activity_schedule(struct spx_swdev *sw)
{
	queue_delayed_work(system_power_efficient_wq, &sw->router.activity,
			   msecs_to_jiffies(SPX_ACTIVITY_MS));
}

static void spx_activity_report(struct work_struct *work)
{
	struct spx_swdev *sw = container_of(work, struct spx_swdev, router.activity.work);
	DECLARE_BITMAP(used, SPX_MAX_BUCKETS);
	struct spx_object *object;
	unsigned long id;

	spx_core_lock(sw->sdev->core);
	xa_for_each(&sw->router.objects, id, object) {
		if (!object->resilient)
			continue;
		for (unsigned int i = 0; i < object->paths.count; i++)
			__assign_bit(i, used, spx_bucket_was_used(sw->sdev->node, id, i));
		nexthop_res_grp_activity_update(sw->sdev->net, id, object->paths.count, used);
		spx_activity_schedule(sw);
	}
	spx_core_unlock(sw->sdev->core);
}

/* Credits a bucket's packets to the member that has it. Without memory, they are lost. */
static void spx_bucket_collect(struct spx_swdev *sw, u32 id, struct spx_object *object,
			       unsigned int index)
{
	u64 packets = spx_bucket_take_packets(sw->sdev->node, id, index);
	u32 member = object->hops[index].id;

	if (!packets)
		return;
	packets += xa_to_value(xa_load(&object->packets, member));
	xa_store(&object->packets, member, xa_mk_value(packets), GFP_KERNEL);
}

/*
 * Starts a group's counts afresh, after giving them to any @request. Only resilient
 * groups count, since the model shares the others among routes.
 */
static void spx_object_take_packets(struct spx_swdev *sw, u32 id,
				    const struct nh_notifier_info *request)
{
	struct spx_object *object = xa_load(&sw->router.objects, id);

	if (!object || !object->resilient)
		return;
	for (unsigned int i = 0; i < object->paths.count; i++)
		spx_bucket_collect(sw, id, object, i);
	if (request)
		spx_group_report_packets(request, &object->packets);
	xa_destroy(&object->packets);
}

static void spx_object_free(struct spx_object *object)
{
	if (object)
		xa_destroy(&object->packets);
	kvfree(object);
}

static void spx_bucket_report(struct spx_swdev *sw, u32 id, unsigned int index,
			      const struct spx_next_hop *hop)
{
	bool trap = hop->interface == SPX_HOP_EXTERNAL;

	nexthop_bucket_set_hw_flags(sw->sdev->net, id, index, !trap, trap);
}

/* Only a resilient group is an object in the model too. Returns NULL, or why it failed. */
static const char *spx_object_offload(struct spx_swdev *sw, u32 id, struct spx_object *object)
{
	unsigned int buckets = object->resilient ? object->paths.count : 0;
	struct spx_next_hop *hops;
	const char *why;

	hops = spx_paths_translate(sw, &object->paths, &object->offloaded);
	if (!hops)
		return "out of memory";

	if (!buckets || !spx_resilient_set(sw->sdev->node, id, hops, buckets, &why)) {
		why = NULL;
		nexthop_set_hw_flags(sw->sdev->net, id, object->offloaded, !object->offloaded);
		for (unsigned int i = 0; i < buckets; i++)
			spx_bucket_report(sw, id, i, &hops[i]);
	}
	kvfree(hops);
	return why;
}

void spx_objects_follow_interfaces(struct spx_swdev *sw)
{
	struct spx_object *object;
	unsigned long id;

	xa_for_each(&sw->router.objects, id, object) {
		const char *why = object->paths.stacked ? spx_object_offload(sw, id, object) : NULL;

		if (why)
			spx_router_fail(sw, why);
	}
}

static unsigned int spx_object_size(const struct nh_notifier_info *info)
{
	if (info->type == NH_NOTIFIER_INFO_TYPE_RES_TABLE)
		return info->nh_res_table->num_nh_buckets;
	return info->type == NH_NOTIFIER_INFO_TYPE_GRP ? info->nh_grp->num_nh : 1;
}

/* Returns why the object is refused, if it is. */
static const char *spx_object_read(const struct nh_notifier_info *info, struct spx_paths *paths)
{
	unsigned int count = spx_object_size(info);
	struct spx_paths one_of_each;

	if (info->type == NH_NOTIFIER_INFO_TYPE_SINGLE) {
		if (info->nh->is_fdb)
			return "an spx switch has no FDB next hops; give each MAC one VTEP";
		spx_paths_add_single(paths, info->nh, 1);
		return spx_paths_refusal(paths);
	}

	if (info->type == NH_NOTIFIER_INFO_TYPE_GRP) {
		for (unsigned int i = 0; i < count; i++)
			spx_paths_add_single(paths, &info->nh_grp->nh_entries[i].nh,
					     info->nh_grp->nh_entries[i].weight);
		return spx_paths_refusal(paths);
	}

	if (count > SPX_MAX_BUCKETS)
		return "an spx switch takes " __stringify(SPX_MAX_BUCKETS)
		       " buckets at most; use fewer";
	for (unsigned int i = 0; i < count; i++)
		spx_paths_add_single(paths, &info->nh_res_table->nhs[i], 1);

	/* Buckets repeat their hops, so the limit on hops is not for them. */
	one_of_each = *paths;
	one_of_each.count = 1;
	return spx_paths_refusal(&one_of_each);
}

static const char *spx_object_replace(struct spx_swdev *sw, const struct nh_notifier_info *info)
{
	struct xarray *objects = &sw->router.objects;
	struct spx_object *object, *old;
	const char *why;

	if (sw->router.object_count == SPX_MAX_OBJECTS && !xa_load(objects, info->id))
		return "an spx switch takes " __stringify(SPX_MAX_OBJECTS)
		       " next-hop objects at most; delete some";

	object = kvzalloc(struct_size(object, hops, spx_object_size(info)), GFP_KERNEL);
	if (!object || xa_reserve(objects, info->id, GFP_KERNEL)) {
		kvfree(object);
		return "out of memory";
	}

	xa_init(&object->packets);
	object->paths.hops = object->hops;
	object->resilient = info->type == NH_NOTIFIER_INFO_TYPE_RES_TABLE;
	why = spx_object_read(info, &object->paths) ?: spx_object_offload(sw, info->id, object);
	if (why) {
		xa_release(objects, info->id);
		kvfree(object);
		return why;
	}

	old = xa_store(objects, info->id, object, GFP_KERNEL);
	if (old)
		spx_routes_update(sw, spx_route_uses_object, &info->id);
	else
		sw->router.object_count++;
	spx_object_free(old);
	if (object->resilient)
		spx_activity_schedule(sw);
	return NULL;
}

static void spx_object_delete(struct spx_swdev *sw, u32 id)
{
	struct spx_object *object = xa_erase(&sw->router.objects, id);

	nexthop_set_hw_flags(sw->sdev->net, id, false, false);
	spx_resilient_remove(sw->sdev->node, id);
	sw->router.object_count -= !!object;
	spx_object_free(object);
}

static const char *spx_bucket_replace(struct spx_swdev *sw, u32 id,
				      const struct nh_notifier_res_bucket_info *bucket)
{
	/* Under a shorter idle timer, "used since the last report" does not mean busy. */
	bool force = bucket->force || bucket->idle_timer_ms < SPX_ACTIVITY_MS;
	struct spx_object *object = xa_load(&sw->router.objects, id);
	struct spx_next_hop translated;
	struct spx_fib_hop hop;
	struct spx_paths paths = { .hops = &hop };
	bool offloaded;

	if (!object)
		return NULL;

	/* Its hop was judged when it was made. */
	spx_paths_add_single(&paths, &bucket->new_nh, 1);
	offloaded = spx_hop_translate(sw, &hop, &translated);
	if (spx_bucket_set(sw->sdev->node, id, bucket->bucket_index, &translated, force))
		return "an spx switch keeps a next-hop bucket in place while it is in use";

	spx_bucket_collect(sw, id, object, bucket->bucket_index);
	object->hops[bucket->bucket_index] = hop;
	object->paths.stacked |= paths.stacked;
	spx_bucket_report(sw, id, bucket->bucket_index, &translated);

	/* The group was over other devices until now. */
	if (offloaded && !object->offloaded) {
		object->offloaded = true;
		nexthop_set_hw_flags(sw->sdev->net, id, true, false);
		spx_routes_update(sw, spx_route_uses_object, &id);
	}
	return NULL;
}

static int spx_object_notify(struct notifier_block *block, unsigned long type, void *data)
{
	struct spx_swdev *sw = container_of(block, struct spx_swdev, router.object_notifier);
	const struct nh_notifier_info *info = data;
	const char *why = NULL;

	spx_core_lock(sw->sdev->core);
	switch (type) {
	case NEXTHOP_EVENT_REPLACE:
		why = spx_object_replace(sw, info);
		break;
	case NEXTHOP_EVENT_DEL:
		spx_object_delete(sw, info->id);
		break;
	case NEXTHOP_EVENT_RES_TABLE_PRE_REPLACE:
		why = spx_object_read(info, &(struct spx_paths){});
		/* Linux's own counts start again with the replacement. */
		if (!why)
			spx_object_take_packets(sw, info->id, NULL);
		break;
	case NEXTHOP_EVENT_HW_STATS_REPORT_DELTA:
		spx_object_take_packets(sw, info->id, info);
		break;
	case NEXTHOP_EVENT_BUCKET_REPLACE:
		why = spx_bucket_replace(sw, info->id, info->nh_res_bucket);
		break;
	}
	spx_core_unlock(sw->sdev->core);
	return spx_veto(info->extack, -EOPNOTSUPP, why);
}

int spx_objects_start(struct spx_swdev *sw, struct netlink_ext_ack *extack)
{
	xa_init(&sw->router.objects);
	INIT_DELAYED_WORK(&sw->router.activity, spx_activity_report);
	sw->router.object_notifier.notifier_call = spx_object_notify;
	return register_nexthop_notifier(sw->sdev->net, &sw->router.object_notifier, extack);
}

/* The routes are forgotten. */
void spx_objects_stop(struct spx_swdev *sw)
{
	struct spx_object *object;
	unsigned long id;

	unregister_nexthop_notifier(sw->sdev->net, &sw->router.object_notifier);
	cancel_delayed_work_sync(&sw->router.activity);
	xa_for_each(&sw->router.objects, id, object)
		spx_object_free(object);
	xa_destroy(&sw->router.objects);
}
