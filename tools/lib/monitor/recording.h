/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The history of a simulation's fabrics, for its report. Time counts only while
 * a run is under way: the waits between runs can be far longer than the runs.
 */
#ifndef SPX_LIB_RECORDING_H
#define SPX_LIB_RECORDING_H

#include <jansson.h>

#include "tools/lib/backend.h"

struct recording;

/* @be is a simulator's, and must outlive the recording. */
struct recording *recording_new(struct backend *be);
void recording_free(struct recording *recording);
/* Ends the history of @fabric. Returns its snapshot, with all details, "runs" and "events". */
json_t *recording_finish(struct recording *recording, const char *fabric, GError **error);

#endif /* SPX_LIB_RECORDING_H */
