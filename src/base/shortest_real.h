/* C++'s to_chars. C's library has no call for the fewest digits, and trying each number takes thirty times as
 * long. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Gives the end of what it wrote, which is `end` if it does not fit. */
char *write_shortest_real(char *start, char *end, double value, bool has_exponent);

#ifdef __cplusplus
}
#endif
