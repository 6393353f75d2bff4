/* Which of some players has the earliest time; of equal times, the first player.
 *
 * A key holds a time above a player's number, so a match is one comparison. Its time is counted from a base:
 * all that are not after the base are equal, and so are all that lie too far on. */
#pragma once

#include "model/trace.h"

/* Node n is the better of 2n and 2n + 1, and the leaves start at leaf_count. */
typedef struct {
    uint64_t *keys; /* to be freed */
    uint32_t leaf_count;
    unsigned player_bits;
    uint64_t far_key; /* the least of a time that lies too far on */
    int64_t base;
} Tournament;

/* Every player starts too far on, and the base is before any time. */
static inline Tournament tournament_new(uint32_t players)
{
    unsigned bits = players > 1 ? g_bit_storage(players - 1) : 0;
    size_t size = ((size_t)2 << bits) * sizeof(uint64_t);
    return (Tournament){memset(g_malloc(size), 0xff, size), 1U << bits, bits,
                        (uint64_t)(MAX_TIME >> bits) << bits, -MAX_TIME};
}

static inline uint32_t tournament_player(Tournament tournament, uint64_t key)
{
    return (uint32_t)key & (tournament.leaf_count - 1);
}

static inline bool tournament_is_undecided(const Tournament *tournament)
{
    return tournament->keys[1] >= tournament->far_key;
}

/* Gives the player a new time, and gives the winner's key. It does not branch on the times. */
static inline uint64_t tournament_replay(Tournament tournament, uint32_t player, int64_t time)
{
    uint64_t since = (uint64_t)MAX(time, tournament.base) - (uint64_t)tournament.base;
    uint64_t key =
        MIN(since, tournament.far_key >> tournament.player_bits) << tournament.player_bits | player;
    for (uint32_t node = tournament.leaf_count + player; node > 1; node /= 2) {
        uint64_t rival = tournament.keys[node ^ 1];
        tournament.keys[node] = key;
        key = MIN(key, rival);
    }
    return tournament.keys[1] = key;
}
