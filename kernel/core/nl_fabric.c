// SPDX-License-Identifier: GPL-2.0
/* Netlink commands on whole fabrics and their clocks. */
#include "kernel/core/netlink.h"

static int spx_nl_put_status(struct spx_nl_request *req)
{
	struct spx_status_report status;
	struct sk_buff *skb = req->reply;

	spx_engine_status(req->core->fabric, &status);
	if (spx_nl_put_u64(skb, SPX_A_TIME, status.now) ||
	    (status.held && nla_put_flag(skb, SPX_A_HELD)) ||
	    nla_put_u32(skb, SPX_A_PACKETS, status.packets) ||
	    nla_put_u32(skb, SPX_A_JOBS_RUNNING, status.jobs_running))
		return -EMSGSIZE;
	return 0;
}

int spx_nl_fabric_new(struct spx_nl_request *req)
{
	const char *name = spx_nl_name(req, SPX_A_FABRIC);

	return name ? spx_core_create(name, spx_nl_note(req), req->extack) : -EINVAL;
}

int spx_nl_fabric_del(struct spx_nl_request *req)
{
	return spx_core_delete(req->core) ? spx_nl_no_fabric(req) : 0;
}

int spx_nl_fabric_get(struct spx_nl_request *req)
{
	if (nla_put_string(req->reply, SPX_A_FABRIC, req->core->name) ||
	    nla_put_string(req->reply, SPX_A_NOTE, req->core->note) ||
	    spx_nl_put_params(req, NULL, NULL))
		return -EMSGSIZE;
	return spx_nl_put_status(req);
}

int spx_nl_fabric_dump(struct spx_nl_request *req)
{
	int err;

	req->core = spx_core_from(req->cursor->item);
	if (!req->core)
		return SPX_NL_END;

	spx_core_lock(req->core);
	err = spx_nl_fabric_get(req);
	spx_core_unlock(req->core);
	if (!err)
		req->cursor->item = req->core->id + 1;
	spx_core_put(req->core);
	return err;
}

int spx_nl_sync(struct spx_nl_request *req)
{
	int err = spx_devices_sync(req->core);

	if (err == -ETIMEDOUT)
		NL_SET_ERR_MSG(req->extack, "an RDMA device lags behind its netdev; try again");
	else if (err == -ENOMEM)
		NL_SET_ERR_MSG(req->extack,
			       "a switch ran out of memory and routes no RDMA; add the fabric again");
	return err;
}

int spx_nl_hold(struct spx_nl_request *req)
{
	const struct nlattr *attr = req->attrs[SPX_A_TIME];
	u64 time = attr ? nla_get_u64(attr) : spx_engine_now(req->core->fabric);
	const struct netlink_skb_parms *sender = &NETLINK_CB(req->skb);

	return spx_core_hold(req->core, sender->sk, sender->portid, time, req->extack) ?:
	       spx_nl_put_status(req);
}

int spx_nl_wait(struct spx_nl_request *req)
{
	struct spx_core *core = req->core;
	int err;

	/* A signal only ends the wait early: the status tells the caller so. */
	wait_event_interruptible_timeout(core->held_wait,
					 READ_ONCE(core->held) || READ_ONCE(core->dead),
					 spx_nl_wait_time(req));
	err = spx_nl_lock(req);
	if (err)
		return err;

	err = spx_nl_put_status(req);
	spx_core_unlock(core);
	return err;
}

int spx_nl_release(struct spx_nl_request *req)
{
	return spx_core_release(req->core, NETLINK_CB(req->skb).sk, req->extack);
}
