/* SPDX-License-Identifier: GPL-2.0 */
/* Brings neighbours and static routes up to date after a change that no client made. */
#ifndef SPXD_REPAIR_H
#define SPXD_REPAIR_H

void repair_start(void);
/* For any thread. Returns at once. */
void repair_schedule(const char *fabric);
/* Waits for the repair that is under way, and drops the others. */
void repair_stop(void);

#endif /* SPXD_REPAIR_H */
