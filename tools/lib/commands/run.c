// SPDX-License-Identifier: GPL-2.0
/* `run` and `wait`. */
#include "tools/lib/fabric/places.h"
#include "tools/lib/traffic/run.h"
#include "tools/lib/traffic/runner.h"

/* Frees the flows, which can be millions, and of which the back end now has a copy. */
static bool stage(struct fabric *fabric, struct run *run, u32 *id, GError **error)
{
	g_autoptr(GArray) flows = g_steal_pointer(&run->flows);
	g_autofree char *note = job_note(&run->facts);

	if (!fabric_call(fabric, job_new, run->name, note, run->settings, id, error))
		return false;
	if (fabric_call(fabric, flow_new, *id, (struct flow *)flows->data, flows->len, error))
		return true;
	fabric_call(fabric, job_del, *id, NULL);
	return false;
}

static void print_reports(struct command *cmd, u32 id, json_t *reports)
{
	GString *text;

	if (cmd->json) {
		command_print_json(cmd, json_incref(id ? json_array_get(reports, 0) : reports));
		return;
	}
	text = g_string_new(NULL);
	for (size_t i = 0; i < json_array_size(reports); i++)
		report_print(text, json_array_get(reports, i));
	command_print(cmd, text);
}

static bool run_and_report(struct command *cmd, u32 id, struct tables *tables, GError **error)
{
	g_autoptr(json_t) reports = runner_run(cmd->fabric, id, tables, error);

	if (!reports)
		return false;
	if (id && !json_array_size(reports))
		return fail_code(error, ENOENT,
				 "the run's job was deleted meanwhile; run it again");
	for (size_t i = 0; i < json_array_size(reports); i++)
		cmd->failed |= report_failed(json_array_get(reports, i));
	print_reports(cmd, id, reports);
	return !tables_wanted(tables) || tables_write(tables, cmd, error);
}

static bool set_links(struct fabric *fabric, const GArray *links, bool up, GError **error)
{
	struct spx_params params = {};

	spx_params_put(&params, SPX_PARAM_LINK_UP, up);
	for (u32 i = 0; i < links->len; i++) {
		fabric->unconverged = true;
		if (!fabric_call(fabric, set, place_at(links, i).node, place_at(links, i).port,
				 &params, error))
			return false;
	}
	return true;
}

/* Leaves in @links those that were up, and so are to come back. */
static bool take_down(struct fabric *fabric, GArray *links, GError **error)
{
	if (links->len && !fabric_load(fabric, error))
		return false;
	for (u32 i = links->len; i--;)
		if (!fabric_port(fabric, place_at(links, i))->carrier)
			g_array_remove_index_fast(links, i);
	return set_links(fabric, links, false, error);
}

static bool run_now(struct command *cmd, struct run *run, GError **error)
{
	struct fabric *fabric = cmd->fabric;
	bool ok;
	u32 id;

	if (!tables_open(&run->tables, cmd, error) || !runner_prepare(fabric, error))
		return false;
	ok = take_down(fabric, run->failures, error) &&
	     (!run->failures->len || runner_prepare(fabric, error)) &&
	     stage(fabric, run, &id, error) && run_and_report(cmd, id, &run->tables, error);
	return set_links(fabric, run->failures, true, ok ? error : NULL) && ok;
}

static bool do_run(struct command *cmd, GError **error)
{
	struct run run = {};
	bool ok;
	u32 id;

	ok = run_parse(cmd, &run, error) && run_plan(cmd, &run, error) &&
	     (run.facts.background ? stage(cmd->fabric, &run, &id, error) :
				     run_now(cmd, &run, error));
	run_clear(&run);
	return ok;
}

const struct command_info cmd_run = {
	.name = "run",
	.usage = "PATTERN [hosts LIST] [size BYTES] [duration T] [load F] [seed N]\n"
		 "        [sample T] [timeout T] [dscp N] [qps N] [name JOB] [tenant NAME]\n"
		 "        [background] [csv FILE] [slowdown-csv FILE]",
	.help = "Send built-in traffic, and report in fabric time. PATTERN, and its size:\n"
		"  pair            the first host to the second; the flow's bytes [64M]\n"
		"  permutation     each host to another, at random; each flow's bytes [64M]\n"
		"  bisection       host i to host i + n/2, and back; each flow's bytes [64M]\n"
		"  incast          the others to the first host; each flow's bytes [4M]\n"
		"  alltoall        every host to every other; the bytes per pair [1M]\n"
		"  allreduce, allgather, reducescatter\n"
		"                  a ring; the whole buffer [64M]\n"
		"  train [compute T] [steps N]\n"
		"                  compute [0], then all-reduce, N times [1]; the buffer [64M]\n"
		"  flows FILE [format htsim|hpcc|conweave|ns3-rdma] [start-unit ps|ns|us]\n"
		"                  the flows of a file, each at its time or trigger. The format,\n"
		"                  and the unit of htsim's starts, are told from the file where\n"
		"                  only one makes sense. 'duration' cuts the run off\n"
		"  poisson cdf FILE [count N]\n"
		"                  random arrivals at 'load' [0.3], with sizes from FILE: N of\n"
		"                  them [10000], or for 'duration'. All then run to their end\n"
		"Options:\n"
		"  hosts LIST      like h0-h15,h20 or h0-h1023/8 [all]\n"
		"  tenant NAME     instead of a list: that tenant's hosts\n"
		"  duration T      repeat the pattern for this long\n"
		"  load F          pace each sender at this share of its line rate\n"
		"  seed N          of the pattern and of all chance in the run [the fabric's]\n"
		"  sample T        report the goodput of each such interval\n"
		"  timeout T       fail the flows that have not finished by then\n"
		"  dscp N          instead of each host's default\n"
		"  qps N           connections that share each flow [1]\n"
		"  background      start with the next run or 'wait', and report to 'wait'\n"
		"For flows and poisson; FILE may be - for standard output:\n"
		"  csv FILE        write each flow's completion time and slowdown\n"
		"  slowdown-csv FILE\n"
		"                  write their percentiles, by size\n",
	.flags = NEEDS_FABRIC,
	.execute = do_run,
};

static bool do_wait(struct command *cmd, GError **error)
{
	struct tables tables = {};
	const struct keyword keywords[] = {
		KEYWORD_TABLE(TABLE_FLOWS, &tables),
		KEYWORD_TABLE(TABLE_SIZES, &tables),
		{}
	};
	bool ok = args_parse(&cmd->args, keywords, error) && tables_open(&tables, cmd, error) &&
		  runner_prepare(cmd->fabric, error) &&
		  run_and_report(cmd, ALL_JOBS, &tables, error);

	tables_clear(&tables);
	return ok;
}

const struct command_info cmd_wait = {
	.name = "wait",
	.usage = "[csv FILE] [slowdown-csv FILE]",
	.help = "Start the background runs, wait for them, and print their reports. The\n"
		"files are as for 'run', and have the rows of all those runs.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_wait,
};
