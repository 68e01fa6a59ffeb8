// SPDX-License-Identifier: GPL-2.0
/* Netlink commands on the built-in workloads. */
#include "kernel/core/netlink.h"

static struct spx_job *spx_nl_job(struct spx_nl_request *req)
{
	const struct nlattr *attr = req->attrs[SPX_A_JOB];
	struct spx_job *job = spx_job_find(req->core->fabric, nla_get_u32(attr));

	if (!job)
		spx_nl_refuse(req, attr, -ENOENT, "no such job; it may have been deleted");
	return job;
}

int spx_nl_job_new(struct spx_nl_request *req)
{
	u64 settings[__SPX_JOB_SETTING_COUNT] = {};
	const char *why = NULL;
	int err;
	u32 id;

	spx_nl_get_values(req->attrs[SPX_A_SETTINGS], settings, NULL);
	err = spx_job_add(req->core->fabric, nla_data(req->attrs[SPX_A_NAME]), spx_nl_note(req),
			  settings, &id, &why);
	return spx_explain(req->extack, err, why) ?: nla_put_u32(req->reply, SPX_A_JOB, id);
}

int spx_nl_job_del(struct spx_nl_request *req)
{
	struct spx_job *job = spx_nl_job(req);

	if (!job)
		return -ENOENT;

	spx_job_remove(job);
	return 0;
}

int spx_nl_job_start(struct spx_nl_request *req)
{
	const char *why = NULL;
	int err;

	err = spx_jobs_start(req->core->fabric, &why);
	return spx_explain(req->extack, err, why);
}

int spx_nl_job_stop(struct spx_nl_request *req)
{
	struct spx_job *job = spx_nl_job(req);

	if (!job)
		return -ENOENT;

	spx_job_stop(job);
	return 0;
}

int spx_nl_job_dump(struct spx_nl_request *req)
{
	struct spx_job *job = spx_job_from(req->core->fabric, req->cursor->item);
	struct sk_buff *skb = req->reply;
	struct spx_job_info info;

	if (!job)
		return SPX_NL_END;

	spx_job_describe(job, &info);
	if (nla_put_u32(skb, SPX_A_JOB, info.id) ||
	    nla_put_string(skb, SPX_A_NAME, info.name) ||
	    nla_put_string(skb, SPX_A_NOTE, info.note) ||
	    spx_nl_put_values(skb, SPX_A_SETTINGS, info.settings, NULL, __SPX_JOB_SETTING_COUNT) ||
	    spx_nl_put_values(skb, SPX_A_RESULTS, info.results, NULL, __SPX_RESULT_COUNT))
		return -EMSGSIZE;

	req->cursor->item = info.id + 1;
	return 0;
}

int spx_nl_flow_new(struct spx_nl_request *req)
{
	struct spx_job *job = spx_nl_job(req);
	struct xarray *devices = &req->core->devices;
	struct nlattr *nest;
	int remaining, err;

	if (!job)
		return -ENOENT;

	spx_nl_for_each(nest, req, remaining) {
		u64 flow[__SPX_FLOW_FIELD_COUNT] = {};
		const char *why = NULL;

		if (nla_type(nest) != SPX_A_FLOW)
			continue;

		/* The model also knows the nodes that are half added or half removed. */
		spx_nl_get_values(nest, flow, NULL);
		if (!xa_load(devices, flow[SPX_FLOW_SRC]) || !xa_load(devices, flow[SPX_FLOW_DST]))
			return spx_nl_refuse(req, nest, -ENOENT,
					     "a flow names no host; spx host show lists them");

		err = spx_job_add_flow(job, flow, &why);
		if (err)
			return spx_nl_refuse(req, nest, err, why);
	}
	return 0;
}

/* Fills a message with as many of a job's items as fit. */
static int spx_nl_dump_items(struct spx_nl_request *req,
			     int (*put)(struct sk_buff *skb, const struct spx_job *job, u32 index))
{
	struct spx_job *job = spx_nl_job(req);
	u32 first = req->cursor->item;
	int ret;

	if (!job)
		return -ENOENT;

	while (!(ret = put(req->reply, job, req->cursor->item)))
		req->cursor->item++;
	return req->cursor->item == first ? ret : 0;
}

static int spx_nl_put_flow(struct sk_buff *skb, const struct spx_job *job, u32 index)
{
	u64 flow[__SPX_FLOW_FIELD_COUNT];

	if (!spx_job_flow(job, index, flow))
		return SPX_NL_END;
	return spx_nl_put_values(skb, SPX_A_FLOW, flow, NULL, ARRAY_SIZE(flow));
}

int spx_nl_flow_dump(struct spx_nl_request *req)
{
	return spx_nl_dump_items(req, spx_nl_put_flow);
}

static int spx_nl_put_sample(struct sk_buff *skb, const struct spx_job *job, u32 index)
{
	u64 bytes;

	if (!spx_job_sample(job, index, &bytes))
		return SPX_NL_END;
	return spx_nl_put_u64(skb, SPX_A_SAMPLE, bytes);
}

int spx_nl_series_dump(struct spx_nl_request *req)
{
	return spx_nl_dump_items(req, spx_nl_put_sample);
}
