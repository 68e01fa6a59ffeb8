// SPDX-License-Identifier: GPL-2.0
/* The commands that the client does itself. Their code is in tools/spx. */
#include "tools/lib/commands/command.h"

const struct command_info cmd_compare = {
	.name = "compare",
	.usage = "A.json B.json",
	.help = "Print two reports, saved from 'spx -j', side by side with their ratios.\n",
};

const struct command_info cmd_top = {
	.name = "top",
	.usage = "[sort load|backlog|pauses|marks|drops] [interval T] [count N]",
	.help =
		"Watch the ports of a live fabric, anew each interval [1s], with its latest drops.\n"
		"With a count, -j or no terminal, it prints N views [1] and ends.\n",
};

const struct command_info cmd_exec = {
	.name = "exec",
	.usage = "[--shell] [--fabric-time [--slowdown N]] NODE CMD [ARG]...",
	.help = "Run a program in a node of a live fabric, and exit with its status.\n"
		"With --shell, sh reads the words, as it does after ssh.\n"
		"With --fabric-time, it and its children read the fabric's clock, which waits\n"
		"for them: N nanoseconds of their CPU time count as one [by the machine's speed].\n",
};

const struct command_info cmd_mpirun = {
	.name = "mpirun",
	.usage = "[--fabric-time [--slowdown N]] [hosts LIST] [per-host N]\n"
		 "        -- [OPTION]... PROGRAM [ARG]...",
	.help = "Run an Open MPI job over RDMA, with N ranks [1] on each listed host [all].\n"
		"OPTIONs are mpirun's. OMPI_MCA_* and UCX_* in the environment win over spx's.\n",
};

const struct command_info cmd_sim = {
	.name = "sim",
	.usage = "FILE [--report OUT.html]",
	.help = "Run a fabric file (- is standard input) in the simulator, which needs no root,\n"
		"daemon or modules. The report is one web page: the topology by load, pauses and\n"
		"drops, each port's history, and the drops and findings.\n"
		"'mpirun -n N spx sim FILE' gives the same results, on N cores or machines.\n",
};
