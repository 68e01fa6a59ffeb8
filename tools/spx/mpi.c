// SPDX-License-Identifier: GPL-2.0
#include "tools/spx/mpi.h"

#define MAX_PER_HOST	1024

static const char * const settings[][2] = {
	{ "OMPI_ALLOW_RUN_AS_ROOT", "1" },
	{ "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1" },
	/* mpirun starts every host's daemon itself, and takes their names as they are. */
	{ "OMPI_MCA_plm", "rsh" },
	{ "OMPI_MCA_plm_rsh_no_tree_spawn", "1" },
	{ "OMPI_MCA_orte_keep_fqdn_hostnames", "1" },
	{ "OMPI_MCA_regx", "naive" },
	/* The hosts share the machine's CPUs. */
	{ "OMPI_MCA_hwloc_base_binding_policy", "none" },
	{ "OMPI_MCA_mpi_yield_when_idle", "1" },
	/* UCX or nothing. Left alone, Open MPI takes it only for NVIDIA's own drivers. */
	{ "OMPI_MCA_pml", "ucx" },
	{ "OMPI_MCA_osc", "ucx" },
	{ "OMPI_MCA_btl", "self" },
	{ "OMPI_MCA_pml_ucx_tls", "any" },
	{ "OMPI_MCA_pml_ucx_devices", "any" },
	/* No shared memory at all: UCX knows a machine by its boot id, which the hosts share. */
	{ "UCX_TLS", "rc_verbs,ud_verbs,self" },
	{ "UCX_IB_GID_INDEX", "3" },
};

static bool is_option(const char *word)
{
	return word && (same_word(word, "hosts") || same_word(word, "per-host"));
}

bool mpi_parse(struct args *args, struct mpi_job *job, GError **error)
{
	const struct keyword keywords[] = {
		KEYWORD_TEXT("hosts", &job->hosts),
		KEYWORD_COUNT("per-host", 1, MAX_PER_HOST, &job->per_host),
		{}
	};

	*job = (struct mpi_job){ .hosts = "all", .per_host = 1 };
	while (is_option(*args->next)) {
		struct args pair = {
			.next = (char *[]){ args->next[0], args->next[1], NULL },
			.topic = args->topic,
		};

		if (!args_parse(&pair, keywords, error))
			return false;
		args->next += 2;
	}
	if (!args_accept(args, "--") && *args->next)
		return fail(error, "unknown word '%s'; put -- before the program", *args->next);
	job->words = args->next;
	return args_need(args, "the program", error);
}

static bool list_slots(const struct mpi_job *job, const json_t *hosts, GString *slots,
		       GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < json_array_size(hosts); i++) {
		const json_t *host = json_array_get(hosts, i);
		const char *name = json_string_value(json_object_get(host, "name"));

		if (!name)
			return fail(error, "'%s' has a port in it; name hosts alone", job->hosts);
		if (json_is_string(json_object_get(host, "netns")))
			return fail(error,
				    "%s is in the machine's own namespace, where MPI would pick any NIC; name other 'hosts'",
				    name);
		if (!g_hash_table_add(seen, (char *)name))
			return fail(error, "%s is listed twice; use 'per-host' for more ranks",
				    name);
		g_string_append_printf(slots, "%s%s:%llu", i ? "," : "", name, job->per_host);
	}
	return slots->len || fail(error, "the fabric has no host; add some with 'spx host add'");
}

char **mpi_command(const struct mpi_job *job, const json_t *hosts, GError **error)
{
	/* Debian's plain mpirun may be MPICH's. */
	g_autofree char *mpirun = g_find_program_in_path("mpirun.openmpi") ?:
				  g_find_program_in_path("mpirun");
	g_autoptr(GStrvBuilder) command = g_strv_builder_new();
	g_autoptr(GString) slots = g_string_new(NULL);

	if (!list_slots(job, hosts, slots, error))
		return NULL;
	if (!mpirun) {
		g_set_error(error, SPX_ERROR, ENOENT,
			    "mpirun is not installed; install Open MPI (openmpi-bin)");
		return NULL;
	}
	/* Unless told a number of ranks, it fills the slots. */
	g_strv_builder_add_many(command, mpirun, "--host", slots->str, NULL);
	g_strv_builder_addv(command, (const char **)job->words);
	return g_strv_builder_end(command);
}

char **mpi_environment(const char *fabric, GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", error);
	g_autofree char *agent = NULL;
	char **environment;

	if (!self)
		return NULL;
	if (strpbrk(self, " :")) {
		g_set_error(error, SPX_ERROR, EINVAL,
			    "Open MPI cannot start %s; move it to a path with no space or colon",
			    self);
		return NULL;
	}

	agent = g_strdup_printf("%s -f %s exec --shell", self, fabric);
	environment = g_environ_setenv(g_get_environ(), "OMPI_MCA_plm_rsh_agent", agent, true);
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		environment = g_environ_setenv(environment, settings[i][0], settings[i][1], false);
	return environment;
}
