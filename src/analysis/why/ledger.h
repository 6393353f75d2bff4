/* Adds up parts. What only samples can explain is gathered for each name of a thread, and shared out at the
 * end: so the samples of some short threads speak for all like them. */
#pragma once

#include "analysis/why/parts.h"

typedef enum { POOL_RUNNING, POOL_SLEEPS, POOL_STATELESS } PoolKind;

typedef struct Ledger Ledger;

Ledger *ledger_new(const Trace *trace);

void ledger_add(Ledger *ledger, Cause cause, int64_t duration);

/* Time to be shared out. `cause` is for what the claims leave. */
void ledger_pool(Ledger *ledger, PoolKind pool, Cause cause, int64_t duration, double faults);

/* A sample claims that much. With `is_of_rest`, it claims that share of what those leave. */
void ledger_claim(Ledger *ledger, PoolKind pool, Cause cause, double weight, bool is_of_rest);

/* Frees the ledger, and gives its parts. */
GArray *ledger_close(Ledger *ledger);
