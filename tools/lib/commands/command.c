// SPDX-License-Identifier: GPL-2.0
/* The table of commands, and the way from words to one of them. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/lib/base/params.h"
#include "tools/lib/commands/command.h"

#define JSON_DIGITS	15	/* as many as a double keeps, so that 0.1 prints as 0.1 */

const struct command_info commands[] = {
	{
		.name = "fabric add",
		.usage = "NAME [clos leaves L spines S hosts H [SHAPE]... | import FILE]\n"
			 "        [profile spectrum-x|ethernet|lossy] [addresses PREFIX] [ipv6]\n"
			 "        [routing static|bgp] [PARAMETER VALUE]...",
		.help =
			"Make a fabric, addressed and routed: a Clos network, a file's, or an empty one.\n"
			"Each leaf has H hosts; with 'spines 0' there is one leaf. SHAPE is any of:\n"
			"  speed SPEED          of a host's ports [400G]\n"
			"  uplink-speed SPEED   of the links between switches [the same]\n"
			"  links N              from each leaf to each spine [1]\n"
			"  planes P             copies of the network, each with a port of every host\n"
			"  rails R              R consecutive hosts are one server, on R leaves\n"
			"  dual-homed           leaves come in pairs, which share their H hosts\n"
			"  pods N cores C       a third tier; L and S are then per pod\n"
			"  core-links N         from a spine to each of its C/S cores [1]\n"
			"  sites N              copies of all that; each top switch is joined to its\n"
			"                       like in every other site, by:\n"
			"  site-links N, site-speed SPEED, site-length LENGTH   [1, uplink-speed, 10km]\n"
			"  model M              of every switch: sn5600, sn5400, sn6800, generic [sn5600]\n"
			"  spare-ports N        left free on every switch, for 'link add' [0]\n"
			"  netns-init LIST      hosts that live in the machine's own namespace\n"
			"FILE is a Cumulus or Air topology.dot, a containerlab .clab.yml, an htsim .topo,\n"
			"or an HPCC, PowerTCP or SimAI topology. speed, uplink-speed and model then\n"
			"replace the file's, and ECN thresholds go with each port's speed. What is left\n"
			"out, such as a management network, is listed on standard error.\n"
			"Hosts and links take their addresses from PREFIX [198.18.0.0/15]. With ipv6,\n"
			"each also has 2001:2::A.B.C.D, and the host hN is known as hN-6 too.\n"
			"With 'routing bgp' FRR runs in every switch: try 'spx exec leaf0 vtysh'. A\n"
			"simulation computes the routes that BGP would settle on.\n",
		.scope = SPX_ON_FABRIC,
		.execute = cmd_fabric_add,
	}, {
		.name = "fabric set",
		.usage = "PARAMETER VALUE...",
		.help = "Change the fabric's own parameters.\n",
		.flags = NEEDS_FABRIC | SCHEDULABLE,
		.scope = SPX_ON_FABRIC,
		.execute = cmd_fabric_set,
	}, {
		.name = "fabric show",
		.usage = "[NAME]",
		.help = "Print a fabric's size, profile and parameters, or every fabric's.\n",
		.execute = cmd_fabric_show,
	}, {
		.name = "fabric save",
		.usage = "[NAME]",
		.help =
			"Print a fabric file that rebuilds the fabric, for 'spx -b' or 'spx sim'.\n",
		.execute = cmd_fabric_save,
	}, {
		.name = "fabric export",
		.usage = "[NAME]",
		.help = "Print a fabric as a Graphviz topology.dot, which 'import' reads back.\n",
		.execute = cmd_fabric_export,
	}, {
		.name = "fabric validate",
		.usage = "[NAME]",
		.help =
			"Check links, cabling, PFC, DSCP, ECN, MTUs, headroom, pauses, BGP, routes and the\n"
			"balance of links and planes. Causes come first, each with what to change. Any\n"
			"finding makes the exit status 1.\n",
		.flags = SCHEDULABLE,
		.execute = cmd_fabric_validate,
	}, {
		.name = "fabric reroute",
		.usage = "[NAME]",
		.help =
			"Install static routes for the links that have carrier now, without delay.\n",
		.execute = cmd_fabric_reroute,
	}, {
		.name = "fabric del",
		.usage = "[NAME]",
		.help = "Delete a fabric, with its devices and namespaces.\n",
		.execute = cmd_fabric_del,
	}, {
		.name = "switch add",
		.usage = "NAME [model sn5600|sn5400|sn6800|generic] [ports N] [PARAMETER VALUE]...",
		.help =
			"Add a switch with the ports swp1 to swpN [64; an sn6800 has 512], set to the\n"
			"fabric's profile. 'spx switch set help' lists the parameters.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_switch_add,
	}, {
		.name = "switch set",
		.usage = "LIST [up|down] [PARAMETER VALUE]...",
		.help = "Change switches or their ports. LIST is like all, leaf0-leaf3,spine0 or\n"
			"leaf0:swp1-swp8. A port's parameter, set on a switch, reaches all its ports.\n",
		.flags = NEEDS_FABRIC | SCHEDULABLE,
		.scope = SCOPE_SWITCH,
		.execute = cmd_switch_set,
	}, {
		.name = "switch show",
		.usage = "[LIST]",
		.help =
			"Print the parameters of switches or ports, in the words that 'set' takes.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_switch_show,
	}, {
		.name = "switch split",
		.usage = "LIST count 2|4",
		.help =
			"Split ports that have no cable, as devlink does. leaf0:swp1 becomes swp1s0,\n"
			"swp1s1 and so on, which share its speed.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_switch_split,
	}, {
		.name = "switch unsplit",
		.usage = "LIST",
		.help =
			"Join split ports that have no cables. Name any of them, as leaf0:swp1s0.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_switch_unsplit,
	}, {
		.name = "host add",
		.usage = "NAME [planes P] [address ADDRESS] [id N] [netns init]\n"
			 "        [PARAMETER VALUE]...",
		.help =
			"Add a host with P ports [1], from p0, set to the fabric's profile. Its address\n"
			"is odd: the gateway has the one below. 'spx host set help' lists the parameters.\n"
			"With 'netns init' it lives in the machine's own namespace, as NVMe-oF needs.\n"
			"Files of flows know it by its id [its position among the hosts].\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_host_add,
	}, {
		.name = "host set",
		.usage = "LIST PARAMETER VALUE...",
		.help =
			"Change hosts or their ports. LIST is like all, h0-h15,h20, h0-h63/8 or h0:p1.\n"
			"Setting cc resets the algorithm's own parameters.\n",
		.flags = NEEDS_FABRIC | SCHEDULABLE,
		.scope = SCOPE_HOST,
		.execute = cmd_host_set,
	}, {
		.name = "host show",
		.usage = "[LIST]",
		.help =
			"Print the address, RDMA device and parameters of hosts, or of their ports.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_host_show,
	}, {
		.name = "link add",
		.usage = "NODE:PORT NODE:PORT [PARAMETER VALUE]...\n"
			 "        | NODE:PORT uplink IFNAME [netns NAME] [address A.B.C.D/LENGTH]\n"
			 "          [route PREFIX[,PREFIX]... via GATEWAY] [PARAMETER VALUE]...",
		.help =
			"Cable a switch to a host or to another switch, and address and route the link.\n"
			"An uplink binds a switch's port to a Linux interface, in a live fabric. The port\n"
			"gets the address, and the whole fabric routes to its subnet and to each PREFIX.\n",
		.flags = NEEDS_FABRIC,
		.scope = SPX_ON_LINK,
		.execute = cmd_link_add,
	}, {
		.name = "link del",
		.usage = "LIST",
		.help = "Remove links or uplinks, named by either end, and route around them.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_link_del,
	}, {
		.name = "link set",
		.usage = "LIST [up|down] [PARAMETER VALUE]... | LIST flap PERIOD [count N]",
		.help = "Change links, in both directions. LIST names either end, like h0:p0 or\n"
			"leaf0-leaf3:swp9; a node stands for all its links. From the start of the next\n"
			"run, a flapping link is down for the first half of each of N periods [10].\n",
		.flags = NEEDS_FABRIC | SCHEDULABLE,
		.scope = SPX_ON_LINK,
		.execute = cmd_link_set,
	}, {
		.name = "link show",
		.usage = "[LIST]",
		.help = "Print the ends, carrier and parameters of links.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_link_show,
	}, {
		.name = "tenant add",
		.usage = "NAME hosts LIST [addresses PREFIX] [vni N]",
		.help =
			"Give hosts a network of their own: a VRF in each of their leaves, joined by VXLAN.\n"
			"They keep their addresses, or take new ones from PREFIX, which other tenants\n"
			"can use too. With 'routing bgp', EVPN carries the routes.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_tenant_add,
	}, {
		.name = "tenant show",
		.usage = "[NAME]",
		.help = "Print the hosts, VNI and VRF of a tenant, or of all.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_tenant_show,
	}, {
		.name = "tenant del",
		.usage = "NAME",
		.help = "Return a tenant's hosts to the fabric's own network and addresses.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_tenant_del,
	}, {
		.name = "bgp show",
		.usage = "[LIST]",
		.help = "Print the BGP and BFD sessions of switches [all], with 'routing bgp'.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_bgp_show,
	}, {
		.name = "bgp restart",
		.usage = "LIST",
		.help = "Start FRR anew in these switches, each with its /etc/frr/frr.conf.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_bgp_restart,
	}, {
		.name = "at",
		.usage = "TIME COMMAND | show | clear",
		.help =
			"Do a 'link set', 'switch set', 'host set', 'fabric set', 'fabric validate' or\n"
			"'trace' at TIME after the next run or 'exec --fabric-time' starts. One that it\n"
			"does not reach is done when it ends.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_at,
	}, {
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
		.execute = cmd_run,
	}, {
		.name = "wait",
		.usage = "[csv FILE] [slowdown-csv FILE]",
		.help = "Start the background runs, wait for them, and print their reports. The\n"
			"files are as for 'run', and have the rows of all those runs.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_wait,
	}, {
		.name = "compare",
		.usage = "A.json B.json",
		.help = "Print two reports, saved from 'spx -j', side by side with their ratios.\n",
	}, {
		.name = "stats",
		.usage = "[LIST]",
		.help =
			"Print the counters of ports, such as leaf0:swp1, or of nodes' cabled ports.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_stats,
	}, {
		.name = "drops",
		.usage = "[LIST] [type drop|layer-1|congestion] [headers] [follow] | clear",
		.help =
			"Print What Just Happened at all ports, or the listed nodes and ports: drops by\n"
			"reason and flow, the worst first; then layer-1 and congestion events.\n"
			"  headers   add those of each entry's first packet, as -j always does\n"
			"  follow    go on printing what is new, until Ctrl-C or the fabric file's end\n"
			"  clear     empty the log; the counters of 'stats' stay\n",
		.execute = cmd_drops,
	}, {
		.name = "trace",
		.usage = "HOST HOST [dscp N] [size BYTES] [udp-port N]\n"
			 "        | HOST HOST packets N [every M]",
		.help =
			"Print each switch on the way, with its egress port, queue and delay, for a probe\n"
			"that disturbs nothing. With 'packets', follow N real ones instead, picking one in\n"
			"M [1]; in a fabric file, from the commands that follow.\n",
		.flags = NEEDS_FABRIC | SCHEDULABLE,
		.execute = cmd_trace,
	}, {
		.name = "sample",
		.usage = "LIST FILE [class N | to HOSTS] [every T] [count N] [format csv|perfetto]",
		.help =
			"Write the queues of the listed ports, or the flows from the listed hosts to HOSTS,\n"
			"every T [10us, at least 1us] while the fabric has traffic. FILE (- is standard\n"
			"output) is CSV, or a trace for Perfetto if it ends in .json. It ends at N samples\n"
			"or on Ctrl-C. In a fabric file it records the commands that follow.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_sample,
	}, {
		.name = "top",
		.usage = "[sort load|backlog|pauses|marks|drops] [interval T] [count N]",
		.help =
			"Watch the ports of a live fabric, anew each interval [1s], with its latest drops.\n"
			"With a count, -j or no terminal, it prints N views [1] and ends.\n",
	}, {
		.name = "metrics",
		.usage = "[NAME]",
		.help = "Print what Prometheus gets from spxd, of one fabric or of all.\n",
		.execute = cmd_metrics,
	}, {
		.name = "snapshot",
		.usage = "",
		.help = "Print the topology and counters behind 'top' and the web page, as JSON.\n",
		.execute = cmd_snapshot,
	}, {
		.name = "capture",
		.usage = "NODE:PORT FILE [count N]",
		.help =
			"Write a port's frames, both ways, to a pcap file (- is standard output), stamped\n"
			"with fabric time. It ends at N frames or on Ctrl-C. In a fabric file it records\n"
			"the commands that follow.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_capture,
	}, {
		.name = "exec",
		.usage = "[--shell] [--fabric-time [--slowdown N]] NODE CMD [ARG]...",
		.help = "Run a program in a node of a live fabric, and exit with its status.\n"
			"With --shell, sh reads the words, as it does after ssh.\n"
			"With --fabric-time, it and its children read the fabric's clock, which waits\n"
			"for them: N nanoseconds of their CPU time count as one [by the machine's speed].\n",
	}, {
		.name = "mpirun",
		.usage = "[--fabric-time [--slowdown N]] [hosts LIST] [per-host N]\n"
			 "        -- [OPTION]... PROGRAM [ARG]...",
		.help =
			"Run an Open MPI job over RDMA, with N ranks [1] on each listed host [all].\n"
			"OPTIONs are mpirun's. OMPI_MCA_* and UCX_* in the environment win over spx's.\n",
	}, {
		.name = "netns",
		.usage = "NODE [path]",
		.help = "Print the name of a node's network namespace, or a path for nsenter.\n",
		.flags = NEEDS_FABRIC,
		.execute = cmd_netns,
	}, {
		.name = "sim",
		.usage = "FILE [--report OUT.html]",
		.help =
			"Run a fabric file (- is standard input) in the simulator, which needs no root,\n"
			"daemon or modules. The report is one web page: the topology by load, pauses and\n"
			"drops, each port's history, and the drops and findings.\n"
			"'mpirun -n N spx sim FILE' gives the same results, on N cores or machines.\n",
	}, {
		.name = "format",
		.usage = "N",
		.help = "In a fabric file: stop unless this spx reads format N.\n",
		.execute = cmd_format,
	},
	{}
};

/* Whether @word is the first of @name. *@verb is then the second, or NULL. */
static bool match_object(const char *name, const char *word, const char **verb)
{
	const char *space = strchrnul(name, ' ');

	*verb = *space ? space + 1 : NULL;
	return strlen(word) == space - name && !g_ascii_strncasecmp(name, word, space - name);
}

const struct command_info *command_find(struct args *args, GError **error)
{
	g_autoptr(GString) verbs = g_string_new(NULL);
	const char *object = args_next(args) ?: "";
	const char *verb;

	for (const struct command_info *info = commands; info->name; info++) {
		if (!match_object(info->name, object, &verb))
			continue;
		if (!verb || args_accept(args, verb)) {
			args->topic = info->name;
			return info;
		}
		g_string_append_printf(verbs, "%s%s", verbs->len ? "|" : "", verb);
	}

	if (!verbs->len)
		g_set_error(error, SPX_ERROR, EINVAL, "unknown command '%s'; see 'spx help'",
			    object);
	else if (*args->next)
		g_set_error(error, SPX_ERROR, EINVAL, "unknown command '%s %s'; use '%s %s'",
			    object, *args->next, object, verbs->str);
	else
		g_set_error(error, SPX_ERROR, EINVAL, "'%s' needs a verb; use '%s %s'", object,
			    object, verbs->str);
	return NULL;
}

static struct fabric *loaded_fabric(struct command *cmd, const char *name, GError **error)
{
	struct fabric *fabric = session_fabric(cmd->session, name, error);

	return fabric && (fabric->loaded || fabric_load(fabric, error)) ? fabric : NULL;
}

struct fabric *command_named_fabric(struct command *cmd, GError **error)
{
	const char *name = args_next(&cmd->args) ?: cmd->fabric_name;

	return args_end(&cmd->args, error) ? loaded_fabric(cmd, name, error) : NULL;
}

bool command_execute(struct command *cmd, char **words, GError **error)
{
	const struct command_info *info;

	cmd->words = words;
	cmd->args.next = words;
	info = command_find(&cmd->args, error);
	if (!info)
		return false;
	if (cmd->at && !(info->flags & SCHEDULABLE))
		return fail(error,
			    "'%s' cannot be done at a time; 'at' takes a 'set' command, 'trace' or 'fabric validate'",
			    info->name);
	if (!info->execute)
		return fail(error, "'%s' works only on the command line", info->name);

	if (info->flags & NEEDS_FABRIC) {
		cmd->fabric = loaded_fabric(cmd, cmd->fabric_name, error);
		if (!cmd->fabric)
			return false;
	}
	return info->execute(cmd, error);
}

FILE *command_take_file(struct command *cmd, const char *path, GError **error)
{
	FILE *given = cmd->files ? cmd->files[cmd->files_taken++] : NULL;
	int fd = given ? fcntl(fileno(given), F_DUPFD_CLOEXEC, 0) : -1;
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");

	if (!file && fd >= 0)
		close(fd);
	if (!file)
		g_set_error(error, SPX_ERROR, EBADF, "%s did not come open for writing", path);
	return file;
}

bool command_empty_file(FILE *file, const char *path)
{
	struct stat status;

	return !strcmp(path, "-") || fstat(fileno(file), &status) || !S_ISREG(status.st_mode) ||
	       !ftruncate(fileno(file), 0);
}

char *json_line(const json_t *value)
{
	char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(JSON_DIGITS));
	char *line = g_strconcat(text, "\n", NULL);

	free(text);
	return line;
}

bool cmd_format(struct command *cmd, GError **error)
{
	const struct keyword keyword = KEYWORD_COUNT("format", 1, U32_MAX, NULL);
	const char *text = args_need(&cmd->args, "the format's number", error);
	u64 format;

	if (!text || !value_parse(&keyword.info, text, &format, error))
		return false;
	if (format > FILE_FORMAT)
		return fail(error,
			    "this file has format %llu, but this spx reads up to %d; upgrade spx",
			    format, FILE_FORMAT);
	return args_end(&cmd->args, error);
}
