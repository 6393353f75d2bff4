#include "base/shortest_real.h"

#include <charconv>

char *write_shortest_real(char *start, char *end, double value, bool has_exponent)
{
    return std::to_chars(start, end, value,
                         has_exponent ? std::chars_format::scientific : std::chars_format::fixed)
        .ptr;
}
