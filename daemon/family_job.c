// SPDX-License-Identifier: GPL-2.0
#include "daemon/message.h"

#define FLOWS_PER_REQUEST	256
#define FLOW_SIZE	(MNL_ATTR_HDRLEN + SPX_FLOW_STATE * (MNL_ATTR_HDRLEN + sizeof(u64)))

static_assert(FLOWS_PER_REQUEST * FLOW_SIZE + 2 * SPX_NOTE_SIZE <= NETLINK_REQUEST_SIZE,
	      "a batch of flows fits");

static void read_job_id(const struct nlmsghdr *reply, void *data)
{
	u32 *job = data;

	*job = message_u32(reply, SPX_A_JOB, 0);
}

bool family_job_new(struct backend *be, const char *fabric, const char *name, const char *note,
		    const u64 settings[__SPX_JOB_SETTING_COUNT], u32 *job, GError **error)
{
	struct nlmsghdr *request = message_new(be, SPX_CMD_JOB_NEW, fabric);

	message_put_text(request, SPX_A_NAME, name);
	if (note && *note)
		message_put_text(request, SPX_A_NOTE, note);
	message_put_values(request, SPX_A_SETTINGS, settings, NULL, __SPX_JOB_SETTING_COUNT);
	return message_send(be, read_job_id, job, error);
}

bool family_job_del(struct backend *be, const char *fabric, u32 job, GError **error)
{
	mnl_attr_put_u32(message_new(be, SPX_CMD_JOB_DEL, fabric), SPX_A_JOB, job);
	return message_send(be, NULL, NULL, error);
}

bool family_job_start(struct backend *be, const char *fabric, GError **error)
{
	message_new(be, SPX_CMD_JOB_START, fabric);
	return message_send(be, NULL, NULL, error);
}

bool family_job_stop(struct backend *be, const char *fabric, u32 job, GError **error)
{
	mnl_attr_put_u32(message_new(be, SPX_CMD_JOB_STOP, fabric), SPX_A_JOB, job);
	return message_send(be, NULL, NULL, error);
}

static void read_job(const struct nlmsghdr *reply, void *jobs)
{
	struct spx_job_info job = { .id = message_u32(reply, SPX_A_JOB, 0) };

	message_text(reply, SPX_A_NAME, job.name, sizeof(job.name));
	message_text(reply, SPX_A_NOTE, job.note, sizeof(job.note));
	message_values(message_find(reply, SPX_A_SETTINGS), job.settings, NULL,
		       __SPX_JOB_SETTING_COUNT);
	message_values(message_find(reply, SPX_A_RESULTS), job.results, NULL, __SPX_RESULT_COUNT);
	g_array_append_val(jobs, job);
}

bool family_job_get(struct backend *be, const char *fabric, GArray *jobs, GError **error)
{
	message_new_dump(be, SPX_CMD_JOB_GET, fabric);
	return message_send(be, read_job, jobs, error);
}

bool family_flow_new(struct backend *be, const char *fabric, u32 job, const struct flow *flows,
		     u32 count, GError **error)
{
	for (u32 first = 0; first < count; first += FLOWS_PER_REQUEST) {
		struct nlmsghdr *request = message_new(be, SPX_CMD_FLOW_NEW, fabric);

		mnl_attr_put_u32(request, SPX_A_JOB, job);
		for (u32 i = first; i < MIN(count, first + FLOWS_PER_REQUEST); i++)
			message_put_values(request, SPX_A_FLOW, flows[i].field, NULL,
					   SPX_FLOW_STATE);
		if (!message_send(be, NULL, NULL, error))
			return false;
	}
	return true;
}

static void read_flows(const struct nlmsghdr *reply, void *flows)
{
	const struct nlattr *attr;

	message_for_each(attr, reply) {
		struct flow flow = {};

		if (mnl_attr_get_type(attr) != SPX_A_FLOW)
			continue;
		message_values(attr, flow.field, NULL, __SPX_FLOW_FIELD_COUNT);
		g_array_append_val(flows, flow);
	}
}

bool family_flow_get(struct backend *be, const char *fabric, u32 job, GArray *flows,
		     GError **error)
{
	mnl_attr_put_u32(message_new_dump(be, SPX_CMD_FLOW_GET, fabric), SPX_A_JOB, job);
	return message_send(be, read_flows, flows, error);
}

static void read_samples(const struct nlmsghdr *reply, void *samples)
{
	const struct nlattr *attr;

	message_for_each(attr, reply) {
		if (mnl_attr_get_type(attr) == SPX_A_SAMPLE)
			g_array_append_vals(samples, mnl_attr_get_payload(attr), 1);
	}
}

bool family_series_get(struct backend *be, const char *fabric, u32 job, GArray *samples,
		       GError **error)
{
	mnl_attr_put_u32(message_new_dump(be, SPX_CMD_SERIES_GET, fabric), SPX_A_JOB, job);
	return message_send(be, read_samples, samples, error);
}
