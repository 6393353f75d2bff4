#include "read/logs/dates.h"

#define JULIAN_1970 719163

static bool take_zone(Text *text, DateTime *moment)
{
    Text rest = *text;
    uint64_t hours, minutes = 0;
    int sign = text_take(&rest, TEXT("+")) ? 1 : text_take(&rest, TEXT("-")) ? -1 : 0;
    const char *start = rest.start;
    if (!sign || !text_take_unsigned(&rest, &hours) || hours > 2400)
        return false;
    if (rest.start - start > 2) {
        minutes = hours % 100;
        hours /= 100;
    } else if (text_take(&rest, TEXT(":")) && (!text_take_unsigned(&rest, &minutes) || minutes > 59)) {
        return false;
    }
    moment->has_zone = true;
    moment->zone = sign * (int64_t)(hours * 60 + minutes) * 60 * SECOND;
    *text = rest;
    return true;
}

/* What follows the first colon. */
static bool take_clock(Text *text, uint64_t first, DateTime *moment)
{
    uint64_t parts[] = {first, 0, 0}, milliseconds = 0;
    int64_t fraction = 0;
    if (!text_take_unsigned(text, &parts[1]))
        return false;
    bool has_seconds = text_take(text, TEXT(":"));
    if ((has_seconds && !text_take_unsigned(text, &parts[2])) ||
        (text_take(text, TEXT(":")) && !text_take_unsigned(text, &milliseconds)))
        return false;
    if (text_length(*text) > 1 && (*text->start == '.' || *text->start == ',') && is_digit(text->start[1])) {
        int64_t place = SECOND;
        for (text->start++; !text_is_empty(*text) && is_digit(*text->start); text->start++)
            fraction += (place /= 10) * (*text->start - '0');
        /* This is what Excel leaves of a time with a fraction. */
        moment->lacks_hours = !has_seconds;
    }
    moment->has_time = true;
    moment->time =
        (int64_t)((parts[0] * 60 + parts[1]) * (moment->lacks_hours ? 1 : 60) + parts[2]) * SECOND +
        fraction + (int64_t)milliseconds * 1000000;
    return parts[0] < 100000 && parts[1] < 60 && parts[2] <= 60 && milliseconds < 1000;
}

static bool is_word_of(Text word, const char *list, unsigned *index)
{
    for (*index = 0; text_length(word) >= 3 && list[3 * (size_t)*index]; ++*index)
        if (g_ascii_strncasecmp(word.start, list + 3 * (size_t)*index, 3) == 0)
            return true;
    return false;
}

static bool add_word(DateTime *moment, Text word)
{
    unsigned index;
    char first = g_ascii_toupper(*word.start);
    if (is_word_of(word, "janfebmaraprmayjunjulaugsepoctnovdec", &index) && moment->date_count < 2) {
        moment->order = moment->order        ? moment->order
                        : moment->date_count ? ORDER_DAY_FIRST
                                             : ORDER_MONTH_FIRST;
        moment->date[moment->date_count++] = index + 1;
    } else if (text_length(word) == 2 && g_ascii_toupper(word.start[1]) == 'M' &&
               (first == 'A' || first == 'P')) {
        moment->time = moment->time % (12 * HOUR) + (first == 'P' ? 12 * HOUR : 0);
    } else if (text_equals(word, TEXT("Z")) || is_word_of(word, "utcgmt", &index)) {
        moment->has_zone = true;
    } else {
        /* The short name of a zone may mean several, and is taken for the local one. */
        return text_equals(word, TEXT("T")) || is_word_of(word, "montuewedthufrisatsun", &index) ||
               (moment->has_time && text_length(word) <= 4 && word.end[-1] == 'T');
    }
    return true;
}

static void settle_order(DateTime *moment, char separator)
{
    if (moment->date_count == 3 && !moment->order)
        moment->order = moment->date[0] > 12 || separator == '.' || moment->date[0] == moment->date[1]
                            ? ORDER_DAY_FIRST
                        : moment->date[1] > 12 ? ORDER_MONTH_FIRST
                                               : ORDER_UNKNOWN;
}

bool date_time_add(DateTime *moment, Text text)
{
    const char *first = text.start;
    char separator = '\0';
    bool has_clock = false;
    while (!text_is_empty(text)) {
        const char *start = text.start;
        uint64_t number;
        if (text_take_unsigned(&text, &number)) {
            if (text_take(&text, TEXT(":"))) {
                if (moment->has_time || !(has_clock = take_clock(&text, number, moment)))
                    return false;
                continue;
            }
            if (moment->date_count == 3 || number > 9999)
                return false;
            moment->order = !moment->date_count && number > 31 ? ORDER_YEAR_FIRST : moment->order;
            separator = moment->date_count == 1 && start > first ? start[-1] : separator;
            moment->date[moment->date_count++] = (unsigned)number;
        } else if (g_ascii_isalpha(*start)) {
            while (!text_is_empty(text) && g_ascii_isalpha(*text.start))
                text.start++;
            if (!add_word(moment, (Text){start, text.start}))
                return false;
        } else if (!(has_clock && take_zone(&text, moment)) && !strchr(" -/.,_", *text.start++)) {
            return false;
        }
    }
    settle_order(moment, separator);
    return moment->date_count == 3 || (!moment->date_count && moment->has_time);
}

bool date_time_resolve(const DateTime *moment, DateOrder order, GTimeZone *local, int64_t *time)
{
    static const uint8_t places[][3] = {
        [ORDER_YEAR_FIRST] = {0, 1, 2}, [ORDER_DAY_FIRST] = {2, 1, 0}, [ORDER_MONTH_FIRST] = {2, 0, 1}};
    const uint8_t *place = places[moment->order ? moment->order : order];
    unsigned year = moment->date[place[0]], month = moment->date[place[1]], day = moment->date[place[2]];
    GDate date = {};
    year += year < 70 ? 2000 : year < 100 ? 1900 : 0;
    if (moment->date_count != 3 || year < 1900 || year > 2100 || month > 12 || day > 31 ||
        !g_date_valid_dmy((GDateDay)day, month, (GDateYear)year))
        return false;
    g_date_set_dmy(&date, (GDateDay)day, month, (GDateYear)year);
    *time = ((int64_t)g_date_get_julian(&date) - JULIAN_1970) * DAY + moment->time;
    int64_t seconds = *time / SECOND;
    *time -=
        moment->has_zone
            ? moment->zone
            : g_time_zone_get_offset(local, g_time_zone_adjust_time(local, G_TIME_TYPE_DAYLIGHT, &seconds)) *
                  SECOND;
    return true;
}
